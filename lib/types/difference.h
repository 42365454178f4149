/* Finding where two payloads differ. */
#ifndef EVR_TYPES_DIFFERENCE_H
#define EVR_TYPES_DIFFERENCE_H

#include "types/compare.h"
#include "types/walk.h"

typedef enum evr_payload_side {
    EVR_RECORDED,
    EVR_LIVE
} evr_payload_side;

typedef enum evr_mismatch {
    EVR_MISMATCH_TYPE, /* the leaf is gone or retyped */
    EVR_MISMATCH_VALUE,
    EVR_MISMATCH_MISSING, /* the live container lacks the trail's last element */
    EVR_MISMATCH_EXTRA,   /* only the live one has it */
    EVR_MISMATCH_ORDER    /* it has its place elsewhere */
} evr_mismatch;

/* It borrows the plan and both payloads. */
typedef struct evr_difference {
    evr_mismatch how;
    const evr_pair *pair; /* for the last three, the container's */
    evr_trail trail;
    /* What holds the leaf on each side. For a change of type inside a container, nothing. */
    const evr_layout *layouts[2];
    evr_bytes wires[2];
    uint32_t element;       /* the first that differs in an array of numbers; or the live index */
    uint32_t element_count; /* how many differ, are missing or are extra; 0 for a change of type */
} evr_difference;

/* Returns whether to go on. */
typedef bool (*evr_difference_visitor)(void *context, const evr_difference *difference);

/* Both payloads are wire forms, valid for their own layouts. Floats compare by bits, with all NaNs
 * equal, or within the tolerance. A changed type never matches. False if it was stopped. */
bool evr_plan_compare(const evr_plan *plan, evr_bytes recorded, evr_bytes live,
                      evr_difference_visitor visit, void *context);

bool evr_plan_matches(const evr_plan *plan, evr_bytes recorded, evr_bytes live);

/* Where it is, as for evr_print_path: `monsters[id=17].hp`. With `in_array` it ends in the index
 * within an array of numbers too. */
void evr_print_difference_path(evr_buffer *out, const evr_difference *difference, bool in_array);

/* What one side has there, as for evr_print_leaf. It must have the leaf. */
void evr_print_difference_value(evr_buffer *out, const evr_difference *difference,
                                evr_payload_side side, size_t limit);

#endif
