#include "bus/handles.h"

#include "base/assertion.h"

uint64_t evr_handles_add(evr_handles *handles, void *object)
{
    if (!handles->first_free) {
        evr_handle_slot *fresh = EVR_ARRAY_PUSH(&handles->slots);
        if (!fresh)
            return 0;
        *fresh = (evr_handle_slot){.generation = handles->first_generation};
        handles->first_free = (uint32_t)handles->slots.count;
    }
    const uint32_t number = handles->first_free;
    evr_handle_slot *slot = &handles->slots.items[number - 1];
    handles->first_free = slot->next_free;
    slot->object = object;
    return (uint64_t)slot->generation << 32 | number;
}

void evr_handles_remove(evr_handles *handles, uint64_t id)
{
    EVR_ASSERT(evr_handles_find(handles, id));
    evr_handle_slot *slot = &handles->slots.items[(uint32_t)id - 1];
    *slot = (evr_handle_slot){.generation = slot->generation + 1, .next_free = handles->first_free};
    /* A slot that has used every generation is retired, so no id is ever issued twice. */
    if (slot->generation != handles->first_generation)
        handles->first_free = (uint32_t)id;
}
