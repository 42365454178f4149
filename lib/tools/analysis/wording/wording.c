#include "tools/analysis/wording/wording.h"

#include "base/escape.h"
#include "types/print.h"

#include <inttypes.h>

static bool is_timed(const evr_recording *recording)
{
    return !evr_recording_run(recording)->setup.untimed;
}

void evr_say_name(evr_buffer *out, evr_recording *recording, evr_name_id name)
{
    evr_escape_text(out, evr_recording_name(recording, name));
}

void evr_say_named(evr_buffer *out, const char *prefix, evr_recording *recording, evr_name_id name)
{
    if (!name)
        return;
    evr_buffer_add_text(out, prefix);
    evr_say_name(out, recording, name);
}

/* Whether the recording has a bus besides this one. Among many names it is taken to have, so
 * that each line stays cheap. */
static bool has_other_bus(evr_recording *recording, evr_name_id bus)
{
    const uint32_t names = evr_recording_run(recording)->names;
    if (names > 256)
        return true;
    for (evr_name_id id = 1; id <= names; id++)
        if (evr_recording_name_role(recording, id) == EVR_ROLE_BUS && id != bus)
            return true;
    return false;
}

void evr_say_bus(evr_buffer *out, evr_recording *recording, evr_name_id bus)
{
    if (has_other_bus(recording, bus))
        evr_say_named(out, " on ", recording, bus);
}

void evr_say_event_label(evr_buffer *out, const evr_stored_event *event)
{
    evr_buffer_printf(out, "#%" PRIu64 " ", event->id);
    evr_escape_text(out, event->type->layout->name);
}

void evr_say_event(evr_buffer *out, const evr_stored_event *event, size_t limit)
{
    evr_say_event_label(out, event);
    evr_say_fields(out, event, limit);
}

void evr_say_fields(evr_buffer *out, const evr_stored_event *event, size_t limit)
{
    if (!event->type->layout->leaf_count)
        return;
    evr_buffer_add_text(out, " ");
    evr_print_payload(out, event->type->layout, event->payload, limit);
}

static void say_outcome(evr_buffer *out, evr_recording *recording, const evr_stored_event *event)
{
    switch (event->outcome) {
    case EVR_OUTCOME_DELIVERED:
    case EVR_OUTCOME_UNTRACED:
        return;
    case EVR_OUTCOME_PENDING:
        evr_buffer_add_text(out, evr_recording_run(recording)->live ? ", still waiting"
                                                                    : ", never delivered");
        return;
    case EVR_OUTCOME_RUNNING:
        evr_buffer_add_text(out, ", unfinished");
        return;
    case EVR_OUTCOME_UNHEARD:
    case EVR_OUTCOME_CANCELLED:
        evr_buffer_printf(out, ", %s", evr_event_outcome_name(event->outcome));
        return;
    case EVR_OUTCOME_CONSUMED:
    case EVR_OUTCOME_STOPPED:
    case EVR_OUTCOME_ABORTED:
        break;
    }
    evr_buffer_printf(out, ", %s", evr_event_outcome_name(event->outcome));
    /* The delivery was ended by the last call that did anything but return. */
    for (uint32_t i = event->call_count; i--;) {
        if (event->calls[i].outcome != EVR_CALL_RETURNED) {
            evr_say_named(out, " by ", recording, event->calls[i].handler);
            return;
        }
    }
}

void evr_say_posting(evr_buffer *out, evr_recording *recording, const evr_stored_event *event)
{
    evr_buffer_add_text(out, evr_event_kind_name(event->kind));
    evr_say_bus(out, recording, event->bus);
    evr_say_named(out, " at ", recording, event->source);
}

void evr_say_delivery(evr_buffer *out, evr_recording *recording, const evr_stored_event *event)
{
    evr_say_posting(out, recording, event);
    if (event->delivery && event->kind != EVR_EVENT_IMMEDIATE && is_timed(recording)) {
        evr_buffer_add_text(out, ", waited ");
        evr_say_duration(out, event->wait_ns);
    }
    say_outcome(out, recording, event);
}

/* Starts the next item of a list that follows a name. */
static void next_item(evr_buffer *out, bool *is_first)
{
    evr_buffer_add_text(out, *is_first ? "  " : ", ");
    *is_first = false;
}

static void say_times(evr_buffer *out, int64_t duration_ns, int64_t self_ns)
{
    evr_say_duration(out, duration_ns);
    if (self_ns == duration_ns)
        return;
    evr_buffer_add_text(out, " (self ");
    evr_say_duration(out, self_ns);
    evr_buffer_add_text(out, ")");
}

void evr_say_zone(evr_buffer *out, evr_recording *recording, const evr_record *mark)
{
    evr_say_named(out, "zone ", recording, mark->name);
    if (!mark->zone.finished) {
        evr_buffer_add_text(out, "  unfinished");
    } else if (is_timed(recording)) {
        evr_buffer_add_text(out, "  ");
        say_times(out, mark->zone.duration_ns, mark->zone.self_ns);
    }
}

void evr_say_call(evr_buffer *out, evr_recording *recording, const evr_stored_call *call)
{
    evr_say_name(out, recording, call->handler);
    bool is_first = true;
    if (call->outcome != EVR_CALL_NONE && is_timed(recording)) {
        next_item(out, &is_first);
        say_times(out, call->duration_ns, call->self_ns);
    }
    if (call->phase != EVR_CALL_DIRECT) {
        next_item(out, &is_first);
        evr_buffer_add_text(out, evr_call_phase_name(call->phase));
        evr_say_named(out, " at ", recording, call->node);
    }
    if (call->outcome == EVR_CALL_RETURNED)
        return;
    next_item(out, &is_first);
    if (call->outcome != EVR_CALL_NONE)
        evr_buffer_add_text(out, evr_call_outcome_name(call->outcome));
    else
        evr_buffer_add_text(out, evr_recording_run(recording)->live ? "running" : "never returned");
}

void evr_say_cause(evr_buffer *out, evr_recording *recording, evr_cause cause)
{
    if (!cause.event && !cause.handler) {
        evr_buffer_add_text(out, "code outside any handler");
        return;
    }
    if (cause.handler)
        evr_say_name(out, recording, cause.handler);
    evr_stored_event event;
    if (!cause.event || !evr_recording_event(recording, cause.event, &event))
        return;
    evr_buffer_add_text(out, cause.handler ? " handling " : "the timer that first fired as ");
    evr_say_event_label(out, &event);
}

void evr_say_swap(evr_buffer *out, evr_recording *recording, const evr_stored_swap *swap)
{
    evr_say_named(out, "swap ", recording, swap->bus);
    if (!swap->finished) {
        evr_buffer_add_text(out, "  unfinished");
        return;
    }
    if (!evr_run_is_traced_at(evr_recording_run(recording), swap->time_ns))
        return;
    evr_buffer_add_text(out, "  ");
    evr_say_count(out, swap->delivered);
    evr_buffer_add_text(out, " delivered");
    if (swap->left) {
        evr_buffer_add_text(out, ", ");
        evr_say_count(out, swap->left);
        evr_buffer_add_text(out, " left");
    }
    if (is_timed(recording)) {
        evr_buffer_add_text(out, ", ");
        evr_say_duration(out, swap->duration_ns);
    }
}

void evr_say_frame(evr_buffer *out, evr_recording *recording, const evr_stored_frame *frame)
{
    evr_buffer_printf(out, "frame %" PRIu64 "  ", frame->number);
    if (is_timed(recording)) {
        evr_buffer_add_text(out, "at ");
        evr_say_time(out, frame->time_ns);
        evr_buffer_add_text(out, ", ");
    }
    if (is_timed(recording) && frame->finished) {
        evr_say_duration(out, frame->duration_ns);
        evr_buffer_add_text(out, ", ");
    }
    evr_say_counted(out, frame->events, "event");
    if (!frame->finished)
        evr_buffer_add_text(out, ", unfinished");
}

void evr_say_ending(evr_buffer *out, evr_recording *recording)
{
    const evr_run *run = evr_recording_run(recording);
    if (run->live)
        evr_buffer_add_text(out, "is still running");
    else
        evr_ending_describe(run->ending, out);
    /* Where a truncated recording stops says nothing of where its program did. */
    if (run->running.handler && !run->truncation) {
        evr_buffer_add_text(out, " in ");
        evr_say_cause(out, recording, run->running);
    }
}

void evr_say_stretch(evr_buffer *out, const evr_run *run)
{
    const evr_stretch *stretch = &run->stretch;
    evr_buffer_add_text(out, "full detail of the last ");
    evr_say_duration(out, run->duration_ns - stretch->time_ns);
    evr_buffer_add_text(out, ", from ");
    evr_say_time(out, stretch->time_ns);
    evr_buffer_printf(out, " in frame %" PRIu64 "; %s", stretch->frame,
                      stretch->history == EVR_HISTORY_LEAN
                          ? "before that it is lean, with no handler calls and no events but "
                            "inputs and posts"
                          : "all before that was dropped to stay within the size limit, so it "
                            "can only be browsed");
}
