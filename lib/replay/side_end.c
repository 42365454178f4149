#include "replay/side_end.h"

#include "replay/cursor.h"
#include "replay/waits.h"

enum {
    THREAD_START_NS = 1000000000 /* on a busy machine */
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

bool evr_thread_may_be_late(const evr_replay *replay)
{
    const evr_run *run = &replay->outline->run;
    return evr_job_may_be_late(replay) ||
           (!ended_alone(run) && !run->setup.untimed && run->duration_ns < THREAD_START_NS);
}

bool evr_side_passes_end(evr_replay *replay)
{
    evr_side_state *self = &replay->as_side;
    const bool is_unknown =
        evr_feed_unreadable(&replay->shared->feed) || !evr_run_is_whole(&replay->outline->run);
    if (!is_unknown && !(self->is_cut && (self->cut != EVR_CUT_ASLEEP || self->is_beyond)))
        return false;
    if (replay->compares) {
        evr_buffer who = {0};
        evr_channel_describe_stream(replay->channel, replay->place, &who);
        /* An unchanged program can only have been given more time. */
        if (self->cut == EVR_CUT_IN_DOUBT && !self->is_beyond && !is_unknown &&
            replay->channel->build != EVR_BUILD_AND_ARGUMENTS_SAME)
            evr_gap_list(&replay->channel->gaps, EVR_GAP_POSTS,
                         "%s did more, and may or may not have been about to",
                         evr_buffer_text(&who));
        else
            evr_gap_list(&replay->channel->gaps, EVR_GAP_LATE_POSTS, "%s", evr_buffer_text(&who));
        evr_buffer_free(&who);
        evr_replay_stop_comparing(replay);
        self->runs_free = true;
    }
    evr_wait_state wait = evr_wait_softly(replay, EVR_PATIENCE_TURN);
    while (!replay->shared->is_past_failure && evr_wait_sleep(&wait))
        continue;
    evr_wait_end(&wait);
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
