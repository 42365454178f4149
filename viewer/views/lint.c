/* What evr lint finds, each leading to its place in the flow. */
#include "tools/analysis/wording/wording.h"
#include "viewer/navigation/cursor.h"
#include "viewer/panes/layout.h"
#include "viewer/views/view.h"

#include <inttypes.h>

enum {
    RULE_WIDTH = 15,
    FRAME_WIDTH = 14,
    ADVICE_ROWS = 8
};

/* Lints again only if the recording has grown. False after an error message. */
static bool update_findings(viewer *model)
{
    const uint64_t size = 1 + model->run->events + model->run->frames + model->run->live;
    if (model->linted_size == size)
        return true;
    const evr_lint_options options = {.monitor = viewer_monitor(model, "linting")};
    evr_error error;
    evr_lint_findings_free(&model->findings);
    model->finding_shown = 0;
    model->linted_size = size;
    if (!evr_lint(model->recording, &options, &model->findings, &error)) {
        evr_lint_findings_free(&model->findings);
        model->linted_size = 0;
        viewer_error(model, "%s", error.message);
    }
    model->lists[VIEW_LINT].count = model->findings.list.count;
    list_move(&model->lists[VIEW_LINT], ACTION_NONE);
    return model->linted_size != 0;
}

static void enter(viewer *model)
{
    update_findings(model);
}

static void jump_to_finding(viewer *model, size_t index)
{
    const evr_lint_finding *const found = &model->findings.list.items[index];
    const bool about_frame = found->rule == EVR_LINT_SLOW_FRAME || !found->event;
    model->lists[VIEW_LINT].cursor = index;
    if (about_frame ? cursor_go_to_frame(model, found->frame)
                    : cursor_go_to_event(model, found->event))
        viewer_message(model, "%zu of %zu, %s: %s", index + 1, model->findings.list.count,
                       evr_lint_rule_name(found->rule), found->message);
    model->finding_place = model->cursor;
    model->finding_shown = index + 1;
}

/* From a finding it goes to its neighbour, since several may be about one event. */
void lint_view_step(viewer *model, bool backward)
{
    if (!update_findings(model))
        return;
    const size_t count = model->findings.list.count;
    size_t index = 0;
    if (model->finding_shown && !place_compare(model->finding_place, model->cursor)) {
        index = model->finding_shown - backward;
    } else {
        while (index < count && model->findings.list.items[index].frame < model->cursor.frame)
            index++;
    }
    if (count)
        jump_to_finding(model, (index + count - backward) % count);
    else
        viewer_message(model, "lint found nothing");
}

static void say_item(viewer *model, pen *writer, size_t index)
{
    const evr_lint_finding *const found = &model->findings.list.items[index];
    pen rule = pen_column(writer, RULE_WIDTH), frame = pen_column(writer, FRAME_WIDTH);
    pen_text(&rule, STYLE_WARNING, evr_lint_rule_name(found->rule));
    pen_printf(&frame, STYLE_FAINT, "frame %" PRIu64, found->frame);
    pen_text(writer, STYLE_PLAIN, found->message);
}

static void say_advice(viewer *model, pen *writer)
{
    const evr_lint_finding *const found =
        &model->findings.list.items[model->lists[VIEW_LINT].cursor];
    pen_text(writer, STYLE_PLAIN, found->message);
    pen_newline(writer);
    PEN_SAY(writer, STYLE_FAINT, evr_say_counted, found->count, "time");
    pen_text(writer, STYLE_FAINT, found->site ? ", first at " : "");
    pen_text(writer, STYLE_FAINT, evr_recording_name(model->recording, found->site));
    pen_newline(writer);
    pen_newline(writer);
    pen_text(writer, STYLE_BOLD, evr_lint_rule_advice(found->rule));
}

static const char *why_empty(const viewer *model)
{
    if (!model->linted_size)
        return "Lint did not finish. Press 4 to try again.";
    if (model->findings.unchecked)
        return "Lint found nothing, but some rules need a full recording with times.";
    return "Lint found nothing.";
}

static void draw(viewer *model, grid *screen, rect area)
{
    if (!model->findings.list.count) {
        draw_notice(screen, area, why_empty(model));
        return;
    }
    rect pane = take_second_pane(screen, &area, ADVICE_ROWS);
    draw_items(model, screen, area, model->findings.list.count, say_item);
    pen title = take_heading(screen, &pane);
    pen_printf(&title, STYLE_HEADING, " finding %zu of %zu ", model->lists[VIEW_LINT].cursor + 1,
               model->findings.list.count);
    draw_scrolling_text(model, screen, pane, &(list){0}, say_advice);
}

static bool act(viewer *model, action wanted)
{
    if (wanted != ACTION_OPEN || !model->findings.list.count)
        return items_act(model, wanted);
    jump_to_finding(model, model->lists[VIEW_LINT].cursor);
    return true;
}

const view lint_view = {
    .title = "Lint", .draw = draw, .act = act, .enter = enter, .say_item = say_item};
