/* Comparing a recorded payload with a live one, and rebuilding a live one from it, when the type
 * may have changed since the recording. A plan pairs the leaves of the two layouts by name or
 * former name, once, and then serves every payload of that type. It compares what both sides know:
 * a new leaf is no difference, and a wider one is compared by value. */
#ifndef EVR_TYPES_COMPARE_H
#define EVR_TYPES_COMPARE_H

#include "types/wire.h"

typedef enum evr_pairing {
    EVR_PAIR_COMPARED,   /* the live leaf's tolerance applies */
    EVR_PAIR_SKIPPED,    /* neither side would compare it: ignored, secret, a pointer or absent */
    EVR_PAIR_UNVERIFIED, /* one side would compare it, but it is now ignored, or a secret */
    EVR_PAIR_NEW,
    EVR_PAIR_GONE,
    EVR_PAIR_RETYPED /* in a way that may not hold all that it did */
} evr_pairing;

typedef struct evr_pair {
    evr_pairing pairing;
    const char *name;                /* the leaf's path */
    const evr_leaf *recorded;        /* NULL when only the live type has it */
    const evr_leaf *live;            /* NULL when only the recorded type has it */
    bool widened;                    /* a larger kind of number, or a longer array */
    bool renumbered;                 /* an enumerator that both have has another number now */
    const struct evr_plan *elements; /* when both are containers */
} evr_pair;

/* Immutable. It borrows both layouts. */
typedef struct evr_plan {
    const evr_layout *recorded;
    const evr_layout *live;
    uint32_t pair_count;          /* at every depth */
    uint32_t own_count;           /* of the two layouts' own leaves */
    uint32_t changed_count;       /* gone or retyped: a difference in every payload */
    bool is_outdated;             /* the recorded type is not described as the live one is */
    bool same_wire;               /* the same bytes mean the same on both sides */
    bool can_decode;              /* every live leaf is stored in the recording, with its type */
    bool can_digest;              /* see evr_plan_digest */
    const evr_pair **of_recorded; /* the pair of each recorded leaf */
    /* The live leaves in order, then those that are gone, then the pairs of their elements. */
    evr_pair *pairs;
} evr_plan;

/* Whether the live leaf holds compared values that the recorded one has no place for. */
static inline bool evr_pair_is_new(const evr_pair *pair)
{
    return pair->pairing == EVR_PAIR_NEW ||
           (pair->pairing == EVR_PAIR_COMPARED && evr_kind_is_number(pair->live->kind) &&
            pair->live->count > pair->recorded->count);
}

static inline bool evr_pair_is_change(const evr_pair *pair)
{
    return pair->pairing == EVR_PAIR_GONE || pair->pairing == EVR_PAIR_RETYPED;
}

static inline bool evr_pair_is_unignored(const evr_pair *pair)
{
    return pair->pairing == EVR_PAIR_COMPARED && !evr_leaf_is_compared(pair->recorded);
}

static inline bool evr_pair_is_renamed(const evr_pair *pair)
{
    return pair->recorded && pair->live && strcmp(pair->recorded->name, pair->live->name) != 0;
}

/* NULL when memory runs out. */
evr_plan *evr_plan_create(const evr_layout *recorded, const evr_layout *live);
void evr_plan_destroy(evr_plan *plan);

/* The first pair that is gone or retyped, or NULL. */
const evr_pair *evr_plan_first_change(const evr_plan *plan);

/* Says what became of a leaf, as safe text: `field "hp" was i32 and is now f32`. */
void evr_pair_explain(evr_buffer *out, const evr_pair *pair);

/* Gives a recorded enumerator the number that its name has now. Other numbers stay as they are.
 * False for an enumerator that is gone, if another of the recorded ones has taken its number. */
bool evr_pair_renumber(const evr_pair *pair, uint64_t *bits);

/* The evr_wire_digest that this live struct would have had as the recorded type. The plan must have
 * `can_digest`: every leaf that the recorded type digests has a value in the live one. */
uint64_t evr_plan_digest(const evr_plan *plan, const void *native);

/* The first pair that keeps the plan from decoding, or NULL. */
const evr_pair *evr_plan_first_undecodable(const evr_plan *plan);

#endif
