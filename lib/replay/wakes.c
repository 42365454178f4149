/* A descriptor is readable when this frame's next recorded wake is its own, and at no other time,
 * so a loop that only looks at it dispatches in the same frames as it did. Where the recording
 * cannot say, every descriptor is readable: the program must come to its next dispatch to be
 * judged.
 *
 * A wake only steers the program's loop. The swap that follows is what is compared. */
#include "replay/wakes.h"

#include "base/hash.h"
#include "bus/session_access.h"
#include "replay/cursor.h"
#include "replay/inputs.h"

enum {
    /* With no wakes to go by, a loop that dispatches while there is work must still end its frames.
     */
    UNRECORDED_SWAPS_MAX = 16
};

static evr_input_queue *queue_of_wakes(evr_replay *replay)
{
    evr_name name = evr_name_of(EVR_WAKE_READ);
    return evr_queue_of_read(&replay->queues,
                             &(evr_record){.read_kind = EVR_READ_POLL, .names.name = &name});
}

/* The next wake of this frame, or 0. */
static uint64_t due_wake(evr_replay *replay, evr_input_queue *queue)
{
    evr_queue_drop_before(&replay->queues, queue, (evr_moment){replay->now.frame, 0});
    evr_cursor_look_ahead(replay, queue, replay->now.frame + 1);
    const evr_record *first = evr_queue_first(queue);
    return first && first->frame == replay->now.frame ? evr_queue_peek(queue).bits : 0;
}

/* A scenario has none, and nor has a recording from before the program took a descriptor. */
static bool has_wakes(evr_replay *replay, const evr_input_queue *queue)
{
    if (replay->compares)
        return evr_map_get(&replay->comparator.selection->reads, evr_hash_text(EVR_WAKE_READ));
    if (!queue->last.number)
        evr_cursor_look_ahead(replay, queue, UINT64_MAX);
    return queue->last.number || evr_queue_first(queue);
}

/* For a program that is no longer compared, and so may need swaps that were not recorded. */
static uint64_t wake_in_free_run(evr_replay *replay, const evr_input_queue *queue)
{
    const evr_channel *channel = replay->channel;
    const uint64_t frame = replay->now.frame, frames = replay->outline->run.frames;
    /* A shrunk recording has lost wakes along with its frames, and after a verdict none matter. */
    const bool keeps_to_wakes = (channel->request.keeps_pace || channel->has_gone_on) &&
                                !replay->concluded && has_wakes(replay, queue);
    if (replay->now.segment >= UNRECORDED_SWAPS_MAX && evr_this_thread.calls_frame)
        return 0;
    if (evr_inputs_are_due(replay) || frame > frames)
        return EVR_WAKE_ANY;
    if (frame == frames) {
        const bool ends = replay->failure == EVR_FAILURE_NONE && evr_replay_end_is_marked(replay);
        return keeps_to_wakes && ends ? EVR_WAKE_IF_PENDING : EVR_WAKE_ANY;
    }
    const bool needs_swap = keeps_to_wakes ? replay->expected.kind == EVR_RECORD_FRAME &&
                                                 replay->expected.totals.by_dispatch &&
                                                 evr_thread_frames_need_wakes()
                                           : !replay->now.segment || !evr_this_thread.calls_frame;
    return needs_swap ? EVR_WAKE_ANY : 0;
}

uint64_t evr_wakes_next(evr_replay *replay)
{
    evr_input_queue *queue = queue_of_wakes(replay);
    const uint64_t due = queue ? due_wake(replay, queue) : EVR_WAKE_ANY;
    if (due)
        return due;
    if (!replay->compares)
        return wake_in_free_run(replay, queue);
    return evr_cursor_is_at_open_end(replay) || !has_wakes(replay, queue) ? EVR_WAKE_ANY : 0;
}

void evr_wakes_take(evr_replay *replay, uint64_t number)
{
    evr_input_queue *queue = queue_of_wakes(replay);
    if (!queue || due_wake(replay, queue) != number)
        return;
    evr_queue_take_result(&replay->queues, queue);
    evr_cursor_settle(replay, false);
}
