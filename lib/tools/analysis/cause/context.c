#include "tools/analysis/cause/context.h"

#include "store/threads.h"
#include "store/trace.h"

static bool has_any(evr_recording *recording, evr_record_kind kind)
{
    return evr_recording_mark(recording, kind, 0, &(evr_record){0});
}

static void list_zones(evr_recording *recording, const evr_trace *trace, uint32_t thread,
                       evr_event_context *context)
{
    context->zone_count = 0;
    for (const evr_record *zone; context->zone_count < EVR_CONTEXT_ZONES_MAX &&
                                 (zone = evr_trace_zone(trace, thread, context->zone_count)) &&
                                 !evr_job_timed_by(recording, zone);)
        context->zones[context->zone_count++] = zone->name;
}

/* An immediate event's own delivery hides the zones, so they are listed before each record. */
static void find_zones(evr_recording *recording, const evr_stored_event *event,
                       evr_event_context *context)
{
    evr_trace *trace = evr_trace_open(recording, event->frame);
    for (const evr_record *record; trace;) {
        list_zones(recording, trace, event->thread, context);
        record = evr_trace_next(trace);
        if (!record || (record->kind == EVR_RECORD_EVENT && record->event_id >= event->id))
            break;
    }
    evr_trace_close(trace);
}

static void find_logs(evr_recording *recording, const evr_stored_event *event,
                      evr_event_context *context)
{
    /* The logic's frames end at any point of another thread's delivery. */
    evr_stored_swap swap = {.thread = event->thread, .frame = event->frame};
    evr_recording_swap(recording, event->swap, &swap);
    evr_trace *trace = evr_trace_open(
        recording, swap.thread ? swap.frame : evr_recording_delivery_frame(recording, event));
    for (const evr_record *record; trace && !context->has_more_logs &&
                                   (record = evr_trace_next(trace)) &&
                                   (swap.thread || record->kind != EVR_RECORD_FRAME);) {
        if (record->kind == EVR_RECORD_END && record->event && record->event->id == event->id)
            break;
        if (record->kind != EVR_RECORD_LOG || record->cause.event != event->id)
            continue;
        context->has_more_logs = context->log_count == EVR_CONTEXT_LOGS_MAX;
        if (!context->has_more_logs)
            context->logs[context->log_count++] = record->id;
    }
    evr_trace_close(trace);
}

evr_event_context evr_event_context_find(evr_recording *recording, uint64_t id)
{
    evr_event_context context = {0};
    evr_stored_event event;
    if (!evr_recording_event(recording, id, &event))
        return context;
    /* An input was posted from outside, whichever zone its swap was in. */
    if (event.kind != EVR_EVENT_INPUT && has_any(recording, EVR_RECORD_ZONE))
        find_zones(recording, &event, &context);
    if (event.call_count && has_any(recording, EVR_RECORD_LOG))
        find_logs(recording, &event, &context);
    return context;
}
