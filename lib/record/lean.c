/* The observer that stores only what came from outside, and digests the rest of the logic thread.
 */
#include "record/observers.h"

#include "base/compiler.h"
#include "record/bookkeeping.h"
#include "record/digest.h"

/* The recording lists each name that goes into a digest. */
static inline uint64_t bus_hash(evr_seen_bus *bus)
{
    evr_catalog_bus(&evr_the_recorder.main, bus);
    return bus->name_hash;
}

static inline uint64_t type_hash(evr_seen_type *type)
{
    evr_catalog_event_type(&evr_the_recorder.main, type);
    return type->name_hash;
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

EVR_ALWAYS_INLINE void digest_published(const evr_seen_event *event, uint64_t bus, uint64_t type,
                                        uint64_t source)
{
    evr_recorder *recorder = &evr_the_recorder;
    recorder->main.depth += event->kind == EVR_EVENT_IMMEDIATE;
    const uint64_t mark =
        evr_digest_published(&recorder->open_frame->digests, event, bus, type, source);
    if (event->note)
        event->note->recorder = recorder->note_tag | mark;
}

/* The `any` forms are apart so that the usual case saves no registers for their calls. */
EVR_NOINLINE void any_published(const evr_seen_event *event)
{
    if (event->kind == EVR_EVENT_INPUT)
        record_input(event);
    else
        digest_published(event, bus_hash(event->bus), type_hash(event->type),
                         evr_source_hash(event->source));
}

static void published(const evr_seen_event *event)
{
    if (EVR_UNLIKELY(!evr_on_logic_thread()))
        return;
    evr_the_recorder.open_frame->events++;
    if (EVR_UNLIKELY(event->kind == EVR_EVENT_INPUT) || EVR_UNLIKELY(event->source) ||
        EVR_UNLIKELY(!evr_note_is_ours(&event->bus->note)) ||
        EVR_UNLIKELY(!evr_note_is_ours(&event->type->note)))
        any_published(event);
    else
        digest_published(event, event->bus->name_hash, event->type->name_hash, 0);
}

static inline bool is_outside_digests(void)
{
    return EVR_UNLIKELY(!evr_on_logic_thread()) || EVR_UNLIKELY(!evr_the_recorder.main.depth);
}

EVR_NOINLINE void any_delivering(const evr_seen_event *event)
{
    end_written_swap();
    evr_digest_delivering(&evr_the_recorder.open_frame->digests, type_hash(event->type),
                          evr_note_is_ours(event->note) ? evr_note_ticket(event->note)
                                                        : evr_digest_mark(event));
}

static void delivering(const evr_seen_event *event)
{
    evr_recorder *recorder = &evr_the_recorder;
    if (is_outside_digests())
        return;
    recorder->main.depth++;
    if (EVR_UNLIKELY(recorder->lean_swap.is_written) ||
        EVR_UNLIKELY(!evr_note_is_ours(event->note)) ||
        EVR_UNLIKELY(!evr_note_is_ours(&event->type->note)))
        any_delivering(event);
    else
        evr_digest_delivering(&recorder->open_frame->digests, event->type->name_hash,
                              evr_note_ticket(event->note));
}

EVR_NOINLINE void any_calling(evr_seen_listener *listener, evr_seen_source *node,
                              evr_call_phase phase, evr_call_outcome previous)
{
    evr_catalog_handler(&evr_the_recorder.main, listener);
    evr_digest_calling(&evr_the_recorder.open_frame->digests, listener->name_hash,
                       evr_source_hash(node), phase, previous);
}

static void calling(evr_seen_listener *listener, evr_seen_source *node, evr_call_phase phase,
                    evr_call_outcome previous)
{
    if (is_outside_digests())
        return;
    if (EVR_UNLIKELY(node) || EVR_UNLIKELY(!evr_note_is_ours(&listener->note)))
        any_calling(listener, node, phase, previous);
    else
        evr_digest_calling(&evr_the_recorder.open_frame->digests, listener->name_hash, 0, phase,
                           previous);
}

static void delivered(evr_call_outcome last)
{
    evr_recorder *recorder = &evr_the_recorder;
    if (is_outside_digests())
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
    if (is_outside_digests())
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
