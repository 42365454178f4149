/* The part of the statistics that comes from swaps. */
#ifndef EVR_ANALYSIS_STATS_QUEUES_H
#define EVR_ANALYSIS_STATS_QUEUES_H

#include "tools/analysis/monitor.h"
#include "tools/analysis/stats/stats.h"

/* Fills its part of `stats`, and its result is for evr_operation_end. */
bool evr_stats_add_queues(evr_operation *operation, const evr_filter *filter, evr_stats *stats);

#endif
