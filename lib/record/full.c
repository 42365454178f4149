/* The observer that records everything, on every thread.
 *
 * The general path takes any record. The four that every event gives rise to also have a fast path,
 * which writes the same bytes. It needs the logic thread, room in the ring, names that have been
 * met, no source, and a small payload without padding. It makes no calls, and sums the checksum as
 * it goes instead of reading the entry back. */
#include "record/observers.h"

#include "bus/session_access.h"
#include "record/append.h"

/* Each lane counts by itself, so the lowest bit says which one did. */
static inline uint64_t number_event(evr_lane *lane, evr_slots *slots)
{
    const uint64_t id = ++lane->events << 1 | !evr_lane_is_main(lane);
    evr_slot_set(slots, id);
    return id;
}

static void append_waiting(evr_lane *lane, evr_record *event)
{
    event->posting.first_id = evr_slot_value(event->posting.first_slots);
    event->event_id = number_event(lane, event->posting.slots);
    evr_append(lane, event);
}

/* The bus's number tells apart the subscriptions of two buses with one name. */
static void meet_bus(evr_lane *lane, evr_name *bus)
{
    if (!evr_lane_enter_side())
        return;
    const uint64_t number = (uint16_t)evr_the_recorder.bus_count++;
    evr_lane_leave_side();
    evr_slot_set(&bus->slots,
                 number << EVR_SLOT_BUS_SHIFT | evr_catalog_name(lane, EVR_ROLE_BUS, bus));
    if (!bus->is_dispatcher)
        evr_bus_report_setup(bus, evr_full_hooks.observer);
}

/* A bus that is met for the first time reports its listeners and sources, this one among them. */
static bool is_introduced(const evr_record *record)
{
    return record->kind == EVR_RECORD_SUBSCRIBE ||
           (record->kind == EVR_RECORD_SOURCE && record->change == EVR_SOURCE_CREATED);
}

static bool is_wanted(const evr_lane *lane, const evr_record *record)
{
    switch (record->kind) {
    case EVR_RECORD_DELIVER:
    case EVR_RECORD_CALL:
    case EVR_RECORD_END:
        /* A session can start inside a handler, and the rest of those spans is left out. */
        return lane->depth != 0;
    case EVR_RECORD_CANCEL:
        return evr_slot_is_ours(record->posting.slots);
    case EVR_RECORD_BUS:
        return record->bus_change == EVR_BUS_OPENED;
    default:
        return true;
    }
}

static void append(evr_lane *lane, evr_record *record)
{
    switch (record->kind) {
    case EVR_RECORD_BUS:
    case EVR_RECORD_REGISTER:
        evr_catalog_type(lane, record->type);
        return;
    case EVR_RECORD_EVENT:
        if (record->event_kind == EVR_EVENT_IMMEDIATE)
            break;
        append_waiting(lane, record);
        return;
    case EVR_RECORD_DELIVER:
        /* An event that was queued before the session began is met here for the first time. */
        if (!evr_slot_is_ours(record->posting.slots)) {
            evr_record event = evr_event_of_delivery(record);
            append_waiting(lane, &event);
        }
        record->event_id = evr_slot_value(record->posting.slots);
        break;
    case EVR_RECORD_CANCEL:
        record->event_id = evr_slot_value(record->posting.slots);
        break;
    case EVR_RECORD_SWAP:
        record->ordinal = evr_lane_is_main(lane) ? evr_count_swap(record->names.bus) : 0;
        break;
    case EVR_RECORD_SUBSCRIBE:
    case EVR_RECORD_UNSUBSCRIBE:
        /* Each bus counts its own listeners, so its number goes above theirs. */
        record->listener.serial |= (evr_slot_value(&record->names.bus->slots) >> EVR_SLOT_BUS_SHIFT)
                                   << 40;
        break;
    default:
        break;
    }
    evr_lane_follow_spans(lane, record);
    evr_append(lane, record);
}

EVR_NOINLINE void observe_general(evr_record *record)
{
    /* Other threads' reads are live in a replay, and their frames are not the recording's. */
    if ((record->kind == EVR_RECORD_READ || record->kind == EVR_RECORD_FRAME) &&
        !evr_on_logic_thread())
        return;
    EVR_ENTER_LANE(lane);
    if (!lane || !is_wanted(lane, record))
        return;
    evr_name *bus = record->kind == EVR_RECORD_FAILURE ? NULL : record->names.bus;
    if (bus && EVR_UNLIKELY(!evr_slot_is_ours(&bus->slots))) {
        meet_bus(lane, bus);
        if (is_introduced(record))
            return;
    }
    append(lane, record);
}

enum {
    PAYLOAD_MAX = 128,
    ENTRY_MAX = PAYLOAD_MAX + 64,
    PREFETCH_WORDS = 128
};

_Static_assert(offsetof(evr_ring_waiting, event.type) == 12 &&
                   offsetof(evr_ring_event, site) == 20 &&
                   offsetof(evr_ring_waiting, event_id) == 24 && sizeof(evr_ring_waiting) == 40 &&
                   offsetof(evr_ring_call, handler) == 8 && sizeof(evr_ring_call) == 16,
               "the words that are written here are those of the ring's structs");

typedef struct entry {
    uint64_t *first, *at;
    uint64_t head, sum;
} entry;

EVR_ALWAYS_INLINE bool can_write(void)
{
    const evr_lane *lane = &evr_the_recorder.main;
    return evr_on_logic_thread() && !EVR_UNLIKELY(lane->head + ENTRY_MAX > lane->limit);
}

EVR_ALWAYS_INLINE bool can_write_in_span(void)
{
    return can_write() && !EVR_UNLIKELY(!evr_the_recorder.main.depth);
}

EVR_ALWAYS_INLINE entry begin(void)
{
    const evr_lane *lane = &evr_the_recorder.main;
    uint64_t *first = (void *)(lane->bytes + (lane->head & lane->mask));
    __builtin_prefetch(first + PREFETCH_WORDS, 1);
    return (entry){first, first + 1, lane->head, lane->head};
}

EVR_ALWAYS_INLINE void put(entry *out, uint64_t word)
{
    *out->at++ = word;
    out->sum = evr_ring_sum(out->sum, word);
}

EVR_ALWAYS_INLINE void commit(const entry *out, evr_ring_form form, uint32_t small)
{
    evr_lane *lane = &evr_the_recorder.main;
    const size_t size = (size_t)(out->at - out->first) * sizeof *out->at;
    *out->first = evr_ring_first_word(out->sum, evr_ring_describe(form, small, size));
    lane->head = out->head + size;
    atomic_store_explicit(lane->shared_head, out->head + size, memory_order_release);
}

EVR_ALWAYS_INLINE void write_event(const evr_record *event, uint64_t site, bool immediate)
{
    evr_lane *lane = &evr_the_recorder.main;
    const uint8_t *payload = event->native, *const end = payload + event->type->layout->fixed_size;
    const uint64_t bus = (uint32_t)event->names.bus->slots.recorder;
    const uint64_t bus_and_type = bus | event->type->slots.recorder << 32;
    const uint64_t ticks = evr_recorder_ticks();
    entry out = begin();
    put(&out, ticks);
    put(&out, bus_and_type);
    put(&out, site << 32);
    if (!immediate) {
        put(&out, number_event(lane, event->posting.slots));
        put(&out, 0);
    }
    for (uint64_t word; payload != end; payload += sizeof word) {
        memcpy(&word, payload, sizeof word);
        put(&out, word);
    }
    lane->depth += immediate;
    commit(&out, immediate ? EVR_RING_IMMEDIATE : EVR_RING_WAITING,
           immediate ? 0 : EVR_EVENT_QUEUED);
}

static void observe_event(evr_record *event)
{
    const evr_layout *layout = event->type->layout;
    const uint64_t site =
        can_write() ? evr_map_get(&evr_the_recorder.site_ids, (uintptr_t)event->names.site) : 0;
    const bool is_fast =
        site && !event->names.source && layout->is_plain && layout->fixed_size <= PAYLOAD_MAX &&
        layout->fixed_size % sizeof(uint64_t) == 0 && evr_slot_is_ours(&event->names.bus->slots) &&
        evr_slot_is_ours(&event->type->slots);
    if (!EVR_UNLIKELY(!is_fast) && event->event_kind == EVR_EVENT_IMMEDIATE)
        write_event(event, site, true);
    else if (!EVR_UNLIKELY(!is_fast) && event->event_kind == EVR_EVENT_QUEUED)
        write_event(event, site, false);
    else
        observe_general(event);
}

static void observe_deliver(evr_record *delivery)
{
    if (!can_write_in_span() || !evr_slot_is_ours(delivery->posting.slots)) {
        observe_general(delivery);
        return;
    }
    evr_the_recorder.main.depth++;
    const uint64_t id = evr_slot_value(delivery->posting.slots);
    entry out = begin();
    put(&out, id);
    commit(&out, EVR_RING_DELIVER, 0);
}

static void observe_call(evr_record *call)
{
    if (!can_write_in_span() || EVR_UNLIKELY(call->names.source) ||
        !evr_slot_is_ours(&call->names.name->slots)) {
        observe_general(call);
        return;
    }
    const uint64_t handler = (uint32_t)call->names.name->slots.recorder;
    const uint64_t handler_and_phase = handler | (uint64_t)call->phase << 32;
    const evr_call_outcome previous = call->outcome;
    const uint64_t ticks = previous == EVR_CALL_NONE ? 0 : evr_recorder_ticks();
    entry out = begin();
    put(&out, ticks);
    put(&out, handler_and_phase);
    commit(&out, EVR_RING_CALL, previous);
}

static void observe_delivery_end(evr_record *end)
{
    if (!can_write_in_span()) {
        observe_general(end);
        return;
    }
    evr_the_recorder.main.depth--;
    const evr_call_outcome last = end->outcome;
    const uint64_t ticks = evr_recorder_ticks();
    entry out = begin();
    put(&out, ticks);
    commit(&out, EVR_RING_DELIVERY_END, last);
}

const evr_hook_table evr_full_hooks = {.observer = observe_general,
                                       .event = observe_event,
                                       .deliver = observe_deliver,
                                       .call = observe_call,
                                       .delivery_end = observe_delivery_end,
                                       .evaluates_read = evr_recorder_evaluates_read,
                                       .idles = evr_recorder_idles};
