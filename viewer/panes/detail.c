/* The details of the row at the cursor, as labelled sections of wrapped text. */
#include "viewer/panes/panes.h"

#include "tools/analysis/wording/wording.h"
#include "types/print.h"
#include "types/walk.h"
#include "viewer/navigation/cursor.h"
#include "viewer/navigation/navigation.h"
#include "viewer/panes/layout.h"
#include "viewer/panes/row_text.h"

#include <inttypes.h>
#include <string.h>

enum {
    LABEL_WIDTH = 10,
    ROOMY_HEIGHT = 12,
    VALUE_BYTES = 4096,
    FIELD_LINES_MAX = 1000,
    ITEMS_MAX = 100,
    CAUSES_MAX = 16
};

/* A labelled list: an item to a line where there is room, and otherwise run together. */
typedef struct section {
    pen *writer;
    const char *label;
    bool roomy;
    size_t items;
} section;

static section begin_section(const viewer *model, pen *writer, const char *label)
{
    return (section){writer, label, model->detail_lines.height >= ROOMY_HEIGHT, 0};
}

static pen *next_item(section *part, const char *separator)
{
    pen *const writer = part->writer;
    if (part->items++ && !part->roomy) {
        pen_text(writer, STYLE_FAINT | STYLE_SYMBOL, separator);
        return writer;
    }
    if (writer->x > writer->area.x)
        pen_newline(writer);
    if (part->items == 1)
        pen_text(writer, STYLE_FAINT, part->label);
    pen_tab(writer, LABEL_WIDTH);
    return writer;
}

/* False, after saying so, once the section is full. */
static bool add_item(section *part, const char *separator, size_t limit)
{
    next_item(part, separator);
    if (part->items > limit)
        pen_text(part->writer, STYLE_FAINT, "and more");
    return part->items <= limit;
}

static pen *labelled(const viewer *model, pen *writer, const char *label)
{
    section part = begin_section(model, writer, label);
    return next_item(&part, "");
}

typedef struct field_list {
    section part;
    pen *writer;
    int first_line;
    evr_buffer path;
} field_list;

/* A container of structs is shown field by field, and any other as one value. */
static bool opens_up(const evr_value *value)
{
    const evr_leaf *innermost = value->leaf;
    while (innermost->element && evr_layout_is_bare(innermost->element))
        innermost = innermost->element->leaves;
    return innermost->element && innermost->element->leaf_count &&
           evr_wire_elements(value->layout, value->leaf, value->wire).count;
}

static evr_walking say_field(void *context, const evr_value *field)
{
    field_list *shown = context;
    pen *writer = shown->writer;
    if (opens_up(field) || evr_case_is_absent(field->layout, field->leaf, field->wire))
        return EVR_WALK_ON;
    next_item(&shown->part, " ");
    if (writer->y - shown->first_line > FIELD_LINES_MAX) {
        pen_text(writer, STYLE_FAINT, "and more, which i shows");
        return EVR_WALK_STOP;
    }
    evr_buffer_clear(&shown->path);
    evr_print_path(&shown->path, field->trail, field->leaf);
    evr_buffer *const value = pen_draft(writer);
    evr_print_leaf(value, field->layout, field->leaf, field->wire, VALUE_BYTES);
    pen_make_room(writer, (int)(shown->path.size + 1 + value->size));
    pen_text(writer, STYLE_NAME, evr_buffer_text(&shown->path));
    pen_text(writer, STYLE_FAINT, shown->part.roomy ? " = " : "=");
    pen_write_draft(writer, STYLE_PLAIN, 0);
    if (shown->part.roomy) {
        pen_text(writer, STYLE_FAINT, "  ");
        PEN_SAY(writer, STYLE_FAINT, evr_print_leaf_type, field->leaf);
    }
    return EVR_WALK_PAST;
}

static void say_fields(viewer *model, pen *writer, const evr_layout *layout, evr_bytes wire)
{
    field_list shown = {.part = begin_section(model, writer, "fields"), .writer = writer};
    shown.first_line = writer->y;
    evr_walk(layout, wire, say_field, &shown);
    evr_buffer_free(&shown.path);
}

static void say_site(viewer *model, pen *writer, evr_name_id site)
{
    if (site)
        pen_text(labelled(model, writer, "site"), STYLE_PLAIN,
                 evr_recording_name(model->recording, site));
}

static void say_link(viewer *model, pen *writer, const evr_stored_event *event, bool with_payload)
{
    const rect start = {writer->x, writer->y, 0, 1};
    if (with_payload) {
        pen line = pen_column(writer, pen_room(writer));
        event_say(&line, event);
    } else {
        PEN_SAY(writer, event->kind == EVR_EVENT_INPUT ? STYLE_MAGENTA : STYLE_BLUE,
                evr_say_event_label, event);
    }
    const int x = writer->y == start.y ? start.x : writer->margin;
    if (rect_contains(writer->area, x, writer->y))
        viewer_on_click(model, (rect){x, writer->y, writer->x - x, 1}, ACTION_PICK_EVENT,
                        (click_target){.number = event->id});
}

/* For a link of a chain of causes that ran on another thread than the link after it. */
static void say_other_thread(viewer *model, pen *writer, evr_actor actor)
{
    pen_text(writer, STYLE_YELLOW, "[");
    PEN_SAY(writer, STYLE_YELLOW, evr_say_actor, model->recording, actor);
    pen_text(writer, STYLE_YELLOW, "] ");
}

static void say_no_cause(viewer *model, pen *writer, const evr_stored_event *event)
{
    const evr_actor publisher = evr_publisher_of(model->recording, event);
    if (event->kind == EVR_EVENT_INPUT)
        pen_text(writer, STYLE_PLAIN, "outside the program");
    else if (evr_event_is_carried_over(model->run, event))
        pen_text(writer, STYLE_PLAIN, "not kept: it was published before the last stretch");
    else if (publisher.job)
        PEN_SAY(writer, STYLE_ZONE, evr_say_job_label, model->recording, publisher.job,
                publisher.job_key);
    else
        pen_text(writer, STYLE_PLAIN, "no handler");
}

/* `thread` is that of the row whose causes these are. */
static void say_causes(viewer *model, pen *writer, evr_cause cause, uint32_t thread)
{
    section part = begin_section(model, writer, "cause");
    evr_stored_event event;
    for (; cause.event && evr_recording_event(model->recording, cause.event, &event);
         cause = event.cause) {
        if (!add_item(&part, " ← ", CAUSES_MAX))
            return;
        const evr_actor actor = evr_deliverer_of(model->recording, &event);
        if (actor.thread != thread)
            say_other_thread(model, writer, actor);
        thread = actor.thread;
        pen_text(writer, STYLE_HANDLER, evr_recording_name(model->recording, cause.handler));
        pen_text(writer, STYLE_FAINT, cause.handler ? " on " : "a repeat of ");
        say_link(model, writer, &event, part.roomy);
        if (event.kind == EVR_EVENT_INPUT && !part.roomy)
            pen_text(writer, STYLE_FAINT, " (input)");
    }
}

static void say_effects(viewer *model, pen *writer, const row *here)
{
    section part = begin_section(model, writer, "effects");
    evr_stored_event effect = {0};
    for (uint64_t id; (id = next_effect(model, here, effect.id)) &&
                      evr_recording_event(model->recording, id, &effect);) {
        if (!add_item(&part, ", ", ITEMS_MAX))
            return;
        say_link(model, writer, &effect, part.roomy);
    }
}

static void say_call_briefly(viewer *model, pen *writer, const evr_stored_call *call)
{
    pen_text(writer, STYLE_HANDLER, evr_recording_name(model->recording, call->handler));
    if (call->outcome != EVR_CALL_NONE && viewer_has_times(model)) {
        pen_text(writer, STYLE_PLAIN, " ");
        PEN_SAY(writer, STYLE_PLAIN, evr_say_duration, call->duration_ns);
    }
    if (call->outcome != EVR_CALL_RETURNED)
        pen_printf(writer, STYLE_WARNING, " %s", evr_call_outcome_name(call->outcome));
}

static void say_handlers(viewer *model, pen *writer, const row *here, const evr_stored_event *event)
{
    section part =
        begin_section(model, writer, here->kind == EVR_RECORD_CALL ? "call" : "handlers");
    for (uint32_t i = 0; i < event->call_count; i++) {
        if (here->kind == EVR_RECORD_CALL && here->call != i)
            continue;
        if (!add_item(&part, ", ", ITEMS_MAX))
            return;
        if (here->kind == EVR_RECORD_CALL || part.roomy)
            PEN_SAY(writer, event->calls[i].outcome ? STYLE_PLAIN : STYLE_ERROR, evr_say_call,
                    model->recording, &event->calls[i]);
        else
            say_call_briefly(model, writer, &event->calls[i]);
    }
}

static void say_event(viewer *model, pen *writer, const row *here)
{
    evr_stored_event event;
    if (!evr_recording_event(model->recording, here->id, &event))
        return;
    say_fields(model, writer, event.type->layout, event.payload);
    if (event.cause.event)
        say_causes(model, writer, event.cause, here->thread);
    else
        say_no_cause(model, labelled(model, writer, "cause"), &event);
    /* Reading its causes has overwritten the event's calls, so it is read again. */
    if (!evr_recording_event(model->recording, here->id, &event))
        return;
    labelled(model, writer, "delivery");
    PEN_SAY(writer, STYLE_PLAIN, evr_say_delivery, model->recording, &event);
    const uint64_t delivered_in = evr_recording_delivery_frame(model->recording, &event);
    if (delivered_in != event.frame)
        pen_printf(writer, STYLE_PLAIN, " (frame %" PRIu64 " to %" PRIu64 ")", event.frame,
                   delivered_in);
    if (event.thread || evr_deliverer_of(model->recording, &event).thread) {
        labelled(model, writer, "where");
        PEN_SAY(writer, STYLE_PLAIN, evr_say_crossing, "", model->recording, &event);
    }
    say_site(model, writer, event.site);
    say_handlers(model, writer, here, &event);

    say_effects(model, writer, here);
}

static void say_mark(viewer *model, pen *writer, const evr_record *mark)
{
    const evr_type_info *const type = mark->type;
    if (mark->kind == EVR_RECORD_CHECK && type && type->use != EVR_TYPE_OF_SCALAR) {
        pen_text(labelled(model, writer, "name"), STYLE_PLAIN,
                 evr_recording_name(model->recording, mark->name));
        say_fields(model, writer, type->layout, mark->data);
    } else {
        labelled(model, writer, "what");
        PEN_SAY(writer, STYLE_PLAIN, evr_say_mark, model->recording, mark, VALUE_BYTES);
    }
    if (mark->thread) {
        labelled(model, writer, "where");
        PEN_SAY(writer, STYLE_PLAIN, evr_say_actor, model->recording,
                evr_author_of(model->recording, mark));
    }
    say_site(model, writer, mark->site);
    if (mark->cause.event)
        say_causes(model, writer, mark->cause, mark->thread);
}

static void say_share(viewer *model, pen *writer, const evr_frame_share *share, uint64_t total_ns)
{
    pen_text(writer, STYLE_FAINT, share->is_zone ? "zone " : "");
    pen_text(writer, share->is_zone ? STYLE_ZONE : STYLE_HANDLER,
             evr_recording_name(model->recording, share->name));
    pen_printf(writer, STYLE_PLAIN, " %.0f%% ",
               100 * (double)share->self_ns / (double)(total_ns + !total_ns));
    pen_text(writer, STYLE_FAINT, "(");
    PEN_SAY(writer, STYLE_FAINT, evr_say_duration, (int64_t)share->self_ns);
    pen_text(writer, STYLE_FAINT, ", ");
    PEN_SAY(writer, STYLE_FAINT, evr_say_counted, share->calls, share->is_zone ? "time" : "call");
    pen_text(writer, STYLE_FAINT, ")");
}

static void say_part(viewer *model, pen *writer, const char *label, uint64_t time_ns)
{
    const evr_frame_profile *const profile = &model->profile;
    labelled(model, writer, label);
    PEN_SAY(writer, STYLE_PLAIN, evr_say_duration, (int64_t)time_ns);
    if (profile->partial)
        pen_text(writer, STYLE_PLAIN, " in the first part of the frame");
    else if (profile->frame.duration_ns > 0)
        pen_printf(writer, STYLE_PLAIN, ", %.1f%% of the frame",
                   100 * (double)time_ns / (double)profile->frame.duration_ns);
}

static void say_profile(viewer *model, pen *writer, uint64_t frame)
{
    evr_frame_profile *const profile = &model->profile;
    if (model->view == VIEW_FLOW &&
        row_cache_is_longer(&model->flow.rows, frame, QUICK_PAGES / 4)) {
        pen_text(labelled(model, writer, "handlers"), STYLE_FAINT, "the timeline has their shares");
        return;
    }
    if (model->profile_version != model->flow.rows.version + 1 || profile->frame.number != frame) {
        if (!evr_frame_profile_read(model->recording, frame, profile, NULL))
            *profile = (evr_frame_profile){.frame.number = frame};
        model->profile_version = model->flow.rows.version + 1;
    }
    if (!profile->share_count)
        return;
    say_part(model, writer, "handlers", profile->handlers_ns);
    if (profile->zones_ns)
        say_part(model, writer, "zones", profile->zones_ns);
    if (profile->zones_ns && profile->frame.finished && !profile->partial)
        say_part(model, writer, "elsewhere", evr_frame_elsewhere_ns(profile));
    section part = begin_section(model, writer, "busiest");
    part.roomy = true;
    for (size_t i = 0; i < profile->share_count; i++)
        say_share(model, next_item(&part, ""), &profile->shares[i],
                  profile->handlers_ns + profile->zones_ns);
}

static void say_frame(viewer *model, pen *writer, const row *here)
{
    evr_stored_frame frame;
    if (!evr_recording_frame(model->recording, here->id, &frame))
        return;
    if (frame.finished && viewer_has_times(model)) {
        labelled(model, writer, "took");
        PEN_SAY(writer, STYLE_PLAIN, evr_say_duration, frame.duration_ns);
        pen_text(writer, STYLE_FAINT, "; the median frame takes ");
        PEN_SAY(writer, STYLE_FAINT, evr_say_duration, (int64_t)model->frames.median);
    }
    labelled(model, writer, "events");
    PEN_SAY(writer, STYLE_PLAIN, evr_say_count, frame.events);
    if (!evr_run_is_traced(model->run) || frame.number < model->run->stretch.frame)
        pen_text(writer, STYLE_FAINT,
                 "; a lean recording keeps only inputs and posts, and evr replay --record gives "
                 "the rest");
    else if (viewer_has_times(model))
        say_profile(model, writer, here->id);
    if (!frame.finished) {
        pen_text(labelled(model, writer, "ending"), STYLE_PLAIN, "the program ");
        PEN_SAY(writer, STYLE_PLAIN, evr_say_ending, model->recording);
    }
}

static void say_detail(viewer *model, pen *writer)
{
    const row here = cursor_row(model);
    evr_record mark;
    evr_stored_swap swap;
    if (here.kind == EVR_RECORD_FRAME) {
        say_frame(model, writer, &here);
    } else if (row_has_event(&here)) {
        say_event(model, writer, &here);
    } else if (row_mark(model->recording, &here, &mark)) {
        say_mark(model, writer, &mark);
    } else if (here.kind == EVR_RECORD_SWAP &&
               evr_recording_swap(model->recording, here.id, &swap)) {
        labelled(model, writer, "what");
        PEN_SAY(writer, STYLE_PLAIN, evr_say_swap, model->recording, &swap);
    }
}

void detail_draw(viewer *model, grid *screen, rect area)
{
    const row here = cursor_row(model);
    viewer_on_wheel(model, area, ACTION_DETAIL_UP, ACTION_DETAIL_DOWN);
    pen title = take_heading(screen, &area);
    pen_text(&title, STYLE_PLAIN, " ");
    if (here.kind == EVR_RECORD_CALL) {
        row_say_name(model->recording, &title, STYLE_HEADING, &here);
        pen_text(&title, STYLE_PLAIN, " on ");
    }
    if (row_has_event(&here))
        pen_printf(&title, STYLE_HEADING, "#%" PRIu64 " ", here.id);
    row_say_name(model->recording, &title, STYLE_HEADING,
                 here.kind == EVR_RECORD_CALL ? &(row){.kind = EVR_RECORD_DELIVER, .id = here.id}
                                              : &here);
    if (viewer_has_times(model)) {
        pen_text(&title, STYLE_FAINT, " at ");
        PEN_SAY(&title, STYLE_FAINT, evr_say_time, here.time_ns);
    }
    pen_text(&title, STYLE_PLAIN, " ");
    model->detail_lines.height = area.height;
    draw_scrolling_text(model, screen, area, &model->detail_lines, say_detail);
}
