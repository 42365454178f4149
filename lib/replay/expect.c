#include "replay/expect.h"

#include "replay/cursor.h"

bool evr_run_was_stopped(const evr_run *run)
{
    return run->ending.kind == EVR_END_STOP || !evr_run_is_whole(run) ||
           (run->ending.kind == EVR_END_SIGNAL && !evr_ending_is_crash(run->ending));
}

void evr_expect_past_end(evr_replay *replay, const evr_act *act)
{
    const evr_ending ending = replay->outline->run.ending;
    const bool end_is_marked =
        ending.kind == EVR_END_EXIT || (ending.kind == EVR_END_STOP && replay->options.in_process);
    const evr_reach reach = (evr_reach)EVR_SHOWN(replay, reach);
    if (reach != EVR_REACH_GAP && reach != EVR_REACH_BUT_DIGEST && evr_ending_is_crash(ending))
        replay->compares = false;
    else if (reach != EVR_REACH_GAP && end_is_marked)
        evr_diverge_from_cue(replay, act);
    else
        evr_replay_halt(replay, EVR_HALT_PAST_END);
}

const evr_cue *evr_expect_slowly(evr_replay *replay, const evr_act *act)
{
    if (replay->used_up)
        evr_replay_halt(replay, EVR_HALT_PAST_END);
    if (!replay->compares)
        return NULL;
    evr_cursor_settle(replay, true);
    if (replay->cue->step == act->step)
        return replay->cue;
    if (evr_cursor_is_at_end(replay))
        evr_expect_past_end(replay, act);
    else
        evr_diverge_from_cue(replay, act);
    return NULL;
}

bool evr_feed_is_used_up(evr_replay *replay)
{
    const evr_outline *outline = replay->outline;
    const evr_ending ending = outline->run.ending;
    if (!replay->feeds || !evr_cursor_is_at_end(replay))
        return false;
    const bool runs_last_frame =
        !outline->last_frame_is_empty || ending.kind == EVR_END_EXIT || evr_ending_is_crash(ending);
    const uint64_t frames = outline->run.frames + runs_last_frame;
    return evr_cursor_gap(replay) ||
           (replay->now.frame >= frames &&
            replay->now.frame - frames >= replay->channel->request.extra_frames);
}

void evr_expect_free_frame(evr_replay *replay)
{
    evr_cursor_skip_frame(replay);
    if (replay->concluded)
        return;
    EVR_TALLY(replay, consumed, 1);
    if (replay->feeds) {
        EVR_TALLY(replay, frames, 1);
        replay->used_up = evr_feed_is_used_up(replay);
    } else if (replay->now.frame >= replay->outline->run.frames + 2) {
        evr_replay_halt(replay, EVR_HALT_PAST_END);
    }
}
