/* The observer that records everything, on every thread.
 *
 * The general path takes any record. The four that every event gives rise to also have a fast path,
 * which writes the same bytes. It needs a stream, room in the thread's own lane, names that have
 * been met, and a small payload that needs none of the program's code. For a struct of numbers it
 * makes no calls, and sums the checksum as it goes instead of reading the entry back. */
#include "record/observers.h"

#include "bus/delivery.h"
#include "bus/session_access.h"
#include "bus/sides.h"
#include "record/sides.h"
#include "stream/digest.h"

/* The bus's number tells apart the subscriptions of two buses with one name. */
static void meet_bus(evr_track *track, evr_name *bus)
{
    if (!evr_track_lock(track))
        return;
    const uint64_t number = (uint16_t)evr_the_recorder.bus_count++;
    evr_recorder_unlock();
    evr_slot_set(track, &bus->slots,
                 number << EVR_SLOT_BUS_SHIFT | evr_catalog_name(track, EVR_ROLE_BUS, bus));
    if (!bus->is_dispatcher)
        evr_bus_report_setup(bus, evr_full_hooks.observer);
}

/* A bus that is met for the first time reports its listeners and sources, this one among them. */
static bool is_introduced(const evr_record *record)
{
    return record->kind == EVR_RECORD_SUBSCRIBE ||
           (record->kind == EVR_RECORD_SOURCE && record->change == EVR_SOURCE_CREATED);
}

static bool is_wanted(const evr_track *track, const evr_record *record)
{
    switch (record->kind) {
    case EVR_RECORD_DELIVER:
    case EVR_RECORD_CALL:
    case EVR_RECORD_END:
        /* A session can start inside a handler, and the rest of those spans is left out. */
        return track->depth != 0;
    case EVR_RECORD_CANCEL:
    case EVR_RECORD_RECEIVE:
        return evr_slot_is_ours(track, record->posting.slots);
    case EVR_RECORD_BUS:
        return record->bus_change == EVR_BUS_OPENED;
    default:
        return true;
    }
}

static void append(evr_track *track, evr_record *record)
{
    switch (record->kind) {
    case EVR_RECORD_BUS:
    case EVR_RECORD_REGISTER:
        /* A replay takes each type of a lean recording for published or listened for. */
        if (!track->keeps_last)
            evr_catalog_type(track, record->type);
        return;
    case EVR_RECORD_EVENT:
        if (record->event_kind == EVR_EVENT_IMMEDIATE)
            break;
        evr_append_waiting(track, record);
        return;
    case EVR_RECORD_DELIVER:
        /* An event that was queued before the session began is met here for the first time. */
        if (!evr_slot_is_ours(track, record->posting.slots)) {
            evr_record event = evr_event_of_delivery(record);
            if (track->keeps_last)
                evr_track_write_word(track, EVR_RING_MET_LATE, 0);
            evr_append_waiting(track, &event);
        }
        record->event_id = evr_slot_value(track, record->posting.slots);
        break;
    case EVR_RECORD_CANCEL:
    case EVR_RECORD_RECEIVE:
        record->event_id = evr_slot_value(track, record->posting.slots);
        break;
    case EVR_RECORD_SWAP:
        record->ordinal = evr_track_is_main(track) ? evr_count_swap(record->names.bus) : 0;
        if (track->sides.count)
            evr_sides_begin_turn(track, record->names.bus);
        break;
    case EVR_RECORD_THREAD:
    case EVR_RECORD_JOB:
        evr_sides_take_edge(track, record);
        return;
    case EVR_RECORD_SUBSCRIBE:
    case EVR_RECORD_UNSUBSCRIBE:
        /* Each bus counts its own listeners, so its number goes above theirs. */
        record->listener.serial |=
            (evr_slot_value(track, &record->names.bus->slots) >> EVR_SLOT_BUS_SHIFT) << 40;
        break;
    default:
        break;
    }
    evr_track_follow_spans(track, record);
    evr_append(track, record);
}

/* Its writer takes digests, which cover more of a cancel than a full trace does. It must also know
 * when it may forget a source or a listener. */
static void tell_flight_recorder(evr_track *track, const evr_record *record)
{
    evr_name *bus = record->names.bus;
    if (record->kind == EVR_RECORD_CANCEL && evr_digest_covers_mark(record)) {
        if (!evr_slot_is_ours(track, &bus->slots))
            meet_bus(track, bus);
        evr_append_cancelled(track, record);
    } else if (record->kind == EVR_RECORD_BUS && record->bus_change == EVR_BUS_DESTROYING &&
               evr_slot_is_ours(track, &bus->slots)) {
        evr_bus_report_teardown(bus, evr_full_hooks.observer);
    }
}

EVR_NOINLINE void observe_general(evr_record *record)
{
    if (!evr_on_logic_thread()) {
        if (record->kind == EVR_RECORD_FRAME)
            return;
        evr_side_join_for(record);
        /* Outside any stream, a read is live in a replay. */
        if (record->kind == EVR_RECORD_READ && !evr_track_in_stream())
            return;
    }
    EVR_ENTER_TRACK(track);
    if (track && EVR_UNLIKELY(track->keeps_last))
        tell_flight_recorder(track, record);
    if (!track || !is_wanted(track, record))
        return;
    /* These come from any thread, with a copy of the bus's name. */
    const bool is_foreign = record->kind == EVR_RECORD_FAILURE || evr_record_is_post(record);
    evr_name *bus = is_foreign ? NULL : record->names.bus;
    if (bus && EVR_UNLIKELY(!evr_slot_is_ours(track, &bus->slots))) {
        meet_bus(track, bus);
        if (is_introduced(record))
            return;
    }
    append(track, record);
}

enum {
    PAYLOAD_MAX = 256,
    ENTRY_MAX = PAYLOAD_MAX + 64
};

_Static_assert(offsetof(evr_ring_waiting, event.type) == 12 &&
                   offsetof(evr_ring_event, site) == 20 &&
                   offsetof(evr_ring_waiting, event_id) == 24 && sizeof(evr_ring_waiting) == 40 &&
                   offsetof(evr_ring_call, handler) == 8 && sizeof(evr_ring_call) == 16,
               "the words that are written here are those of the ring's structs");

typedef struct entry {
    evr_lane *lane;
    uint64_t *first, *at;
    uint64_t head, sum;
    size_t padding; /* of its last word */
} entry;

/* These two are NULL if the record must take the general path. */
EVR_ALWAYS_INLINE evr_track *track_with_room(void)
{
    evr_track *track = evr_track_in_stream();
    return track && !EVR_UNLIKELY(track->own.head + ENTRY_MAX > track->fast_limit) ? track : NULL;
}

EVR_ALWAYS_INLINE evr_track *track_in_span(void)
{
    evr_track *track = track_with_room();
    return track && !EVR_UNLIKELY(!track->depth) ? track : NULL;
}

EVR_ALWAYS_INLINE entry begin(evr_track *track)
{
    evr_lane *lane = &track->own;
    uint64_t *first = (void *)(lane->bytes + (lane->head & lane->mask));
    __builtin_prefetch((uint8_t *)first + EVR_LANE_PREFETCH_BYTES, 1);
    return (entry){lane, first, first + 1, lane->head, lane->head, 0};
}

EVR_ALWAYS_INLINE void put(entry *out, uint64_t word)
{
    *out->at++ = word;
    out->sum = evr_ring_sum(out->sum, word);
}

EVR_ALWAYS_INLINE void commit(const entry *out, evr_ring_form form, uint32_t small)
{
    evr_lane *lane = out->lane;
    const size_t size = (size_t)(out->at - out->first) * sizeof *out->at;
    *out->first =
        evr_ring_first_word(out->sum, evr_ring_describe(form, small, size - out->padding));
    lane->head = out->head + size;
    atomic_store_explicit(lane->shared_head, out->head + size, memory_order_release);
}

EVR_ALWAYS_INLINE void put_words(entry *out, const uint8_t *payload, size_t size)
{
    for (uint64_t word; size; payload += sizeof word, size -= sizeof word) {
        memcpy(&word, payload, sizeof word);
        put(out, word);
    }
}

EVR_ALWAYS_INLINE void put_packed(entry *out, const evr_record *event, size_t size)
{
    const evr_packing_step *step = event->type->layout->wire_steps;
    const void *native = event->native;
    for (size_t done = 0; done < size; done += sizeof *out->at)
        put(out, evr_pack_word(&step, native));
}

/* How a payload gets into its entry. */
typedef enum payload_way {
    BY_WORDS,
    BY_STEPS,
    IN_PLACE /* it is there already */
} payload_way;

/* NULL is no source, whose id is 0. */
EVR_ALWAYS_INLINE bool has_id(const evr_track *track, const evr_name *source)
{
    return !EVR_UNLIKELY(source) || evr_slot_is_ours(track, &source->slots);
}

EVR_ALWAYS_INLINE uint64_t id_of(const evr_name *source)
{
    return EVR_UNLIKELY(source) ? (uint32_t)source->slots.recorder : 0;
}

EVR_ALWAYS_INLINE void write_event(evr_track *track, const evr_record *event, uint64_t site,
                                   size_t size, payload_way way, bool immediate)
{
    entry out = begin(track);
    const uint64_t bus = (uint32_t)event->names.bus->slots.recorder;
    const uint64_t bus_and_type = bus | event->type->slots.recorder << 32;
    const uint64_t ticks = evr_recorder_ticks();
    put(&out, ticks);
    put(&out, bus_and_type);
    put(&out, id_of(event->names.source) | site << 32);
    if (!immediate) {
        const uint64_t id = evr_lane_next_id(&track->own);
        evr_slot_set(track, event->posting.slots, id);
        put(&out, id);
        put(&out, 0);
    }
    if (way == BY_WORDS)
        put_words(&out, event->native, size);
    else if (way == BY_STEPS)
        put_packed(&out, event, size);
    else
        put_words(&out, (const uint8_t *)out.at, evr_ring_padded(size));
    out.padding = way == BY_WORDS ? 0 : evr_ring_padded(size) - size;
    track->depth += immediate;
    commit(&out, immediate ? EVR_RING_IMMEDIATE : EVR_RING_WAITING,
           immediate ? 0 : EVR_EVENT_QUEUED);
}

/* These two are apart, so that a plain struct's path has few registers to save. */
EVR_NOINLINE void write_encoded_event(evr_track *track, evr_record *event, uint64_t site)
{
    const evr_layout *layout = event->type->layout;
    const bool immediate = event->event_kind == EVR_EVENT_IMMEDIATE;
    uint8_t *wire = (uint8_t *)begin(track).at +
                    (immediate ? sizeof(evr_ring_event) : sizeof(evr_ring_waiting));
    const size_t size = layout->is_indirect || layout->fixed_size > PAYLOAD_MAX
                            ? SIZE_MAX
                            : evr_wire_encode_within(layout, event->native, wire, PAYLOAD_MAX);
    if (size > PAYLOAD_MAX) {
        observe_general(event);
        return;
    }
    memset(wire + size, 0, sizeof(uint64_t));
    write_event(track, event, site, size, IN_PLACE, immediate);
}

EVR_NOINLINE void write_packed_event(evr_track *track, const evr_record *event, uint64_t site)
{
    write_event(track, event, site, event->type->layout->fixed_size, BY_STEPS,
                event->event_kind == EVR_EVENT_IMMEDIATE);
}

static void observe_event(evr_record *event)
{
    const evr_layout *layout = event->type->layout;
    const size_t size = layout->fixed_size;
    const bool immediate = event->event_kind == EVR_EVENT_IMMEDIATE;
    evr_track *track = track_with_room();
    const uint64_t site = track ? evr_map_get(&track->site_ids, (uintptr_t)event->names.site) : 0;
    const bool is_fast = site && (immediate || event->event_kind == EVR_EVENT_QUEUED) &&
                         has_id(track, event->names.source) &&
                         evr_slot_is_ours(track, &event->names.bus->slots) &&
                         evr_slot_is_ours(track, &event->type->slots);
    if (EVR_UNLIKELY(!is_fast))
        observe_general(event);
    else if (layout->wire_steps && size <= PAYLOAD_MAX)
        write_packed_event(track, event, site);
    else if (!layout->is_plain || size > PAYLOAD_MAX || size % sizeof(uint64_t))
        write_encoded_event(track, event, site);
    else if (immediate)
        write_event(track, event, site, size, BY_WORDS, true);
    else
        write_event(track, event, site, size, BY_WORDS, false);
}

static void observe_deliver(evr_record *delivery)
{
    evr_track *track = track_in_span();
    if (!track || !evr_slot_is_ours(track, delivery->posting.slots)) {
        observe_general(delivery);
        return;
    }
    track->depth++;
    const uint64_t id = evr_slot_value(track, delivery->posting.slots);
    entry out = begin(track);
    put(&out, id);
    commit(&out, EVR_RING_DELIVER, 0);
}

/* False if it must take the general path. */
EVR_ALWAYS_INLINE bool write_call(const evr_record *call)
{
    evr_track *track = track_in_span();
    if (!track || !has_id(track, call->names.source) ||
        !evr_slot_is_ours(track, &call->names.name->slots))
        return false;
    const uint64_t handler = (uint32_t)call->names.name->slots.recorder;
    const uint64_t handler_and_phase = handler | (id_of(call->names.source) << 2 | call->phase)
                                                     << 32;
    const evr_call_outcome previous = call->outcome;
    const uint64_t ticks = previous == EVR_CALL_NONE ? 0 : evr_recorder_ticks();
    entry out = begin(track);
    put(&out, ticks);
    put(&out, handler_and_phase);
    commit(&out, EVR_RING_CALL, previous);
    return true;
}

static void observe_call(evr_record *call)
{
    if (!write_call(call))
        observe_general(call);
}

/* This record stays in registers. */
static void announce(evr_calls_ *calls, evr_callee_ *next)
{
    evr_record call = {.kind = EVR_RECORD_CALL, .span = EVR_SPAN_CALL};
    evr_describe_fast_call(&call, calls, next);
    if (EVR_UNLIKELY(evr_current_hooks() != &evr_full_hooks) || !write_call(&call))
        evr_report_fast_call(calls, next);
}

static void observe_delivery_end(evr_record *end)
{
    evr_track *track = track_in_span();
    if (!track) {
        observe_general(end);
        return;
    }
    track->depth--;
    const evr_call_outcome last = end->outcome;
    const uint64_t ticks = evr_recorder_ticks();
    entry out = begin(track);
    put(&out, ticks);
    commit(&out, EVR_RING_DELIVERY_END, last);
}

const evr_hook_table evr_full_hooks = {.observer = observe_general,
                                       .event = observe_event,
                                       .deliver = observe_deliver,
                                       .call = observe_call,
                                       .delivery_end = observe_delivery_end,
                                       .announce = announce,
                                       .evaluates_read = evr_recorder_evaluates_read,
                                       .idles = evr_recorder_idles,
                                       .skips_swap = evr_recorder_skips_swap};
