/* The words for threads and jobs. */
#include "tools/analysis/wording/wording.h"

#include <inttypes.h>

void evr_say_thread(evr_buffer *out, evr_recording *recording, uint32_t thread, evr_name_id name)
{
    if (name)
        evr_say_named(out, "thread ", recording, name);
    else if (thread)
        evr_buffer_printf(out, "thread %" PRIu32, thread);
    else
        evr_buffer_add_text(out, "the logic thread");
}

void evr_say_thread_at(evr_buffer *out, evr_recording *recording, uint32_t thread, int64_t time_ns)
{
    evr_say_thread(out, recording, thread, evr_recording_thread_name(recording, thread, time_ns));
}

void evr_say_job_label(evr_buffer *out, evr_recording *recording, evr_name_id name, uint64_t key)
{
    evr_say_named(out, "job ", recording, name);
    evr_buffer_printf(out, " %" PRIu64, key);
}

void evr_say_actor(evr_buffer *out, evr_recording *recording, evr_actor actor)
{
    if (actor.job) {
        evr_say_job_label(out, recording, actor.job, actor.job_key);
        evr_buffer_add_text(out, " on ");
    }
    evr_say_thread(out, recording, actor.thread, actor.thread_name);
}

bool evr_say_crossing(evr_buffer *out, const char *prefix, evr_recording *recording,
                      const evr_stored_event *event)
{
    const evr_actor from = evr_publisher_of(recording, event);
    const evr_actor to = event->delivery ? evr_deliverer_of(recording, event) : from;
    if (!from.thread && !to.thread)
        return false;
    const bool stays = from.thread == to.thread && from.job == to.job && from.job_key == to.job_key;
    evr_buffer_add_text(out, prefix);
    if (!stays || (!event->delivery && event->kind == EVR_EVENT_POSTED))
        evr_buffer_add_text(out, "from ");
    evr_say_actor(out, recording, from);
    if (!stays) {
        evr_buffer_add_text(out, " to ");
        evr_say_actor(out, recording, to);
    }
    return true;
}

bool evr_mark_is_plumbing(evr_recording *recording, const evr_record *mark)
{
    const bool is_lean = !evr_run_is_traced_at(evr_recording_run(recording), mark->time_ns);
    switch (mark->kind) {
    case EVR_RECORD_THREAD:
        return mark->edge == EVR_EDGE_CUT;
    case EVR_RECORD_JOB:
        return mark->edge != EVR_EDGE_BEGIN;
    case EVR_RECORD_TURN:
        return !is_lean && !mark->number;
    case EVR_RECORD_RECEIVE:
        return !is_lean;
    case EVR_RECORD_ZONE:
        return evr_job_timed_by(recording, mark) != 0;
    default:
        return false;
    }
}
