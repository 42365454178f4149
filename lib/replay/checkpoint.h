/* The program's side of checkpoints: see checkpoint_link.h. */
#ifndef EVR_REPLAY_CHECKPOINT_H
#define EVR_REPLAY_CHECKPOINT_H

#include "replay/replay_internal.h"

/* At each stop of any stream, before it pauses there. It may take a checkpoint, and then returns
 * once more in each run that is resumed from that. */
void evr_checkpoint_pass(evr_replay *replay, evr_record_kind kind);

/* The same for a run of shrink, at its start and after each frame. True in a resumed run, which
 * has no loader yet. */
bool evr_checkpoint_pass_frames(evr_replay *replay);

/* The logic has been kept waiting for so long, which going back would not repeat. */
void evr_checkpoint_discount(uint64_t waited_ns);

#endif
