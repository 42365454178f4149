#include "viewer/panes/row_text.h"

#include "tools/analysis/wording/wording.h"
#include "types/print.h"

#include <inttypes.h>

enum {
    LINE_PAYLOAD_BYTES = 1024
};

/* A search or a copy has even the longest values whole. */
static size_t payload_limit(const pen *writer)
{
    return writer->transcript ? 0 : LINE_PAYLOAD_BYTES;
}

/* It leaves the line's last column for the sign that more follows. */
static void say_leading_name(pen *writer, cell_style style, const char *name)
{
    const int spared = !writer->wraps && pen_room(writer) > 0;
    writer->area.width -= spared;
    pen_name(writer, style, name);
    writer->area.width += spared;
}

static void say_event_as(pen *writer, cell_style type_style, cell_style payload_style,
                         const evr_stored_event *event)
{
    pen_printf(writer, STYLE_FAINT, "#%" PRIu64 " ", event->id);
    say_leading_name(writer, type_style, event->type->layout->name);
    pen_text(writer, STYLE_PLAIN, event->type->layout->leaf_count ? " " : "");
    PEN_SAY(writer, payload_style, evr_print_payload, event->type->layout, event->payload,
            payload_limit(writer));
}

void event_say(pen *writer, const evr_stored_event *event)
{
    say_event_as(writer, event->kind == EVR_EVENT_INPUT ? STYLE_INPUT : STYLE_TYPE, STYLE_PLAIN,
                 event);
}

static void say_frame(evr_recording *recording, pen *writer, uint64_t number)
{
    evr_stored_frame frame;
    pen_printf(writer, STYLE_HEADING, "frame %" PRIu64, number);
    if (!evr_recording_frame(recording, number, &frame))
        return;
    pen_text(writer, STYLE_PLAIN, "  ");
    if (!evr_recording_run(recording)->setup.untimed) {
        PEN_SAY(writer, STYLE_FAINT, evr_say_time, frame.time_ns);
        pen_text(writer, STYLE_FAINT, frame.events ? ", " : "");
    }
    if (frame.events)
        PEN_SAY(writer, STYLE_PLAIN, evr_say_counted, frame.events, "event");
}

static void say_swap(evr_recording *recording, pen *writer, uint64_t id)
{
    evr_stored_swap swap;
    if (!evr_recording_swap(recording, id, &swap))
        return;
    const bool idle = swap.finished && !swap.delivered && !swap.left;
    pen_text(writer, idle ? STYLE_FAINT : STYLE_PLAIN, "swap ");
    pen_text(writer, idle ? STYLE_FAINT : STYLE_NAME, evr_recording_name(recording, swap.bus));
    if (swap.delivered)
        pen_printf(writer, STYLE_FAINT, "  %" PRIu64 " delivered", swap.delivered);
    if (swap.left)
        pen_printf(writer, STYLE_WARNING, "  %" PRIu64 " left over", swap.left);
}

static void say_call(evr_recording *recording, pen *writer, const evr_stored_call *call)
{
    say_leading_name(writer, STYLE_HANDLER, evr_recording_name(recording, call->handler));
    if (call->phase == EVR_CALL_DIRECT)
        return;
    pen_printf(writer, STYLE_FAINT, "  %s at ", evr_call_phase_name(call->phase));
    pen_text(writer, STYLE_FAINT, evr_recording_name(recording, call->node));
}

static void say_event_row(evr_recording *recording, pen *writer, const row *shown,
                          const evr_stored_event *event)
{
    if (shown->kind == EVR_RECORD_CALL) {
        say_call(recording, writer, &event->calls[shown->call]);
    } else if (shown->kind == EVR_RECORD_EVENT && event->kind != EVR_EVENT_INPUT) {
        pen_text(writer, STYLE_FAINT,
                 EVR_WORD_FOR(event->kind, "", "", "enqueue ", "schedule ", "post "));
        say_event_as(writer, STYLE_BLUE, STYLE_FAINT, event);
    } else {
        event_say(writer, event);
    }
}

static void say_mark(evr_recording *recording, pen *writer, const evr_record *mark)
{
    if (mark->kind == EVR_RECORD_ZONE) {
        pen_text(writer, STYLE_FAINT, "zone ");
        say_leading_name(writer, STYLE_ZONE, evr_recording_name(recording, mark->name));
        return;
    }
    if (mark->kind == EVR_RECORD_JOB) {
        PEN_SAY(writer, STYLE_ZONE, evr_say_job_label, recording, mark->name, mark->number);
        return;
    }
    const cell_style usual = mark->kind == EVR_RECORD_LOG ? STYLE_PLAIN : STYLE_FAINT;
    PEN_SAY(writer, mark->kind == EVR_RECORD_FAILURE ? STYLE_ERROR : usual, evr_say_mark, recording,
            mark, payload_limit(writer));
}

void row_say(evr_recording *recording, pen *writer, const row *shown)
{
    evr_stored_event event;
    evr_record mark;
    if (shown->thread && shown->kind != EVR_RECORD_THREAD) {
        pen_text(writer, STYLE_YELLOW, "[");
        PEN_SAY(writer, STYLE_YELLOW, evr_say_thread_at, recording, shown->thread, shown->time_ns);
        pen_text(writer, STYLE_YELLOW, "] ");
    }
    if (shown->kind == EVR_RECORD_FRAME)
        say_frame(recording, writer, shown->id);
    else if (shown->kind == EVR_RECORD_SWAP)
        say_swap(recording, writer, shown->id);
    else if (row_event(recording, shown, &event))
        say_event_row(recording, writer, shown, &event);
    else if (row_mark(recording, shown, &mark))
        say_mark(recording, writer, &mark);
}

static void say_event_note(pen *writer, const row *shown, const evr_stored_event *event)
{
    const evr_event_outcome outcome = event->outcome;
    if (shown->kind == EVR_RECORD_CALL) {
        const evr_call_outcome ending = event->calls[shown->call].outcome;
        if (ending != EVR_CALL_RETURNED && ending != EVR_CALL_NONE)
            pen_text(writer, ending == EVR_CALL_ABORTED ? STYLE_ERROR : STYLE_YELLOW,
                     evr_call_outcome_name(ending));
    } else if (outcome == EVR_OUTCOME_PENDING || outcome == EVR_OUTCOME_CANCELLED ||
               (outcome == EVR_OUTCOME_UNHEARD && shown->kind == EVR_RECORD_DELIVER)) {
        pen_text(writer, STYLE_YELLOW, evr_event_outcome_name(outcome));
    } else if (event->kind == EVR_EVENT_INPUT) {
        pen_text(writer, STYLE_MAGENTA, evr_event_kind_name(event->kind));
    } else if (event->kind != EVR_EVENT_IMMEDIATE && shown->kind == EVR_RECORD_DELIVER) {
        pen_text(writer, STYLE_FAINT, evr_event_kind_name(event->kind));
    }
}

void row_say_remark(evr_recording *recording, pen *writer, const row *shown)
{
    evr_stored_event event;
    if (row_event(recording, shown, &event))
        say_event_note(writer, shown, &event);
}

void row_say_name(evr_recording *recording, pen *writer, cell_style style, const row *shown)
{
    evr_stored_event event;
    evr_record mark;
    if (shown->kind == EVR_RECORD_FRAME)
        pen_printf(writer, style, "frame %" PRIu64, shown->id);
    else if (shown->kind == EVR_RECORD_SWAP)
        pen_text(writer, style, "swap");
    else if (shown->kind == EVR_RECORD_ZONE && row_mark(recording, shown, &mark))
        pen_name(writer, style, evr_recording_name(recording, mark.name));
    else if (shown->kind == EVR_RECORD_JOB && row_mark(recording, shown, &mark))
        PEN_SAY(writer, style, evr_say_job_label, recording, mark.name, mark.number);
    else if (shown->kind > EVR_RECORD_SWAP)
        pen_text(writer, style, evr_traits[shown->kind].word);
    else if (row_event(recording, shown, &event))
        pen_name(writer, style,
                 shown->kind == EVR_RECORD_CALL
                     ? evr_recording_name(recording, event.calls[shown->call].handler)
                     : event.type->layout->name);
}

cell_style row_colour(const row *shown)
{
    if (shown->unfinished && shown->kind != EVR_RECORD_FRAME)
        return STYLE_RED;
    if (shown->kind == EVR_RECORD_CALL)
        return STYLE_HANDLER;
    if (shown->kind == EVR_RECORD_ZONE || shown->kind == EVR_RECORD_JOB)
        return STYLE_ZONE;
    return shown->kind == EVR_RECORD_DELIVER ? STYLE_BLUE : STYLE_GREY;
}
