/* Which bus's descriptor a replay makes readable. See bus/loop.c. */
#ifndef EVR_REPLAY_WAKES_H
#define EVR_REPLAY_WAKES_H

#include "replay/replay_internal.h"

/* As the supplier's `next_wake` and `takes_wake`. */
uint64_t evr_wakes_next(evr_replay *replay);
void evr_wakes_take(evr_replay *replay, uint64_t number);

#endif
