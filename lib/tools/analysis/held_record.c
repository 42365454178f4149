#include "tools/analysis/held_record.h"

#include <stdlib.h>

static evr_bytes copy_bytes(uint8_t *room, evr_bytes bytes)
{
    if (bytes.size)
        memcpy(room, bytes.data, bytes.size);
    return (evr_bytes){room, bytes.size};
}

static void copy_calls(evr_held_record *held, const evr_record *record)
{
    const evr_stored_event *event = record->event;
    const size_t end = record->call ? (size_t)(record->call - event->calls) + 1 : event->call_count;
    const uint32_t count = end < 2 ? (uint32_t)end : 2;
    for (uint32_t i = 0; i < count; i++)
        held->calls[i] = event->calls[end - count + i];
    held->call_index = record->call ? (uint32_t)end - 1 : 0;
    held->event.calls = held->calls;
    held->event.call_count = count;
    held->record.call = record->call ? &held->calls[count - 1] : NULL;
}

evr_held_record *evr_record_hold(const evr_record *record)
{
    const bool has_own_payload = record->event && record->event->payload.data != record->data.data;
    const evr_bytes payload = has_own_payload ? record->event->payload : (evr_bytes){0};
    const size_t size = sizeof(evr_held_record) + record->data.size + payload.size;
    evr_held_record *held = malloc(size);
    if (!held)
        return NULL;
    *held = (evr_held_record){.record = *record, .size = size};
    held->record.data = copy_bytes(held->bytes, record->data);
    held->record.ended = NULL;
    if (record->swap) {
        held->swap = *record->swap;
        held->record.swap = &held->swap;
    }
    if (record->event) {
        held->event = *record->event;
        held->event.payload = has_own_payload ? copy_bytes(held->bytes + record->data.size, payload)
                                              : held->record.data;
        held->record.event = &held->event;
        copy_calls(held, record);
    }
    return held;
}
