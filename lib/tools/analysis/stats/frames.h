/* The part of the statistics that comes from frames. */
#ifndef EVR_ANALYSIS_STATS_FRAMES_H
#define EVR_ANALYSIS_STATS_FRAMES_H

#include "tools/analysis/monitor.h"
#include "tools/analysis/stats/stats.h"

static inline size_t evr_stats_budget_bytes(const evr_stats_options *options)
{
    return options->budget_bytes ? options->budget_bytes : 48u << 20;
}

/* Fills its part of `stats`, and its result is for evr_operation_end. */
bool evr_stats_add_frames(evr_operation *operation, const evr_stats_options *options,
                          evr_stats *stats);

#endif
