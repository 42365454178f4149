/* What every long read of a recording shares: progress, being cancelled, and how it failed. */
#ifndef EVR_ANALYSIS_JOB_H
#define EVR_ANALYSIS_JOB_H

#include "store/recording.h"
#include "tools/analysis/monitor.h"

typedef struct evr_job {
    evr_recording *recording;
    evr_monitor monitor;
    uint64_t steps;
    bool cancelled;
} evr_job;

/* Cheap enough to call for every row. False once the job is cancelled. */
static inline bool evr_job_step(evr_job *job, uint64_t done, uint64_t total)
{
    if (job->steps++ % 4096 == 0 && !evr_monitor_tick(job->monitor, done, total))
        job->cancelled = true;
    return !job->cancelled;
}

/* Whether the job succeeded. One that is not `complete` for no other reason ran out of memory. */
static inline bool evr_job_end(const evr_job *job, bool complete, evr_error *error)
{
    if (!evr_recording_is_sound(job->recording, error))
        return false;
    if (job->cancelled)
        return EVR_FAIL(error, EVR_ERROR_STATE, "cancelled");
    return complete || EVR_FAIL_MEMORY(error);
}

#endif
