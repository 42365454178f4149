#include "replay/survival.h"

#include "platform/ticks.h"
#include "replay/catch_up.h"
#include "replay/clock.h"
#include "replay/control.h"
#include "replay/verdict.h"

#define CRASH_WAIT_MAX_NS INT64_C(10000000000)

enum {
    CRASH_WAIT_MIN_NS = 100000000, /* a thread may take that long to be scheduled at all */
    NAP_NS = 10000000,
    LOOP_POLLS = 2,
    /* A frame may read its clock a few times with no loop. */
    LOOP_CLOCK_READS = 3,
    SURE_LOOP_CLOCK_READS = 16,
    LOOP_FRAMES = 5
};

void evr_survival_await_crash(evr_replay *replay)
{
    const evr_run *run = &replay->outline->run;
    if (replay->failure != EVR_FAILURE_NONE || replay->survival.is_of_loop) {
        replay->shared->is_past_failure = true;
        evr_replay_ring(replay);
    }
    if (replay->survival.has_waited || !evr_ending_is_crash_elsewhere(run->ending))
        return;
    replay->survival.has_waited = true;
    evr_catch_up_before_crash(replay);
    const int64_t had_ns = run->duration_ns + CRASH_WAIT_MIN_NS;
    const uint64_t until_ns =
        evr_monotonic_ns() + (uint64_t)(had_ns < CRASH_WAIT_MAX_NS ? had_ns : CRASH_WAIT_MAX_NS);
    const uint64_t began_ticks = evr_control_begin_wait(replay);
    while (evr_monotonic_ns() < until_ns)
        evr_sleep_ns(NAP_NS);
    evr_control_end_wait(replay, began_ticks);
}

void evr_survival_begin(evr_replay *replay)
{
    evr_replay_stop_comparing(replay);
    replay->survival.has_begun = true;
    replay->survival.depth = replay->deliveries.count;
    EVR_SHOW(replay, handler_finished, !replay->deliveries.count);
    evr_survival_await_crash(replay);
    /* With no frames a hang is a silence, and an unchanged program cannot have gained this call. */
    if (replay->failure == EVR_FAILURE_HANG && !replay->outline->run.frames &&
        !replay->deliveries.count && replay->channel->build == EVR_BUILD_AND_ARGUMENTS_SAME)
        evr_replay_halt(replay, EVR_HALT_PAST_END);
}

void evr_survival_begin_in_loop(evr_replay *replay)
{
    EVR_SHOW(replay, is_in_loop, true);
    if (evr_gap_is_in(replay->channel->request.allowed, EVR_GAP_HANG)) {
        evr_replay_halt(replay, EVR_HALT_PAST_END);
        return;
    }
    replay->survival.is_of_loop = true;
    evr_survival_begin(replay);
}

void evr_survival_leave_loop(evr_replay *replay)
{
    if (!replay->survival.is_of_loop)
        return;
    EVR_SHOW(replay, is_in_loop, false);
    evr_replay_halt(replay, EVR_HALT_PAST_END);
}

void evr_survival_follow_record(evr_replay *replay, const evr_record *record)
{
    if (!replay->outline->run.frames && !replay->deliveries.count && evr_record_has_payload(record))
        evr_survival_leave_loop(replay);
}

static void count_action(evr_replay *replay)
{
    EVR_COUNT(replay, consumed, 1);
    if (++replay->survival.actions == EVR_FRAMES_TO_SURVIVE)
        evr_replay_halt(replay, EVR_HALT_PAST_END);
}

void evr_survival_end_call(evr_replay *replay)
{
    if (!replay->outline->run.frames && replay->deliveries.count == 1)
        evr_survival_leave_loop(replay);
    if (replay->deliveries.count > replay->survival.depth)
        return;
    EVR_SHOW(replay, handler_finished, true);
    EVR_SHOW(replay, frame_finished, replay->survival.frames > 0);
    if (replay->failure != EVR_FAILURE_HANG ||
        (replay->outline->run.frames && !replay->survival.frames))
        return;
    /* A loose replay does not follow calls, so the one that hung may be yet to come. */
    if (replay->loose && !replay->survival.frames)
        count_action(replay);
    else
        evr_replay_halt(replay, EVR_HALT_PAST_END);
}

/* A frame that the failing handler itself ends leaves the rest of that handler still to come,
 * unless it is a main loop of its own. */
void evr_survival_end_frame(evr_replay *replay)
{
    evr_survival_leave_loop(replay);
    const bool is_last = ++replay->survival.frames == EVR_FRAMES_TO_SURVIVE;
    const bool has_finished = is_last || EVR_SHOWN(replay, handler_finished);
    EVR_SHOW(replay, frame_finished, has_finished);
    replay->survival.actions = 0;
    if (is_last || (has_finished && replay->failure == EVR_FAILURE_HANG))
        evr_replay_halt(replay, EVR_HALT_PAST_END);
}

void evr_survival_count_read(evr_replay *replay)
{
    const bool has_no_frames = !replay->now.frame;
    /* The user has said that a loop which only polls is waiting, and has not hung. */
    const bool may_wait = evr_gap_is_in(replay->channel->request.allowed, EVR_GAP_HANG);
    const bool may_still_hang = replay->survival.is_of_loop ||
                                (replay->failure == EVR_FAILURE_HANG && !replay->survival.actions);
    if (!may_still_hang && (has_no_frames || may_wait))
        count_action(replay);
}

void evr_survival_meet_new_value(evr_replay *replay)
{
    if (!replay->survival.depth || replay->loose)
        EVR_SHOW(replay, handler_finished, false);
}

bool evr_survival_hung_on(const evr_replay *replay, const evr_input_queue *queue)
{
    /* With no frames, a hang is a silence, and so no loop of reads. */
    if (replay->failure != EVR_FAILURE_HANG || replay->concluded || !replay->now.frame ||
        queue->streak_frame != replay->now.frame)
        return false;
    if (queue->read_kind == EVR_READ_POLL)
        return queue->streak >= LOOP_POLLS;
    return queue->streak >= SURE_LOOP_CLOCK_READS ||
           (queue->streak >= LOOP_CLOCK_READS && evr_clock_has_passed_frames(queue, LOOP_FRAMES));
}
