/* The full trace's usual case: the logic thread, room in the ring, names that have been met, no
 * source, and a small payload without padding. It makes no calls and never reads a record back. */
#include "record/observers.h"

#include "base/compiler.h"

enum {
    PAYLOAD_MAX = 128,
    RECORD_MAX = PAYLOAD_MAX + 64,
    PREFETCH_WORDS = 128
};

_Static_assert(offsetof(evr_ring_waiting, event.type) == 12 &&
                   offsetof(evr_ring_event, site) == 20 &&
                   offsetof(evr_ring_waiting, ticket) == 24 && sizeof(evr_ring_waiting) == 40 &&
                   offsetof(evr_ring_call, handler) == 8 && sizeof(evr_ring_call) == 16,
               "the words that are written here are those of the ring's structs");

typedef struct pen {
    uint64_t *first, *at;
    uint64_t head, sum;
} pen;

EVR_ALWAYS_INLINE bool can_write(void)
{
    const evr_lane *lane = &evr_the_recorder.main;
    return evr_on_logic_thread() && !EVR_UNLIKELY(lane->head + RECORD_MAX > lane->limit);
}

EVR_ALWAYS_INLINE bool can_write_inside(void)
{
    return can_write() && !EVR_UNLIKELY(!evr_the_recorder.main.depth);
}

EVR_ALWAYS_INLINE pen begin(void)
{
    const evr_lane *lane = &evr_the_recorder.main;
    uint64_t *first = (void *)(lane->bytes + (lane->head & lane->mask));
    __builtin_prefetch(first + PREFETCH_WORDS, 1);
    return (pen){first, first + 1, lane->head, lane->head};
}

EVR_ALWAYS_INLINE void put(pen *record, uint64_t word)
{
    *record->at++ = word;
    record->sum = evr_ring_sum(record->sum, word);
}

EVR_ALWAYS_INLINE void commit(const pen *record, evr_ring_kind kind, uint32_t small)
{
    evr_lane *lane = &evr_the_recorder.main;
    const size_t size = (size_t)(record->at - record->first) * sizeof *record->at;
    *record->first = evr_ring_first_word(record->sum, evr_ring_describe(kind, small, size));
    lane->head = record->head + size;
    atomic_store_explicit(lane->shared_head, record->head + size, memory_order_release);
}

EVR_ALWAYS_INLINE bool is_usual(const evr_seen_event *event)
{
    const evr_layout *layout = event->type->layout;
    return (event->kind == EVR_EVENT_IMMEDIATE || event->kind == EVR_EVENT_QUEUED) &&
           !event->source && layout->is_plain && layout->fixed_size <= PAYLOAD_MAX &&
           layout->fixed_size % sizeof(uint64_t) == 0 && evr_note_is_ours(&event->bus->note) &&
           evr_note_is_ours(&event->type->note);
}

EVR_ALWAYS_INLINE void write_event(const evr_seen_event *event, uint64_t site, bool immediate)
{
    evr_lane *lane = &evr_the_recorder.main;
    const uint8_t *payload = event->payload, *const end = payload + event->type->layout->fixed_size;
    const uint64_t bus_and_type = (uint32_t)event->bus->note.recorder | event->type->note.recorder
                                                                            << 32;
    const uint64_t ticks = evr_recorder_ticks();
    pen record = begin();
    put(&record, ticks);
    put(&record, bus_and_type);
    put(&record, site << 32);
    if (!immediate) {
        put(&record, evr_record_ticket(lane, event->note));
        put(&record, 0);
    }
    for (uint64_t word; payload != end; payload += sizeof word) {
        memcpy(&word, payload, sizeof word);
        put(&record, word);
    }
    lane->depth += immediate;
    commit(&record, immediate ? EVR_RING_IMMEDIATE : EVR_RING_WAITING,
           immediate ? 0 : EVR_EVENT_QUEUED);
}

void evr_record_published(const evr_seen_event *event)
{
    const uint64_t site =
        can_write() ? evr_map_get(&evr_the_recorder.site_ids, (uintptr_t)event->site) : 0;
    if (EVR_UNLIKELY(!site) || EVR_UNLIKELY(!is_usual(event)))
        evr_record_any_published(event);
    else if (event->kind == EVR_EVENT_IMMEDIATE)
        write_event(event, site, true);
    else
        write_event(event, site, false);
}

void evr_record_delivering(const evr_seen_event *event)
{
    if (!can_write_inside() || EVR_UNLIKELY(!evr_note_is_ours(event->note))) {
        evr_record_any_delivering(event);
        return;
    }
    evr_the_recorder.main.depth++;
    const uint64_t ticket = evr_note_ticket(event->note);
    pen record = begin();
    put(&record, ticket);
    commit(&record, EVR_RING_DELIVER, 0);
}

void evr_record_calling(evr_seen_listener *listener, evr_seen_source *node, evr_call_phase phase,
                        evr_call_outcome previous)
{
    if (!can_write_inside() || EVR_UNLIKELY(node) ||
        EVR_UNLIKELY(!evr_note_is_ours(&listener->note))) {
        evr_record_any_calling(listener, node, phase, previous);
        return;
    }
    const uint64_t handler_and_phase = (uint32_t)listener->note.recorder | (uint64_t)phase << 32;
    const uint64_t ticks = previous == EVR_CALL_NONE ? 0 : evr_recorder_ticks();
    pen record = begin();
    put(&record, ticks);
    put(&record, handler_and_phase);
    commit(&record, EVR_RING_CALL, previous);
}

void evr_record_delivered(evr_call_outcome last)
{
    if (!can_write_inside()) {
        evr_record_any_delivered(last);
        return;
    }
    evr_the_recorder.main.depth--;
    const uint64_t ticks = evr_recorder_ticks();
    pen record = begin();
    put(&record, ticks);
    commit(&record, EVR_RING_DONE, last);
}
