/* Replaying a lean recording, which has a digest of each frame where a full one has its events. */
#ifndef EVR_REPLAY_LEAN_H
#define EVR_REPLAY_LEAN_H

#include "replay/divergence.h"

/* Whether to fold the act into `replay->digests`; evr_lean_folded follows if so. */
bool evr_lean_folds(evr_replay *replay, const evr_act *act);
void evr_lean_folded(evr_replay *replay);

void evr_lean_published(evr_replay *replay, const evr_seen_event *event, const evr_act *act);

/* At a frame's cue. False if the frame diverged. */
bool evr_lean_end_frame(evr_replay *replay);

#endif
