/* The replayed program's output, and the verdict on it. */
#include "viewer/panes/panes.h"

#include "viewer/panes/layout.h"

#include <string.h>

void program_pane_draw(viewer *model, grid *screen, rect area)
{
    const console *const output = &model->replay.output;
    viewer_on_click(model, area, ACTION_VIEW_OUTPUT, (click_target){0});
    pen title = take_heading(screen, &area);
    pen_text(&title, STYLE_HEADING, " output ");
    console_draw(output, console_resting_row(output, area.height), 0, screen, area);
}

void verdict_say(pen *writer, const evr_finding *finding, const char *after)
{
    static const char *const words[] = {
        [EVR_FOUND_MATCH] = "matched",       [EVR_FOUND_SURVIVAL] = "survived",
        [EVR_FOUND_DIVERGENCE] = "diverged", [EVR_FOUND_CRASH] = "crashed",
        [EVR_FOUND_EXIT] = "exited",         [EVR_FOUND_HANG] = "hung",
        [EVR_FOUND_PROCESS] = "failed"};
    const size_t kind =
        finding->verdict.result == EVR_CANNOT_VERIFY ? EVR_FOUND_UNVERIFIABLE : finding->kind;
    const cell_style style =
        finding->verdict.result == EVR_MATCHED ? STYLE_GREEN | STYLE_BOLD : STYLE_ERROR;
    pen_printf(writer, style, " %s%s",
               kind < EVR_COUNT_OF(words) && words[kind] ? words[kind] : "cannot verify", after);
}

/* The program wrote this text, so it may lack a terminator. */
#define SAY_PART(writer, style, part) pen_bytes(writer, style, part, strnlen(part, sizeof(part)))

static int say_side(pen column, const char *title, cell_style style, const char *text)
{
    column.margin = column.x = column.area.x;
    pen_text(&column, STYLE_HEADING | STYLE_UNDERLINE, title);
    pen_newline(&column);
    pen_bytes(&column, style, text, strnlen(text, EVR_FINDING_TEXT));
    return column.y;
}

static void say_sides(pen *writer, const evr_finding *finding)
{
    pen left = *writer, right = *writer;
    left.area.width = writer->area.width / 2 - 1;
    rect_take_left(&right.area, writer->area.width / 2 + 1);
    if (left.area.width < 1 || right.area.width < 1)
        return;
    const int left_end = say_side(left, "expected", STYLE_GREEN | STYLE_BOLD, finding->expected);
    const int right_end = say_side(right, "actual", STYLE_ERROR, finding->actual);
    for (const int end = left_end > right_end ? left_end : right_end; writer->y <= end;
         pen_newline(writer)) {
        writer->x += left.area.width;
        pen_symbols(writer, STYLE_RULE, L'│', 1);
    }
}

static void say_report(pen *writer, const char *report, size_t size)
{
    for (const char *line = report, *end; line < report + size; line = end + 1) {
        end = memchr(line, '\n', size - (size_t)(line - report));
        end = end ? end : report + size;
        pen_bytes(writer, STYLE_PLAIN, line, (size_t)(end - line));
        pen_newline(writer);
    }
}

static void say_verdict(viewer *model, pen *writer)
{
    const evr_finding *const finding = &model->replay.finding;
    const char *const report = finding->verdict.report;
    if (finding->expected[0] && finding->actual[0]) {
        say_sides(writer, finding);
        pen_newline(writer);
    }
    say_report(writer, report, strnlen(report, sizeof finding->verdict.report));
}

void verdict_draw(viewer *model, grid *screen, rect area)
{
    const evr_finding *const finding = &model->replay.finding;
    viewer_on_wheel(model, area, ACTION_DETAIL_UP, ACTION_DETAIL_DOWN);
    pen title = take_heading(screen, &area);
    verdict_say(&title, finding, " ");
    if (finding->kind == EVR_FOUND_DIVERGENCE && finding->subject[0]) {
        SAY_PART(&title, STYLE_HEADING, finding->subject);
        pen_text(&title, STYLE_HEADING, finding->field[0] ? "." : "");
        SAY_PART(&title, STYLE_HEADING, finding->field);
        pen_text(&title, STYLE_PLAIN, " ");
    }
    draw_scrolling_text(model, screen, area, &model->detail_lines, say_verdict);
}
