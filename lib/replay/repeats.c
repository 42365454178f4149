#include "replay/repeats.h"

#include "base/assertion.h"

enum {
    SPAN_BYTES = offsetof(evr_record, data), /* of a listed CALL or END */
    DISTANCE_MAX = UINT16_MAX * EVR_LIST_ALIGNMENT
};

static inline size_t slot_for(uint64_t key, const evr_type_info *type)
{
    return (key * 0x9e3779b97f4a7c15u >> 56 ^ type->id) % EVR_REPEAT_SLOTS;
}

/* The names follow from their numbers, and the span from the kinds. The record has just been
 * written a member at a time, so wider loads would stall. */
static inline bool are_alike(const evr_record *listed, const evr_record *record)
{
    return !((listed->kind ^ record->kind) | (listed->variant ^ record->variant) |
             (listed->bus ^ record->bus) | (listed->source ^ record->source) |
             (listed->site ^ record->site)) &&
           listed->type == record->type &&
           (record->kind != EVR_RECORD_EVENT || listed->data.size == record->data.size);
}

/* Room for repeats, of which the caller sets all but the first one's tag. */
static inline evr_repeat *extend_run(evr_repeats *repeats, evr_buffer *list, size_t size)
{
    if (repeats->run_end != list->size)
        repeats->run_at = list->size;
    evr_repeat *room = (void *)evr_buffer_extend(list, size);
    if (!room)
        return NULL;
    repeats->run_end = list->size;
    room->tag = EVR_RECORD_KINDS;
    evr_repeat *first = (void *)(list->data + repeats->run_at);
    first->tag = (uint32_t)(EVR_RECORD_KINDS + list->size - repeats->run_at);
    return room;
}

static inline void fill_repeat(evr_repeat *repeat, size_t distance, size_t data_size,
                               uint64_t event_id, int64_t time_ns)
{
    repeat->distance = (uint16_t)(distance / EVR_LIST_ALIGNMENT);
    repeat->data_size = (uint16_t)data_size;
    repeat->event_id = event_id;
    repeat->time_ns = time_ns;
}

void evr_repeats_add_event(evr_repeats *repeats, evr_buffer *list, const evr_record *record)
{
    EVR_ASSERT(!record->name && record->outcome == EVR_CALL_NONE);
    const uint64_t key = (uint64_t)record->site << 32 ^ (record->source << 8 | record->kind);
    size_t *slot = &repeats->events[slot_for(key, record->type)];
    const size_t distance = list->size - (*slot - 1), size = record->data.size;
    if (!*slot || distance > DISTANCE_MAX || size > UINT16_MAX || list->failed ||
        !are_alike((const evr_record *)(void *)(list->data + *slot - 1), record)) {
        *slot = list->size + 1;
        evr_list_add(list, record);
        return;
    }
    evr_repeat *repeat = extend_run(repeats, list, sizeof *repeat + evr_list_padded(size));
    if (!repeat)
        return;
    fill_repeat(repeat, distance, size, record->event_id, record->time_ns);
    if (size)
        memcpy(repeat + 1, record->data.data, size);
}

bool evr_repeats_add_calls(evr_repeats *repeats, evr_buffer *list, const evr_stored_event *event)
{
    evr_listed_calls *known = &repeats->calls[slot_for(event->route, event->type)];
    size_t distance = list->size - known->at;
    if (known->route != event->route || known->type != event->type || distance > DISTANCE_MAX) {
        *known = (evr_listed_calls){event->route, event->type, list->size};
        return false;
    }
    evr_repeat *repeat = extend_run(repeats, list, (event->call_count + 1) * sizeof *repeat);
    if (!repeat)
        return true;
    for (uint32_t i = 0; i < event->call_count; i++) {
        fill_repeat(repeat, distance, 0, 0, event->calls[i].start_ns);
        (++repeat)->tag = EVR_RECORD_KINDS;
        distance -= SPAN_BYTES - sizeof *repeat;
    }
    fill_repeat(repeat, distance, 0, 0, evr_delivery_end_ns(event));
    return true;
}
