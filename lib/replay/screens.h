/* The text screen of a captured program, which a replay keeps so that it can show how one differs.
 */
#ifndef EVR_REPLAY_SCREENS_H
#define EVR_REPLAY_SCREENS_H

#include "replay/replay_internal.h"

/* If either of these two records is a screen, adds what each run would then be showing. The live
 * one has its `data`. */
void evr_screens_explain(const evr_replay *replay, evr_finding *finding, const evr_record *recorded,
                         const evr_record *live);

#endif
