#include "replay/side_end.h"

#include "platform/process.h"
#include "replay/cursor.h"
#include "replay/waits.h"

enum {
    THREAD_START_NS = 1000000000, /* on a busy machine */
    LAST_FRAMES = 64
};

bool evr_side_runs_free(evr_replay *replay)
{
    evr_replay_heed_others(replay);
    replay->as_side.runs_free |= replay->concluded && !replay->alignment;
    return replay->as_side.runs_free;
}

static bool ended_alone(const evr_run *run)
{
    return (run->ending.kind == EVR_END_EXIT || run->ending.kind == EVR_END_STOP) &&
           !(run->ending.flags & EVR_ENDED_WITH_THREADS);
}

bool evr_job_may_be_late(const evr_replay *replay)
{
    const evr_run *run = &replay->outline->run;
    return !ended_alone(run) && evr_logic_frame(replay) + 1 >= run->frames;
}

bool evr_thread_has_outrun_logic(const evr_replay *replay, uint64_t job_frame)
{
    const evr_run *run = &replay->outline->run;
    return !ended_alone(run) && job_frame > evr_logic_frame(replay) &&
           job_frame + LAST_FRAMES >= run->frames;
}

bool evr_jobs_ran_near_end(const evr_replay *replay)
{
    const uint64_t frames = replay->shared->feed.job_frames;
    return frames && frames >= replay->outline->run.frames;
}

bool evr_thread_may_be_late(const evr_replay *replay)
{
    const evr_run *run = &replay->outline->run;
    return evr_job_may_be_late(replay) ||
           (!ended_alone(run) && !run->setup.untimed && run->duration_ns < THREAD_START_NS);
}

typedef enum holdup {
    HOLDS_UP_NOTHING,
    MAY_HOLD_UP_LATER, /* the logic waits for something recorded, and what comes next will tell */
    MAY_HOLD_UP,       /* the logic, or some thread that it waits for, may also be just slow */
    HOLDS_UP
} holdup;

/* For a stream that has been kept waiting in vain. A mutex says nothing: the recorded run may have
 * ended just as this thread took it. */
static holdup judge_holdup(const evr_replay *replay)
{
    const evr_progress *logic = &replay->channel->progress;
    const evr_replay *outer = replay->as_side.outer;
    if (outer && outer->compares && outer->expected.kind != EVR_RECORD_NONE &&
        !evr_cursor_is_at_end(outer))
        return HOLDS_UP;
    const evr_ending ending = replay->outline->run.ending;
    const bool has_exited = evr_ending_is_own_exit(ending);
    if (logic->reach == EVR_REACH_END && !has_exited)
        return HOLDS_UP_NOTHING;
    if (replay->shared->logic_thread == evr_own_thread_id())
        return HOLDS_UP;
    if (evr_holds_wanted_mutex())
        return HOLDS_UP_NOTHING;
    if (logic->waiting)
        return logic->reach == EVR_REACH_END ? HOLDS_UP_NOTHING : MAY_HOLD_UP_LATER;
    return MAY_HOLD_UP;
}

/* Keeps the stream waiting. If it is a suspect, returns whether the program could not go on. */
static bool hold_back(evr_replay *replay, bool is_suspect)
{
    const bool may_pass = is_suspect && !evr_gap_is_listed(&replay->channel->gaps, EVR_GAP_POSTS);
    evr_wait_state wait = may_pass ? evr_wait_reluctantly(replay, EVR_PATIENCE_TURN)
                                   : evr_wait_softly(replay, EVR_PATIENCE_TURN);
    holdup found = HOLDS_UP_NOTHING;
    for (bool goes_on = true; goes_on;) {
        goes_on = !replay->shared->is_past_failure && evr_wait_sleep(&wait);
        const bool is_judged = is_suspect && (goes_on ? wait.is_overdue : wait.has_given_up);
        found = is_judged ? judge_holdup(replay) : HOLDS_UP_NOTHING;
        if (is_judged && (found == HOLDS_UP || found == HOLDS_UP_NOTHING))
            break;
    }
    evr_wait_end(&wait);
    return found == HOLDS_UP || found == MAY_HOLD_UP;
}

static void list_gap(const evr_replay *replay, evr_gap_kind kind, const char *words)
{
    evr_buffer who = {0};
    evr_channel_describe_stream(replay->channel, replay->place, &who);
    evr_gap_list(&replay->channel->gaps, kind, "%s%s", evr_buffer_text(&who), words);
    evr_buffer_free(&who);
}

bool evr_side_passes_end(evr_replay *replay)
{
    evr_side_state *self = &replay->as_side;
    const bool is_unknown =
        evr_feed_unreadable(&replay->shared->feed) || !evr_run_is_whole(&replay->outline->run);
    if (!is_unknown && !(self->is_cut && (self->cut != EVR_CUT_ASLEEP || self->is_beyond)))
        return false;
    /* The recorded run did not wait for a job or a swap that it ended in the middle of. */
    const bool was_unfinished =
        self->is_job ? evr_feed_latest(&replay->shared->feed, replay->side).stream != 0
                     : replay->open_swaps > 0;
    const bool is_suspect = replay->compares && !is_unknown && !was_unfinished;
    if (replay->compares) {
        /* An unchanged program can only have been given more time. */
        if (self->cut == EVR_CUT_IN_DOUBT && !self->is_beyond && !is_unknown &&
            replay->channel->build != EVR_BUILD_AND_ARGUMENTS_SAME)
            list_gap(replay, EVR_GAP_POSTS, " did more, and may or may not have been about to");
        else
            list_gap(replay, EVR_GAP_LATE_POSTS, "");
        evr_replay_stop_comparing(replay);
        self->runs_free = true;
        replay->side->has_passed_end = true;
    }
    /* Patience that has worn thin would be no evidence. */
    if (is_suspect)
        replay->patience_ns[EVR_PATIENCE_TURN] = 0;
    if (hold_back(replay, is_suspect))
        list_gap(replay, EVR_GAP_POSTS, " did more, and the program waited for it");
    return true;
}

void evr_side_reaches_end(evr_replay *replay)
{
    const evr_progress *logic = &replay->channel->progress;
    if (replay->as_side.cut != EVR_CUT_AT_WORK ||
        !evr_ending_is_crash_elsewhere(replay->outline->run.ending) ||
        logic->reach == EVR_REACH_END)
        return;
    evr_wait_state wait = evr_wait_softly(replay, EVR_PATIENCE_LEAD);
    while (logic->reach != EVR_REACH_END && evr_wait_sleep(&wait))
        continue;
    evr_wait_end(&wait);
}
