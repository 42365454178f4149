/* Holding the program to the script, and what happens where the script ends. */
#ifndef EVR_REPLAY_EXPECT_H
#define EVR_REPLAY_EXPECT_H

#include "replay/divergence.h"
#include "replay/live.h"

static inline void evr_show_step(evr_replay *replay, evr_step step, const char *site)
{
    EVR_SHOW(replay, step, step);
    EVR_SHOW(replay, site, evr_live_site(replay, site));
}

const evr_cue *evr_expect_slowly(evr_replay *replay, const evr_act *act);

/* The next cue, if it has the act's step. Otherwise NULL: nothing is being compared, or this was a
 * divergence, or it is past the recording's end. */
static inline const evr_cue *evr_expect(evr_replay *replay, const evr_act *act)
{
    return replay->compares && replay->cue->step == act->step ? replay->cue
                                                              : evr_expect_slowly(replay, act);
}

/* The program did something for which the whole recording has no place. */
void evr_expect_past_end(evr_replay *replay, const evr_act *act);

/* Follows the end of a frame that was not compared. */
void evr_expect_free_frame(evr_replay *replay);

/* Whether a feed has had all its frames. */
bool evr_feed_is_used_up(evr_replay *replay);

/* The recording ended in the middle of the program's work, by no fault of the program's. */
bool evr_run_was_stopped(const evr_run *run);

#endif
