/* A checkpoint's own process. */
#ifndef EVR_REPLAY_CHECKPOINT_PROCESS_H
#define EVR_REPLAY_CHECKPOINT_PROCESS_H

#include "platform/process_traits.h"
#include "replay/replay_internal.h"

/* For a new fork, with all signals blocked. It offers itself to the tool, and returns only in a
 * resumed run, which then has `traits`. */
void evr_checkpoint_await_resumption(evr_replay *replay, const evr_process_traits *traits);

#endif
