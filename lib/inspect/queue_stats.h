/* The part of the statistics that comes from swaps. */
#ifndef EVR_INSPECT_QUEUE_STATS_H
#define EVR_INSPECT_QUEUE_STATS_H

#include "inspect/job.h"
#include "inspect/stats.h"

/* Fills its part of `stats`, and its result is for evr_job_end. */
bool evr_stats_add_queues(evr_job *job, const evr_filter *filter, evr_stats *stats);

#endif
