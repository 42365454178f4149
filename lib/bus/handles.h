/* Tables from ids to objects. An id is a slot's number in its low half and the slot's generation in
 * its high half. Removal raises the generation, so a stale or foreign id finds nothing. Ids depend
 * only on the order of calls, never on addresses, so a program may put them in payloads and
 * checks. */
#ifndef EVR_BUS_HANDLES_H
#define EVR_BUS_HANDLES_H

#include "base/buffer.h"

typedef struct evr_handle_slot {
    void *object;
    uint32_t generation;
    uint32_t next_free;
} evr_handle_slot;

typedef struct evr_handles {
    EVR_ARRAY(evr_handle_slot) slots;
    uint32_t first_free; /* slots are numbered from 1 */
    uint32_t first_generation;
} evr_handles;

/* 0 when memory runs out. */
uint64_t evr_handles_add(evr_handles *handles, void *object);
void evr_handles_remove(evr_handles *handles, uint64_t id);

static inline void *evr_handles_find(const evr_handles *handles, uint64_t id)
{
    const uint32_t at = (uint32_t)id - 1;
    if (at >= handles->slots.count || handles->slots.items[at].generation != id >> 32)
        return NULL;
    return handles->slots.items[at].object;
}

#endif
