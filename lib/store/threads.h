/* What a recording's threads are called, and which job each was running.
 *
 * The THREAD and JOB marks are read when they are first needed, and jobs only as far as the place
 * that is asked about. Failures are left in evr_recording_error. No call here disturbs an event or
 * a mark that the caller has read. */
#ifndef EVR_STORE_THREADS_H
#define EVR_STORE_THREADS_H

#include "store/recording.h"

/* One run of a job's scope. All zero stands for no job. */
typedef struct evr_stored_job {
    uint64_t id; /* of the mark that began it */
    uint64_t key;
    evr_name_id name;
    bool finished;
    int64_t duration_ns;
} evr_stored_job;

/* Who did something. */
typedef struct evr_actor {
    uint32_t thread;
    evr_name_id thread_name; /* 0 if it has none */
    evr_name_id job;         /* the innermost one's name, or 0 */
    uint64_t job_key;
} evr_actor;

static inline bool evr_actor_is_replayed(evr_actor actor)
{
    return !actor.thread || actor.thread_name || actor.job;
}

/* The name that the thread had taken last by then, or else the first that it was to take. */
evr_name_id evr_recording_thread_name(evr_recording *recording, uint32_t thread, int64_t time_ns);

evr_actor evr_publisher_of(evr_recording *recording, const evr_stored_event *event);
/* For an event whose delivery began. */
evr_actor evr_deliverer_of(evr_recording *recording, const evr_stored_event *event);
evr_actor evr_author_of(evr_recording *recording, const evr_record *mark);

/* The innermost job that a mark is in. For a JOB, that is the one that it begins. */
evr_stored_job evr_job_around(evr_recording *recording, const evr_record *mark);

/* The id of the job that a ZONE is there to time, or 0 for a zone of the program's own. The tools
 * show the job in its place. */
uint64_t evr_job_timed_by(evr_recording *recording, const evr_record *zone);

#endif
