/* What one thread is inside of, as a trace unfolds rows into records. */
#ifndef EVR_STORE_ROWS_READ_STACK_H
#define EVR_STORE_ROWS_READ_STACK_H

#include "base/varint.h"
#include "store/rows/read/reading.h"
#include "store/trace.h"

/* A swap or a delivery. Its buffers stay when it is popped, for the next one at that depth. */
typedef struct evr_level {
    bool is_swap;
    bool announced; /* its DELIVER has been given */
    bool in_call;
    uint32_t depth;
    uint64_t position; /* calls or deliveries begun */

    evr_event_slot *slot;

    evr_stored_swap swap;
    evr_buffer runs;
    evr_scanner unread_runs;
    uint64_t last_id;
    uint64_t left_in_run;
    uint64_t last_delivery;
} evr_level;

typedef struct evr_stack {
    uint32_t thread;
    EVR_ARRAY(evr_level) levels;
} evr_stack;

/* All that a step needs, and what it adds to. */
typedef struct evr_unfolding {
    evr_recording *recording;
    evr_record record;
    uint64_t frame_sum;
} evr_unfolding;

static inline evr_level *evr_stack_top(const evr_stack *stack)
{
    return stack->levels.count ? &stack->levels.items[stack->levels.count - 1] : NULL;
}

/* The depth of a record that stands directly in the top level. */
static inline uint32_t evr_stack_depth(const evr_stack *stack)
{
    const evr_level *top = evr_stack_top(stack);
    return top ? top->depth + 1 + top->in_call : 0;
}

static inline bool evr_stack_is_at(const evr_stack *stack, evr_place place)
{
    const evr_level *top = evr_stack_top(stack);
    if (!top)
        return !place.event && !place.level;
    if (top->is_swap)
        return place.level == stack->levels.count && place.position == top->position;
    return top->announced && place.event == top->slot->event.id &&
           place.position == top->position && (top->in_call || !place.position);
}

/* Opens a swap or delivery that has begun `position` things already. NULL on failure. */
evr_level *evr_stack_open(evr_stack *stack, evr_recording *recording, bool is_swap, uint64_t id,
                          uint64_t position);

/* Opens the delivery of an immediate event, and takes its slot in exchange for an unused one. */
evr_level *evr_stack_open_immediate(evr_stack *stack, evr_recording *recording,
                                    evr_event_slot **slot);

/* Reads the open rows again, after a refresh. */
bool evr_stack_reload(evr_stack *stack, evr_recording *recording);

/* Gives the next record that follows from the open rows alone. There being none is damage. */
bool evr_stack_step(evr_stack *stack, evr_unfolding *unfolding);

void evr_stack_free(evr_stack *stack);

#endif
