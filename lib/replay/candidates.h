/* Runs of shrink that are resumed from a checkpoint, each with a recording of its own. */
#ifndef EVR_REPLAY_CANDIDATES_H
#define EVR_REPLAY_CANDIDATES_H

#include "replay/replay_internal.h"

/* For the logic of a rerun, at its start and after each frame. It may take a checkpoint. In a run
 * that is resumed from that, the rest of the recording is then replaced by the candidate's. */
void evr_candidates_pass(evr_replay *replay);

#endif
