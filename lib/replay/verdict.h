/* Giving a replay its verdict. The loader gives them all, so the first one wins, whichever
 * thread asks. Afterwards nothing is compared, and the program still gets its inputs and reads. */
#ifndef EVR_REPLAY_VERDICT_H
#define EVR_REPLAY_VERDICT_H

#include "replay/replay_internal.h"

/* On the logic thread. Each does nothing if there is a verdict, and may not return. */
void evr_replay_conclude(evr_replay *replay, evr_finding *finding);
void evr_replay_halt(evr_replay *replay, evr_halt_kind kind);
void evr_replay_halt_for_value(evr_replay *replay, const char *name);
void evr_replay_refuse(evr_replay *replay, const char *format, ...) EVR_PRINTF(2, 3);

#endif
