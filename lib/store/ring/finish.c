/* Closes a drained recording with what the ring's header says of how the run ended. */
#include "store/ring/drain.h"

#include "store/resume.h"

#include <signal.h>

enum {
    STALL_MIN_NS = 250000000,
    STALL_FACTOR = 10
};

static evr_ending ending_in(const evr_ring_header *header)
{
    const uint32_t kind = header->end_kind;
    evr_ending ending = {.flags = header->flags & EVR_RUN_FLAGS, .posts_left = header->posts_left};
    if (kind == EVR_END_EXIT || kind == EVR_END_STOP || kind == EVR_END_SIGNAL) {
        ending.kind = (evr_end_kind)kind;
        ending.code = header->end_code;
    }
    if (header->in_read)
        ending.flags |= EVR_ENDED_IN_READ;
    return ending;
}

/* When the last frame began, or with no frames the last silence. */
static int64_t last_progress_ns(const evr_ring *ring, evr_builder *builder)
{
    const evr_last_frame frame = evr_builder_last_frame(builder);
    return frame.number ? frame.time_ns
                        : evr_ring_time_ns(&ring->settings, ring->header->silent_since_ticks);
}

static bool had_stalled(const evr_ring *ring, evr_builder *builder, int64_t end_ns)
{
    const evr_ring_settings *settings = &ring->settings;
    const evr_last_frame frame = evr_builder_last_frame(builder);
    const int64_t lasted_ns = end_ns - last_progress_ns(ring, builder);
    if (lasted_ns < STALL_MIN_NS)
        return false;
    const uint64_t silence_ticks = settings->start_ticks + ring->header->longest_silence_ticks;
    return lasted_ns / STALL_FACTOR >= (frame.number ? evr_builder_longest_frame_ns(builder)
                                                     : evr_ring_time_ns(settings, silence_ticks));
}

int64_t evr_ring_time_to_stall_ns(const evr_ring *ring, evr_builder *builder)
{
    const int64_t usual_ns = STALL_FACTOR * evr_builder_longest_frame_ns(builder);
    const int64_t lasted_ns = evr_ring_time_ns(&ring->settings, ring->header->alive_ticks) -
                              evr_builder_last_frame(builder).time_ns;
    return (usual_ns > STALL_MIN_NS ? usual_ns : STALL_MIN_NS) - lasted_ns;
}

/* A stop that comes in one more turn of a stalled loop did not find the program waiting. */
static bool was_stopped_in_loop(const evr_ring *ring, evr_builder *builder, evr_ending ending)
{
    const uint64_t turn_ticks = ring->header->turn_ticks;
    if (!(ending.flags & EVR_ENDED_IN_READ) || !turn_ticks)
        return false;
    ending.flags &= ~(uint32_t)EVR_ENDED_IN_READ;
    return evr_ending_is_from_outside(ending) && evr_builder_last_frame(builder).number &&
           had_stalled(ring, builder, evr_ring_time_ns(&ring->settings, turn_ticks));
}

/* An event loop may sleep for any time. One that went on making records for most of it did not. */
static bool was_asleep(const evr_ring *ring, int64_t end_ns)
{
    const uint64_t idle_ticks = ring->header->idle_ticks;
    const int64_t idle_ns = evr_ring_time_ns(&ring->settings, idle_ticks);
    const int64_t silent_ns = evr_ring_time_ns(&ring->settings, ring->header->silent_since_ticks);
    return idle_ticks &&
           (silent_ns - idle_ns < STALL_MIN_NS || silent_ns - idle_ns < end_ns - silent_ns);
}

static void add_last_frame(const evr_ring *ring, const evr_sink *sink, evr_ending *ending)
{
    evr_builder *builder = sink->builder;
    const evr_ring_header *header = ring->header;
    const bool ended_in_order = ending->kind == EVR_END_EXIT || ending->kind == EVR_END_STOP;
    /* The digests are in the ring already if the program died just as the frame ended. Format 1
     * wrote their words in no set order, so a signal could leave them torn. */
    if (header->is_lean && !sink->lacks_last_digests &&
        !evr_builder_last_frame(builder).has_digests &&
        (ended_in_order || ring->settings.format >= 2))
        evr_builder_digests(builder, header->open_frame.digests, header->open_frame.events);

    const uint64_t end_ticks = header->end_ticks ? header->end_ticks : header->alive_ticks;
    const int64_t end_ns = evr_ring_time_ns(&ring->settings, end_ticks);
    evr_sink_add(sink, &(evr_record){.kind = EVR_RECORD_LAST, .time_ns = end_ns});
    if ((!ended_in_order || evr_ending_is_from_outside(*ending)) &&
        had_stalled(ring, builder, end_ns) && !was_asleep(ring, end_ns))
        ending->flags |= EVR_ENDED_STALLED;
    if (was_stopped_in_loop(ring, builder, *ending))
        ending->flags &= ~(uint32_t)EVR_ENDED_IN_READ;
}

/* Says what each thread that was still in its stream had done since its last mark. */
static void add_open_turns(const evr_ring *ring, const evr_sink *sink,
                           const evr_ring_position *position)
{
    for (size_t i = 0; i < EVR_RING_THREADS; i++) {
        const evr_ring_thread *thread = &ring->header->threads[i];
        const uint32_t number = thread->number, latest = thread->latest % 2;
        const evr_ring_turn *turn =
            &thread->turns[evr_ring_has_passed(position, thread->turns[latest].since) ? latest
                                                                                      : !latest];
        if (!number || !turn->since || !evr_ring_has_passed(position, turn->since))
            continue;
        const evr_open_frame frame = turn->frame;
        evr_sink_add(sink, &(evr_record){.kind = EVR_RECORD_THREAD,
                                         .edge = EVR_EDGE_CUT,
                                         .thread = number,
                                         .time_ns = evr_builder_duration_ns(sink->builder),
                                         .number = turn->idle_swaps,
                                         .data = {(const uint8_t *)&frame,
                                                  ring->header->is_lean ? sizeof frame : 0}});
    }
}

static bool is_stack_recent(const evr_ring *ring, evr_builder *builder)
{
    return evr_ring_time_ns(&ring->settings, ring->header->stack.ticks) >=
           last_progress_ns(ring, builder);
}

/* With no parent to see it, this is all that tells of the signal. Once the program's handler has
 * returned, abort ends it unseen. */
static void add_fatal_signal(const evr_ring *ring, evr_builder *builder, evr_ending *ending)
{
    const evr_taken_stack *taken = &ring->header->stack;
    const bool is_fatal =
        taken->is_fatal || (taken->signal == SIGABRT && is_stack_recent(ring, builder));
    if (ending->kind != EVR_END_DEATH || !is_fatal || taken->signal < 1 || taken->signal >= NSIG)
        return;
    ending->kind = EVR_END_SIGNAL;
    ending->code = taken->signal;
    if (evr_ending_is_crash(*ending))
        ending->flags |=
            taken->is_on_logic_thread ? EVR_ENDED_ON_LOGIC_THREAD : EVR_ENDED_ON_OTHER_THREAD;
}

/* The program may have gone on after the signal at which it was taken. */
static bool is_stack_of_ending(const evr_ring *ring, evr_builder *builder, evr_ending ending)
{
    const evr_taken_stack *taken = &ring->header->stack;
    if (ending.kind == EVR_END_SIGNAL && evr_ending_is_crash(ending))
        return taken->signal == ending.code;
    const bool has_hung = evr_ending_is_hang(ending) ||
                          (ending.kind == EVR_END_DEATH && ending.flags & EVR_ENDED_STALLED);
    return has_hung && is_stack_recent(ring, builder);
}

bool evr_ring_finish(const evr_ring *ring, evr_sink *sink, const evr_ring_position *position,
                     evr_ending seen, evr_truncation truncation, evr_error *error)
{
    evr_ending ending = evr_ending_merge(ending_in(ring->header), seen);
    const bool has_stack = evr_taken_stack_is_whole(&ring->header->stack);
    const uint32_t own = ring->header->truncation;
    if (own && !truncation)
        truncation =
            own < EVR_TRUNCATED_RING_DAMAGED ? (evr_truncation)own : EVR_TRUNCATED_RING_DAMAGED;
    const bool is_unpacked = evr_sink_unpack(sink, position);
    if (has_stack)
        add_fatal_signal(ring, sink->builder, &ending);
    if (is_unpacked && !truncation) {
        add_last_frame(ring, sink, &ending);
        add_open_turns(ring, sink, position);
    }
    if (has_stack && is_stack_of_ending(ring, sink->builder, ending))
        evr_builder_set_stack(sink->builder, ring->header->stack.text);
    return evr_sink_finish(sink, ending, truncation, error);
}
