/* The last word on a replay that was taken over. */
#ifndef EVR_REPLAY_TAKE_OVER_REPORT_H
#define EVR_REPLAY_TAKE_OVER_REPORT_H

#include "replay/ending.h"

/* Adds how the live part ended to the verdict that was given at the take-over. */
void evr_take_over_report(evr_finding *finding, const evr_channel *channel, evr_halt halt);

/* Whether the run is to end with the program's own status, as a recorded one does, and not with
 * the verdict's. That takes a replayed part that was verified, and no sanitizer's finding. */
bool evr_take_over_keeps_status(const evr_channel *channel);

#endif
