/* Comparing a recorded payload with a live one, and rebuilding a live one from it, when the type
 * may have changed since the recording. A plan pairs the leaves of the two layouts by name, once,
 * and then serves every payload of that type. */
#ifndef EVR_TYPES_COMPARE_H
#define EVR_TYPES_COMPARE_H

#include "types/wire.h"

typedef enum evr_pairing {
    EVR_PAIR_COMPARED,   /* the live leaf's tolerance applies */
    EVR_PAIR_SKIPPED,    /* neither side would compare it: ignored, secret, a pointer or absent */
    EVR_PAIR_UNVERIFIED, /* one side would compare it, but it is now ignored, or a secret */
    EVR_PAIR_NEW,
    EVR_PAIR_GONE,
    EVR_PAIR_RETYPED /* another kind, count or capacity */
} evr_pairing;

typedef struct evr_pair {
    evr_pairing pairing;
    const char *name;
    const evr_leaf *recorded; /* NULL when only the live type has it */
    const evr_leaf *live;     /* NULL when only the recorded type has it */
    bool renumbered;          /* an enumerator that both have has another number now */
} evr_pair;

/* Immutable. It borrows both layouts. */
typedef struct evr_plan {
    const evr_layout *recorded;
    const evr_layout *live;
    uint32_t pair_count;
    uint32_t changed_count;    /* new, gone or retyped: a difference in every payload */
    uint32_t unverified_count; /* not a difference, but a verdict must mention them */
    const evr_pair *unignored; /* the first that was ignored and is now compared, or NULL */
    bool same_wire;            /* the same bytes mean the same on both sides */
    bool can_decode;           /* every live leaf is stored in the recording, with its type */
    evr_pair pairs[];          /* the live leaves in order, then those that are gone */
} evr_plan;

/* NULL when memory runs out. */
evr_plan *evr_plan_create(const evr_layout *recorded, const evr_layout *live);
void evr_plan_destroy(evr_plan *plan);

/* The first pair that is new, gone or retyped, or NULL. */
const evr_pair *evr_plan_first_change(const evr_plan *plan);

/* Says what became of a leaf, as safe text: `field "hp" was i32 and is now f32`. */
void evr_pair_explain(evr_buffer *out, const evr_pair *pair);

/* Gives a recorded enumerator the number that its name has now. Other numbers stay as they are.
 * False for an enumerator that is gone, if another of the recorded ones has taken its number. */
bool evr_pair_renumber(const evr_pair *pair, uint64_t *bits);

typedef struct evr_difference {
    const evr_pair *pair;
    uint32_t element;       /* the first that differs, in an array of numbers */
    uint32_t element_count; /* how many differ; 0 when the leaf is new, gone or retyped */
} evr_difference;

/* Both payloads are wire forms, valid for their own layouts. Floats compare by bits, with all NaNs
 * equal, or within the tolerance. A changed type never matches. */
bool evr_plan_matches(const evr_plan *plan, evr_bytes recorded, evr_bytes live);

/* Returns how many leaves differ, and stores the first `capacity` of them. */
size_t evr_plan_differences(const evr_plan *plan, evr_bytes recorded, evr_bytes live,
                            evr_difference *differences, size_t capacity);

/* Rebuilds the live struct from untrusted bytes, with zeroes where no leaf is. The result is
 * aligned for the type and lies in `room` with its strings and blobs, until `room` next changes.
 * NULL, with `error` filled, for a plan that cannot decode, damaged bytes or no memory. */
const void *evr_plan_decode(const evr_plan *plan, evr_bytes recorded, evr_buffer *room,
                            evr_error *error);

#endif
