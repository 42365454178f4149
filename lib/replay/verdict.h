/* Giving a replay its verdict. The loader gives them all, so the first one wins, whichever
 * thread asks. Afterwards nothing is compared, and the program still gets its inputs and reads. */
#ifndef EVR_REPLAY_VERDICT_H
#define EVR_REPLAY_VERDICT_H

#include "replay/replay_internal.h"

/* At the end of a hook, once a recorder has had its record. */
static inline void evr_replay_act_on_verdict(evr_replay *replay)
{
    if (EVR_UNLIKELY(replay->owes_verdict)) {
        replay->owes_verdict = false;
        replay->options.concluded();
    }
}

/* Before a verdict on a halt at the recording's end: waits for the side streams, and gives the
 * verdict if one does not finish. Any thread may call it with the logic's replay. */
void evr_replay_await_sides(evr_replay *logic);

/* Each does nothing if there is a verdict, and may not return. Only the logic's stream halts. */
void evr_replay_conclude(evr_replay *replay, evr_finding *finding);
void evr_replay_halt(evr_replay *replay, evr_halt_kind kind);
void evr_replay_halt_for_value(evr_replay *replay, const char *name);
void evr_replay_refuse(evr_replay *replay, const char *format, ...) EVR_PRINTF(2, 3);

#endif
