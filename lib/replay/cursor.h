/* Moving through the replay stream, with a bounded part of it in memory.
 *
 * `replay->expected` is the next record that the program must make. Its kind is EVR_RECORD_NONE
 * while that has not been loaded, and EVR_RECORD_LAST at the end. Loading a chunk also puts its
 * inputs and reads in their queues. */
#ifndef EVR_REPLAY_CURSOR_H
#define EVR_REPLAY_CURSOR_H

#include "replay/replay_internal.h"

/* Finds the expected record, if it is not known. Unless `needed`, it stays unknown rather than have
 * more inputs and reads pile up in front of it. */
void evr_cursor_settle(evr_replay *replay, bool needed);

/* Moves past the expected record, which is known and is not the end. */
void evr_cursor_advance(evr_replay *replay);

/* For a program that is no longer compared: moves past the end of the frame that it has ended. */
void evr_cursor_skip_frame(evr_replay *replay);

/* Loads until the queue has a record, or all of the frames below `frames` are in, or memory's bound
 * is reached. */
void evr_cursor_look_ahead(evr_replay *replay, const evr_input_queue *queue, uint64_t frames);

/* For a side stream, which may be far ahead of the logic: loads until the queue has a record or the
 * expected one is known, and waits for room if it must. */
void evr_cursor_await_read(evr_replay *replay, const evr_input_queue *queue);

/* For a side stream: whether it is still the same thread's in that frame, as far as is loaded. */
bool evr_cursor_thread_lasts_until(const evr_replay *replay, uint64_t frame);

/* For a thread whose name the recording lacks, which need not be looked for. */
void evr_cursor_have_nothing(evr_replay *replay);

/* Brings the channel's `reach` up to date. */
void evr_cursor_show_reach(evr_replay *replay);

static inline bool evr_cursor_is_at_end(const evr_replay *replay)
{
    return replay->expected.kind == EVR_RECORD_LAST;
}

/* Whether the program has done all that was recorded, and the recorded run did not choose to end
 * there. Only the program's next call can then bring the verdict. */
bool evr_cursor_is_at_open_end(const evr_replay *replay);

/* Whether the frame so far has the digests of the expected FRAME, or of the end. */
bool evr_cursor_digests_match(const evr_replay *replay);

/* The same for a FRAME further on. */
bool evr_cursor_digests_match_frame(const evr_replay *replay, const evr_record *frame);

/* What is expected after the checks that come next, of which it passes at most `count`. */
evr_record evr_cursor_peek_past_checks(evr_replay *replay, size_t count);

/* Events and calls count as compared only once a digest has vouched for them. */
void evr_cursor_count_digested(evr_replay *replay);

/* Where swaps may have come or gone, the results of reads stay for the rest of their frame. */
static inline bool evr_cursor_is_lenient(const evr_replay *replay)
{
    return replay->loose || !replay->compares;
}

/* Results from before this are of no more use. */
static inline evr_moment evr_cursor_oldest_usable(const evr_replay *replay)
{
    return evr_cursor_is_lenient(replay) ? (evr_moment){replay->now.frame, 0} : replay->now;
}

static inline void evr_cursor_sweep(evr_replay *replay)
{
    evr_queues_sweep(&replay->queues, evr_cursor_oldest_usable(replay));
    EVR_SHOW(replay, unused_polls, replay->queues.held_polls);
}

#endif
