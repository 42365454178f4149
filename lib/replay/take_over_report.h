/* The last word on a replay that was taken over. */
#ifndef EVR_REPLAY_TAKE_OVER_REPORT_H
#define EVR_REPLAY_TAKE_OVER_REPORT_H

#include "replay/ending.h"

/* Adds how the live part ended to the verdict that was given at the take-over. */
void evr_take_over_report(evr_finding *finding, const evr_channel *channel, evr_halt halt);

#endif
