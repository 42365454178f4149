/* The program's side of checkpoints: see checkpoint_link.h. */
#ifndef EVR_REPLAY_CHECKPOINT_H
#define EVR_REPLAY_CHECKPOINT_H

#include "replay/replay_internal.h"

/* At each stop of any stream, before it pauses there. It may take a checkpoint, and then returns
 * once more in each run that is resumed from that. */
void evr_checkpoint_pass(evr_replay *replay, evr_record_kind kind);

/* The logic has been kept waiting for so long, which going back would not repeat. */
void evr_checkpoint_discount(uint64_t waited_ns);

#endif
