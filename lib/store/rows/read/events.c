/* Checks and decodes a row of _event. */
#include "store/rows/read/verify.h"

#include "base/compiler.h"
#include "base/varint.h"
#include "store/rows/digits.h"
#include "types/wire.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    CACHED_STARTS_MAX = 1 << 12,
    KEPT_PAYLOAD_MAX = 1024,
    KEPT_CALLS_MAX = 32
};

/* Negative on failure. */
EVR_ALWAYS_INLINE int64_t frame_start_ns(evr_recording *recording, uint64_t number)
{
    if (recording->latest_frame && recording->latest_frame - 1 == number)
        return recording->latest_frame_ns;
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
                                      evr_loaded_event *loaded)
{
    evr_stored_event *event = &loaded->event;
    const evr_origin_row *origin = &shape->origin;
    const uint64_t distance = take_number(from, EVR_NUMBER_CAUSE);
    const uint64_t cause = distance ? event->id - distance : 0;
    event->thread = origin->thread;
    event->bus = origin->bus;
    event->source = origin->source;
    event->site = origin->site;
    event->type = shape->type;
    event->kind = (evr_event_kind)origin->kind;
    loaded->place = (evr_place){origin->level ? 0 : cause, origin->level, origin->position};
    event->cause =
        origin->level && !origin->cause_handler
            ? (evr_cause){.event = cause}
            : evr_cause_at((evr_place){cause, 0, origin->position}, origin->cause_handler);
    return distance < event->id;
}

/* `sum` gets the calls' part of the delivery's checksum. */
EVR_ALWAYS_INLINE bool decode_calls(const evr_route_call *calls, unpacking *from,
                                    evr_loaded_event *loaded, uint64_t *sum)
{
    evr_stored_event *event = &loaded->event;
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
        loaded->calls.items[i] = (evr_stored_call){
            calls[i].handler,
            calls[i].node,
            (evr_call_phase)calls[i].phase,
            (evr_call_outcome)calls[i].outcome,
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
                                       evr_loaded_event *loaded, uint64_t *calls_sum)
{
    evr_stored_event *event = &loaded->event;
    event->outcome = (evr_event_outcome)route->row.outcome;
    event->wait_ns = (int64_t)take_number(from, EVR_NUMBER_WAIT);
    event->swap = take_number(from, EVR_NUMBER_SWAP);
    const int64_t turn = evr_unzigzag(take_number(from, EVR_NUMBER_TURN));
    const bool began =
        event->outcome >= EVR_OUTCOME_RUNNING && event->outcome <= EVR_OUTCOME_ABORTED;
    event->delivery = began ? event->id + (uint64_t)turn : 0;
    event->route = route->id;
    event->call_count = route->row.calls;
    event->calls = loaded->calls.items;
    if (!decode_calls(event->call_count ? &recording->route_calls.items[route->first_call] : NULL,
                      from, loaded, calls_sum))
        return false;
    const uint64_t distance = take_number(from, EVR_NUMBER_EFFECT);
    const uint64_t span = take_number(from, EVR_NUMBER_SPAN);
    event->first_effect = distance ? event->id + distance : 0;
    event->last_effect = distance ? event->first_effect + span : 0;
    return !from->faults;
}

EVR_ALWAYS_INLINE bool load(evr_recording *recording, uint64_t id, evr_loaded_event *loaded,
                            bool with_sums)
{
    const uint8_t *data;
    const evr_raw_event *row = evr_event_cache_row(recording, id, &data);
    const int64_t start_ns = row ? frame_start_ns(recording, row->frame) : -1;
    const evr_loaded_shape *shape = start_ns < 0 ? NULL : evr_catalog_shape(recording, row->shape);
    if (!shape)
        return false;
    if (!EVR_ARRAY_RESERVE(&loaded->calls, shape->route.row.calls))
        return EVR_NO_MEMORY(&recording->database);
    evr_stored_event *event = &loaded->event;
    const evr_bytes payload = {data, row->data_size - shape->digit_count};
    unpacking from = {data + row->data_size, shape->widths, 0};
    uint64_t calls_sum = 0;
    event->id = id;
    event->frame = row->frame;
    event->time_ns = (int64_t)((uint64_t)start_ns + (uint64_t)row->time);
    if (payload.size > EVR_PAYLOAD_MAX || event->time_ns < 0 || event->time_ns > EVR_TIME_MAX ||
        !decode_publish(shape, &from, loaded) ||
        !decode_delivery(recording, &shape->route, &from, loaded, &calls_sum) ||
        !evr_wire_is_valid(shape->type->layout, payload))
        return EVR_DAMAGED(&recording->database, "event %" PRIu64 " is not valid", id);
    evr_buffer_clear(&loaded->payload);
    evr_buffer_add(&loaded->payload, payload.data, payload.size);
    event->payload = evr_buffer_bytes(&loaded->payload);
    if (with_sums) {
        const uint64_t cause = event->cause.event ? id - event->cause.event : 0;
        loaded->publish_sum = evr_checksum_publish(id, shape->origin_id, cause, event->frame,
                                                   event->time_ns, payload);
        loaded->delivery_sum = evr_checksum_delivery(event, row->shape, calls_sum);
    }
    return !loaded->payload.failed || EVR_NO_MEMORY(&recording->database);
}

EVR_NOINLINE bool load_with_sums(evr_recording *recording, uint64_t id, evr_loaded_event *loaded)
{
    return load(recording, id, loaded, true);
}

bool evr_loaded_event_load(evr_recording *recording, uint64_t id, evr_loaded_event *loaded)
{
    if (EVR_UNLIKELY(evr_sums_by_frame(&recording->row.run)))
        return load_with_sums(recording, id, loaded);
    return load(recording, id, loaded, false);
}

evr_loaded_event *evr_loaded_event_create(evr_recording *recording)
{
    evr_loaded_event *loaded = calloc(1, sizeof *loaded);
    if (!loaded)
        EVR_NO_MEMORY(&recording->database);
    return loaded;
}

void evr_loaded_event_destroy(evr_loaded_event *loaded)
{
    if (!loaded)
        return;
    evr_buffer_free(&loaded->payload);
    free(loaded->calls.items);
    free(loaded);
}

static void exchange(evr_loaded_event **a, evr_loaded_event **b)
{
    evr_loaded_event *kept = *a;
    *a = *b;
    *b = kept;
}

void evr_loaded_event_keep(evr_recording *recording, evr_loaded_event **loaded)
{
    const evr_loaded_event *held = *loaded;
    evr_loaded_event **place = &recording->kept[held->event.id % EVR_KEPT_EVENTS];
    if (held->event.swap && held->payload.capacity <= KEPT_PAYLOAD_MAX &&
        held->calls.capacity <= KEPT_CALLS_MAX &&
        (*place || (*place = evr_loaded_event_create(recording))))
        exchange(place, loaded);
}

bool evr_loaded_event_fetch(evr_recording *recording, uint64_t id, evr_loaded_event **loaded)
{
    evr_loaded_event **place = &recording->kept[id % EVR_KEPT_EVENTS];
    if (!id || !*place || (*place)->event.id != id)
        return evr_loaded_event_load(recording, id, *loaded);
    exchange(place, loaded);
    (*place)->event.id = 0;
    return true;
}

void evr_kept_events_forget(evr_recording *recording)
{
    for (size_t i = 0; i < EVR_KEPT_EVENTS; i++) {
        evr_loaded_event_destroy(recording->kept[i]);
        recording->kept[i] = NULL;
    }
}

bool evr_recording_event(evr_recording *recording, uint64_t id, evr_stored_event *event)
{
    if (!id || id > recording->row.run.events || !load(recording, id, recording->loaded, false) ||
        !evr_verify_event(recording, &recording->loaded->event))
        return false;
    *event = recording->loaded->event;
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
             high = recording->row.run.setup.untimed ? low : recording->row.run.frames;
    for (uint64_t probe = low + 1; low < high; probe = low + (high - low + 1) / 2) {
        if (evr_recording_frame_extent(recording, probe, &frame) && frame.time_ns < start_ns)
            low = probe;
        else
            high = probe - 1;
    }
    return low;
}
