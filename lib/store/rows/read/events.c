/* Checks and decodes a row of _event. */
#include "store/rows/read/recording_internal.h"

#include "base/compiler.h"
#include "base/varint.h"
#include "store/rows/digits.h"
#include "types/wire.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    CACHED_STARTS_MAX = 1 << 12,
    PARKED_PAYLOAD_MAX = 1024,
    PARKED_CALLS_MAX = 32
};

/* Negative on failure. */
EVR_ALWAYS_INLINE int64_t frame_start_ns(evr_recording *recording, uint64_t number)
{
    const uint64_t found = evr_map_get(&recording->frame_starts, number);
    evr_stored_frame frame;
    if (found)
        return (int64_t)(found - 1);
    if (!evr_frame_load(recording, number, &frame, NULL))
        return -1;
    if (recording->frame_starts.count == CACHED_STARTS_MAX)
        evr_map_clear(&recording->frame_starts);
    evr_map_put(&recording->frame_starts, number, (uint64_t)frame.time_ns + 1);
    return frame.time_ns;
}

/* Reads numbers from the end of a row's data backwards. */
typedef struct unpacking {
    const uint8_t *end;
    evr_widths widths;
    uint64_t faults;
} unpacking;

EVR_ALWAYS_INLINE uint64_t take_number(unpacking *from, evr_number number)
{
    const uint32_t width = evr_width_of(from->widths, number);
    from->end -= width;
    return evr_digits_get(from->end, width, &from->faults);
}

EVR_ALWAYS_INLINE bool decode_publish(const evr_loaded_shape *shape, unpacking *from,
                                      evr_event_slot *slot)
{
    evr_stored_event *event = &slot->event;
    const evr_origin_row *origin = &shape->origin;
    const uint64_t distance = take_number(from, EVR_NUMBER_CAUSE);
    const uint64_t cause = distance ? event->id - distance : 0;
    event->thread = origin->thread;
    event->bus = origin->bus;
    event->source = origin->source;
    event->site = origin->site;
    event->type = shape->type;
    event->kind = (evr_event_kind)origin->kind;
    slot->place = (evr_place){origin->level ? 0 : cause, origin->level, origin->position};
    event->cause = origin->level ? (evr_cause){.event = cause}
                                 : evr_cause_at(slot->place, origin->cause_handler);
    return distance < event->id;
}

/* `sum` gets the calls' part of the delivery's checksum. */
EVR_ALWAYS_INLINE bool decode_calls(const evr_step_row *steps, unpacking *from,
                                    evr_event_slot *slot, uint64_t *sum)
{
    evr_stored_event *event = &slot->event;
    const uint32_t end_width = evr_width_of(from->widths, EVR_NUMBER_ENDS);
    const uint32_t nested_width = evr_width_of(from->widths, EVR_NUMBER_NESTED);
    const uint8_t *ends = from->end - (size_t)event->call_count * end_width;
    const uint8_t *nested = from->end = ends - (size_t)event->call_count * nested_width;
    int64_t began_ns = 0;
    for (uint32_t i = 0; i < event->call_count; i++, ends += end_width, nested += nested_width) {
        const int64_t end_ns = (int64_t)evr_digits_get(ends, end_width, &from->faults);
        const int64_t nested_ns = (int64_t)evr_digits_get(nested, nested_width, &from->faults);
        const int64_t duration_ns = end_ns - began_ns;
        if (duration_ns < 0)
            return false;
        slot->calls.items[i] = (evr_stored_call){
            steps[i].handler,
            steps[i].node,
            (evr_call_phase)steps[i].phase,
            (evr_call_outcome)steps[i].outcome,
            event->time_ns + event->wait_ns + began_ns,
            duration_ns,
            nested_ns < duration_ns ? duration_ns - nested_ns : 0,
        };
        *sum = evr_checksum_call(*sum, end_ns, nested_ns);
        began_ns = end_ns;
    }
    event->duration_ns = began_ns;
    return true;
}

EVR_ALWAYS_INLINE bool decode_delivery(const evr_recording *recording,
                                       const evr_loaded_route *route, unpacking *from,
                                       evr_event_slot *slot, uint64_t *calls_sum)
{
    evr_stored_event *event = &slot->event;
    event->outcome = (evr_event_outcome)route->row.outcome;
    event->wait_ns = (int64_t)take_number(from, EVR_NUMBER_WAIT);
    event->swap = take_number(from, EVR_NUMBER_SWAP);
    const int64_t turn = evr_unzigzag(take_number(from, EVR_NUMBER_TURN));
    const bool began =
        event->outcome >= EVR_OUTCOME_RUNNING && event->outcome <= EVR_OUTCOME_ABORTED;
    event->delivery = began ? event->id + (uint64_t)turn : 0;
    event->call_count = route->row.calls;
    event->calls = slot->calls.items;
    if (!decode_calls(event->call_count ? &recording->steps.items[route->first_step] : NULL, from,
                      slot, calls_sum))
        return false;
    const uint64_t distance = take_number(from, EVR_NUMBER_EFFECT);
    const uint64_t span = take_number(from, EVR_NUMBER_SPAN);
    event->first_effect = distance ? event->id + distance : 0;
    event->last_effect = distance ? event->first_effect + span : 0;
    return !from->faults;
}

EVR_ALWAYS_INLINE bool load(evr_recording *recording, uint64_t id, evr_event_slot *slot,
                            bool for_trace)
{
    const uint8_t *data;
    const evr_raw_event *row = evr_blocks_row(recording, id, &data);
    const int64_t start_ns = row ? frame_start_ns(recording, row->frame) : -1;
    const evr_loaded_shape *shape = start_ns < 0 ? NULL : evr_catalog_shape(recording, row->shape);
    if (!shape)
        return false;
    if (!EVR_ARRAY_RESERVE(&slot->calls, shape->route.row.calls))
        return EVR_NO_MEMORY(&recording->database);
    evr_stored_event *event = &slot->event;
    const evr_bytes payload = {data, row->data_size - shape->digit_count};
    unpacking from = {data + row->data_size, shape->widths, 0};
    uint64_t calls_sum = 0;
    event->id = id;
    event->frame = row->frame;
    event->time_ns = (int64_t)((uint64_t)start_ns + (uint64_t)row->time);
    if (payload.size > EVR_PAYLOAD_MAX || event->time_ns < 0 || event->time_ns > EVR_TIME_MAX ||
        !decode_publish(shape, &from, slot) ||
        !decode_delivery(recording, &shape->route, &from, slot, &calls_sum) ||
        !evr_wire_is_valid(shape->type->layout, payload))
        return EVR_DAMAGED(&recording->database, "event %" PRIu64 " is not valid", id);
    evr_buffer_clear(&slot->payload);
    evr_buffer_add(&slot->payload, payload.data, payload.size);
    event->payload = evr_buffer_bytes(&slot->payload);
    if (for_trace) {
        const uint64_t cause = event->cause.event ? id - event->cause.event : 0;
        slot->publish_sum = evr_checksum_publish(id, shape->origin_id, cause, event->frame,
                                                 event->time_ns, payload);
        slot->delivery_sum = evr_checksum_delivery(event, row->shape, calls_sum);
    }
    return !slot->payload.failed || EVR_NO_MEMORY(&recording->database);
}

bool evr_event_slot_load(evr_recording *recording, uint64_t id, evr_event_slot *slot)
{
    return load(recording, id, slot, true);
}

evr_event_slot *evr_event_slot_create(evr_recording *recording)
{
    evr_event_slot *slot = calloc(1, sizeof *slot);
    if (!slot)
        EVR_NO_MEMORY(&recording->database);
    return slot;
}

void evr_event_slot_destroy(evr_event_slot *slot)
{
    if (!slot)
        return;
    evr_buffer_free(&slot->payload);
    free(slot->calls.items);
    free(slot);
}

static void exchange(evr_event_slot **a, evr_event_slot **b)
{
    evr_event_slot *kept = *a;
    *a = *b;
    *b = kept;
}

void evr_event_slot_park(evr_recording *recording, evr_event_slot **slot)
{
    const evr_event_slot *held = *slot;
    evr_event_slot **place = &recording->parked[held->event.id % EVR_PARKED_EVENTS];
    if (held->event.swap && held->payload.capacity <= PARKED_PAYLOAD_MAX &&
        held->calls.capacity <= PARKED_CALLS_MAX &&
        (*place || (*place = evr_event_slot_create(recording))))
        exchange(place, slot);
}

bool evr_event_slot_fetch(evr_recording *recording, uint64_t id, evr_event_slot **slot)
{
    evr_event_slot **place = &recording->parked[id % EVR_PARKED_EVENTS];
    if (!id || !*place || (*place)->event.id != id)
        return evr_event_slot_load(recording, id, *slot);
    exchange(place, slot);
    (*place)->event.id = 0;
    return true;
}

void evr_event_slots_unpark(evr_recording *recording)
{
    for (size_t i = 0; i < EVR_PARKED_EVENTS; i++) {
        evr_event_slot_destroy(recording->parked[i]);
        recording->parked[i] = NULL;
    }
}

bool evr_recording_event(evr_recording *recording, uint64_t id, evr_stored_event *event)
{
    if (!id || id > recording->row.run.events || !load(recording, id, recording->slot, false))
        return false;
    *event = recording->slot->event;
    return true;
}

bool evr_recording_effect(evr_recording *recording, const evr_stored_event *cause, uint64_t after,
                          evr_stored_event *effect)
{
    const uint64_t cause_id = cause->id, last = cause->last_effect;
    for (uint64_t id = after < cause->first_effect ? cause->first_effect : after + 1;
         id <= last && evr_recording_event(recording, id, effect); id++)
        if (effect->cause.event == cause_id)
            return true;
    return false;
}

uint64_t evr_recording_delivery_frame(evr_recording *recording, const evr_stored_event *event)
{
    evr_stored_swap swap;
    evr_stored_frame frame;
    if (!evr_recording_swap(recording, event->swap, &swap))
        return event->frame;
    /* A frame can end inside a swap, so this is the last frame to start before the delivery did. */
    const int64_t start_ns = event->time_ns + event->wait_ns;
    uint64_t low = swap.frame,
             high = recording->row.run.origin.untimed ? low : recording->row.run.frames;
    for (uint64_t probe = low + 1; low < high; probe = low + (high - low + 1) / 2) {
        if (evr_recording_frame(recording, probe, &frame) && frame.time_ns < start_ns)
            low = probe;
        else
            high = probe - 1;
    }
    return low;
}
