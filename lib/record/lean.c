/* The observer that stores only what came from outside, and digests the rest of the logic thread.
 */
#include "record/observers.h"

#include "record/bookkeeping.h"
#include "record/digest.h"

#include <errno.h>

static uint64_t learn_hash(size_t index, const char *name)
{
    const uint64_t hash = evr_hash_text(name);
    const int saved_errno = errno;
    if (EVR_ARRAY_RESERVE(&evr_the_recorder.name_hashes, index + 1))
        evr_the_recorder.name_hashes.items[index] = hash;
    errno = saved_errno;
    return hash;
}

/* Names and types are numbered apart, so they take turns in the one array. */
static inline uint64_t hash_at(size_t index, const char *name)
{
    const evr_recorder *recorder = &evr_the_recorder;
    if (index < recorder->name_hashes.capacity && recorder->name_hashes.items[index])
        return recorder->name_hashes.items[index];
    return learn_hash(index, name);
}

static inline uint64_t bus_hash(evr_seen_bus *bus)
{
    return hash_at((size_t)evr_catalog_bus(&evr_the_recorder.main, bus) * 2, bus->name);
}

static inline uint64_t type_hash(evr_seen_type *type)
{
    return hash_at((size_t)evr_catalog_event_type(&evr_the_recorder.main, type) * 2 + 1,
                   type->layout->name);
}

/* Sources come and go without limit, so they get no id unless an input needs one. */
static inline uint64_t source_hash(const evr_seen_source *source)
{
    return source ? evr_hash_text(source->name) : 0;
}

/* A swap is written only when it turns out to take an input. */
static void record_input(const evr_seen_event *event)
{
    evr_lane *lane = &evr_the_recorder.main;
    evr_lean_swap *swap = &evr_the_recorder.lean_swap;
    if (!swap->is_written) {
        evr_ring_step step = {.number = swap->ordinal, .bus = evr_catalog_bus(lane, event->bus)};
        step.site = evr_catalog_site(lane, swap->site);
        step.ticks = evr_recorder_ticks();
        EVR_LANE_WRITE(lane, EVR_RING_SWAP, 0, step);
        swap->is_written = true;
    }
    evr_record_waiting(lane, event, 0);
}

static inline void end_written_swap(void)
{
    if (!evr_the_recorder.lean_swap.is_written)
        return;
    evr_the_recorder.lean_swap.is_written = false;
    const evr_ring_step step = {0};
    EVR_LANE_WRITE(&evr_the_recorder.main, EVR_RING_SWAP_END, 0, step);
}

static void published(const evr_seen_event *event)
{
    evr_recorder *recorder = &evr_the_recorder;
    if (!evr_on_logic_thread())
        return;
    recorder->open_frame->events++;
    recorder->main.depth += event->kind == EVR_EVENT_IMMEDIATE;
    if (event->kind == EVR_EVENT_INPUT) {
        record_input(event);
        return;
    }
    const uint64_t mark =
        evr_digest_published(&recorder->open_frame->digests, event, bus_hash(event->bus),
                             type_hash(event->type), source_hash(event->source));
    if (event->note)
        event->note->recorder = recorder->note_tag | mark;
}

static void delivering(const evr_seen_event *event)
{
    evr_recorder *recorder = &evr_the_recorder;
    if (!evr_on_logic_thread() || !recorder->main.depth)
        return;
    end_written_swap();
    recorder->main.depth++;
    evr_digest_delivering(&recorder->open_frame->digests, type_hash(event->type),
                          evr_note_is_ours(event->note) ? evr_note_ticket(event->note)
                                                        : evr_digest_mark(event));
}

static void calling(evr_seen_listener *listener, evr_seen_source *node, evr_call_phase phase,
                    evr_call_outcome previous)
{
    evr_recorder *recorder = &evr_the_recorder;
    if (!evr_on_logic_thread() || !recorder->main.depth)
        return;
    const size_t index = (size_t)evr_catalog_handler(&recorder->main, listener) * 2;
    evr_digest_calling(&recorder->open_frame->digests, hash_at(index, listener->name),
                       source_hash(node), phase, previous);
}

static void delivered(evr_call_outcome last)
{
    evr_recorder *recorder = &evr_the_recorder;
    if (!evr_on_logic_thread() || !recorder->main.depth)
        return;
    recorder->main.depth--;
    evr_digest_delivered(&recorder->open_frame->digests, last);
}

static void swap_began(evr_seen_bus *bus, const char *site)
{
    evr_recorder *recorder = &evr_the_recorder;
    if (!evr_on_logic_thread())
        return;
    end_written_swap();
    recorder->main.depth++;
    recorder->lean_swap.site = site;
    recorder->lean_swap.ordinal = evr_record_count_swap(evr_catalog_bus(&recorder->main, bus));
    evr_digest_swap_began(&recorder->open_frame->digests, bus_hash(bus));
}

static void swap_ended(evr_seen_bus *bus, uint64_t left)
{
    (void)bus, (void)left;
    evr_recorder *recorder = &evr_the_recorder;
    if (!evr_on_logic_thread() || !recorder->main.depth)
        return;
    end_written_swap();
    recorder->main.depth--;
    evr_digest_swap_ended(&recorder->open_frame->digests);
}

static void write_digests(void)
{
    evr_recorder *recorder = &evr_the_recorder;
    const evr_ring_digests fields = *recorder->open_frame;
    EVR_LANE_WRITE(&recorder->main, EVR_RING_DIGESTS, 0, fields);
    *recorder->open_frame = (evr_ring_digests){0};
}

static void frame_ended(bool by_dispatch)
{
    if (evr_on_logic_thread())
        write_digests();
    evr_record_frame_end(by_dispatch);
}

const evr_observer evr_lean_observer = {
    EVR_IGNORED_BOOKKEEPING,
    .published = published,
    .delivering = delivering,
    .calling = calling,
    .delivered = delivered,
    .swap_began = swap_began,
    .swap_ended = swap_ended,
    .frame_ended = frame_ended,
    .drops_input = evr_record_drops_no_input,
    .supplies_inputs = evr_record_supplies_no_inputs,
    .serves = evr_record_serves_nothing,
    .read = evr_record_read,
    .checked = evr_record_check,
};
