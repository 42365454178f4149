/* Checks and decodes a row of _event. */
#include "store/read/reading.h"

#include "base/varint.h"
#include "describe/wire.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    CACHED_STARTS_MAX = 1 << 12
};

/* Negative on failure. */
static int64_t frame_start_ns(evr_recording *recording, uint64_t number)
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

static bool is_time(int64_t time_ns)
{
    return time_ns >= 0 && time_ns <= EVR_TIME_MAX;
}

static bool decode_publish(evr_recording *recording, const evr_publish_columns *columns,
                           evr_event_slot *slot)
{
    evr_stored_event *event = &slot->event;
    const int64_t start_ns = frame_start_ns(recording, columns->frame);
    const evr_loaded_origin *loaded = evr_catalog_origin(recording, columns->origin);
    if (start_ns < 0 || !loaded || columns->cause >= event->id)
        return false;
    const evr_origin_row *origin = &loaded->row;
    const uint64_t cause = columns->cause ? event->id - columns->cause : 0;
    event->frame = columns->frame;
    event->thread = origin->thread;
    event->bus = origin->bus;
    event->source = origin->source;
    event->site = origin->site;
    event->type = loaded->type;
    event->kind = (evr_event_kind)origin->kind;
    event->time_ns = (int64_t)((uint64_t)start_ns + (uint64_t)columns->time);
    slot->place = (evr_place){origin->level ? 0 : cause, origin->level, origin->position};
    event->cause = origin->level ? (evr_cause){.event = cause}
                                 : evr_cause_at(slot->place, origin->cause_handler);
    return is_time(event->time_ns) && (origin->level || origin->position <= EVR_CALLS_MAX);
}

/* Negative if they are not all digits. */
static int64_t number_at(const uint8_t *digits, uint32_t width)
{
    int64_t value = 0;
    for (uint32_t i = 0; i < width; i++) {
        if (digits[i] < '0' || digits[i] > '9')
            return -1;
        value = value * 10 + (digits[i] - '0');
    }
    return value;
}

static bool decode_calls(const evr_route_row *route, const evr_step_row *steps,
                         const uint8_t *digits, evr_event_slot *slot)
{
    evr_stored_event *event = &slot->event;
    const size_t series_size = (size_t)route->calls * route->width;
    int64_t began_ns = 0;
    for (uint32_t i = 0; i < route->calls; i++, digits += route->width) {
        const int64_t end_ns = number_at(digits, route->width);
        const int64_t nested_ns = route->nested ? number_at(digits + series_size, route->width) : 0;
        if (end_ns < began_ns || nested_ns < 0)
            return false;
        const int64_t duration_ns = end_ns - began_ns;
        slot->calls.items[i] = (evr_stored_call){
            steps[i].handler,
            steps[i].node,
            (evr_call_phase)steps[i].phase,
            (evr_call_outcome)steps[i].outcome,
            event->time_ns + event->wait_ns + began_ns,
            duration_ns,
            nested_ns < duration_ns ? duration_ns - nested_ns : 0,
        };
        began_ns = end_ns;
    }
    event->duration_ns = began_ns;
    return true;
}

static bool decode_effects(evr_bytes trailer, evr_stored_event *event)
{
    event->first_effect = event->last_effect = 0;
    if (!trailer.size)
        return true;
    evr_scanner scanner = {.rest = trailer};
    const uint64_t distance = evr_scan_varint(&scanner), span = evr_scan_varint(&scanner);
    event->first_effect = event->id + distance;
    event->last_effect = event->first_effect + span;
    return distance && distance < EVR_ID_MAX && span < EVR_ID_MAX && !scanner.failed;
}

static bool decode_delivery(evr_recording *recording, const evr_delivery_columns *columns,
                            evr_bytes ends, evr_event_slot *slot)
{
    evr_stored_event *event = &slot->event;
    const evr_loaded_route *loaded = evr_catalog_route(recording, columns->route);
    if (!loaded)
        return false;
    const evr_route_row *route = &loaded->row;
    const size_t digits_size = (size_t)route->calls * route->width * (1 + route->nested);
    const bool began =
        route->outcome >= EVR_OUTCOME_RUNNING && route->outcome <= EVR_OUTCOME_ABORTED;
    if (digits_size > ends.size || !is_time(columns->wait) || columns->swap > EVR_ID_MAX)
        return false;
    if (!EVR_ARRAY_RESERVE(&slot->calls, route->calls))
        return EVR_NO_MEMORY(&recording->database);
    event->outcome = (evr_event_outcome)route->outcome;
    event->delivery = began ? event->id + (uint64_t)columns->turn : 0;
    event->swap = columns->swap;
    event->wait_ns = columns->wait;
    event->call_count = route->calls;
    event->calls = slot->calls.items;
    const evr_step_row *steps = route->calls ? &recording->steps.items[loaded->first_step] : NULL;
    return decode_calls(route, steps, ends.data, slot) &&
           decode_effects((evr_bytes){ends.data + digits_size, ends.size - digits_size}, event);
}

static bool load(evr_recording *recording, uint64_t id, evr_event_slot *slot, bool for_trace)
{
    const uint8_t *bytes;
    const evr_raw_event *row = evr_blocks_row(recording, id, &bytes);
    if (!row)
        return false;
    const evr_bytes ends = {bytes, row->ends_size};
    const evr_bytes payload = {bytes + row->ends_size, row->payload_size};
    slot->event.id = id;
    if (!decode_publish(recording, &row->publish, slot) ||
        !decode_delivery(recording, &row->delivery, ends, slot) || payload.size > EVR_PAYLOAD_MAX ||
        !evr_wire_is_valid(slot->event.type->layout, payload))
        return EVR_DAMAGED(&recording->database, "event %" PRIu64 " is not valid", id);
    evr_buffer_clear(&slot->payload);
    evr_buffer_add(&slot->payload, payload.data, payload.size);
    slot->event.payload = evr_buffer_bytes(&slot->payload);
    if (for_trace) {
        slot->publish_sum = evr_checksum_publish(id, &row->publish, payload);
        slot->delivery_sum = evr_checksum_delivery(id, &row->delivery, ends);
    }
    return !slot->payload.failed || EVR_NO_MEMORY(&recording->database);
}

bool evr_event_slot_load(evr_recording *recording, uint64_t id, evr_event_slot *slot)
{
    return load(recording, id, slot, true);
}

void evr_event_slot_free(evr_event_slot *slot)
{
    evr_buffer_free(&slot->payload);
    free(slot->calls.items);
}

bool evr_recording_event(evr_recording *recording, uint64_t id, evr_stored_event *event)
{
    if (!id || id > recording->row.run.events || !load(recording, id, &recording->slot, false))
        return false;
    *event = recording->slot.event;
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
