/* The replayed program's output, and the verdict on it. */
#include "viewer/panes/panes.h"

#include "viewer/panes/layout.h"

#include <inttypes.h>
#include <string.h>

enum {
    REPORT_TEXT_COLUMN = 12
};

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

static bool starts_with(const char *line, const char *start)
{
    return strncmp(line, start, strlen(start)) == 0;
}

/* Where a line's text begins: after its label, if it is a row of the report's table. */
static int text_column(const char *line, size_t size, bool in_table)
{
    const bool is_row = in_table && size > REPORT_TEXT_COLUMN && starts_with(line, "  ") &&
                        line[REPORT_TEXT_COLUMN - 1] == ' ' && line[REPORT_TEXT_COLUMN] != ' ';
    return is_row ? REPORT_TEXT_COLUMN : (int)strspn(line, " ");
}

/* The report is laid out for 80 columns: a heading, a table of labelled rows, and then sections.
 * Here each line is wrapped once, under its own text. So a hint's lines are first joined again, and
 * screens are cut instead. */
static void say_report(pen *writer, const char *report, bool has_sides)
{
    bool in_table = true, in_hint = false, in_screens = false;
    for (size_t size; *report; report += size + (report[size] == '\n')) {
        size = strcspn(report, "\n");
        const bool is_section = *report != ' ' && size && report[size - 1] == ':';
        in_table &= !is_section;
        const int column = text_column(report, size, in_table);
        if (in_hint && strspn(report, " ") == REPORT_TEXT_COLUMN) {
            pen_bytes(writer, STYLE_PLAIN, report + column - 1, size - (size_t)column + 1);
            continue;
        }
        in_hint = starts_with(report, "  hint ");
        if (has_sides && (starts_with(report, "  field ") || starts_with(report, "  expected ") ||
                          starts_with(report, "  actual ")))
            continue;
        if (writer->x > writer->area.x || !size)
            pen_newline(writer);
        pen_bytes(writer, STYLE_FAINT, report, (size_t)column);
        writer->margin = column < writer->area.width / 2 ? writer->x : writer->area.x;
        pen clipped = *writer;
        pen *const text = in_screens && column ? &clipped : writer;
        clipped.wraps = false;
        pen_bytes(text, is_section ? STYLE_HEADING : STYLE_PLAIN, report + column,
                  size - (size_t)column);
        in_screens = is_section ? starts_with(report, "The screens") : in_screens;
    }
}

static bool names_subject(const evr_finding *finding)
{
    return finding->kind == EVR_FOUND_DIVERGENCE && finding->subject[0];
}

static void say_verdict(viewer *model, pen *writer)
{
    const evr_finding *const finding = &model->replay.finding;
    char report[sizeof finding->verdict.report + 1] = "";
    memcpy(report, finding->verdict.report, sizeof finding->verdict.report);
    const bool has_sides = finding->expected[0] && finding->actual[0];
    if (has_sides)
        say_sides(writer, finding);
    /* The title has said how the report begins. */
    const char *const summary = names_subject(finding) ? strstr(report, ": ") : NULL;
    say_report(writer, summary ? summary + 2 : report, has_sides && names_subject(finding));
}

void verdict_draw(viewer *model, grid *screen, rect area)
{
    const evr_finding *const finding = &model->replay.finding;
    viewer_on_wheel(model, area, ACTION_DETAIL_UP, ACTION_DETAIL_DOWN);
    pen title = take_heading(screen, &area);
    verdict_say(&title, finding, " ");
    if (names_subject(finding)) {
        SAY_PART(&title, STYLE_HEADING, finding->subject);
        pen_text(&title, STYLE_HEADING, finding->field[0] ? "." : "");
        SAY_PART(&title, STYLE_HEADING, finding->field);
        pen_printf(&title, STYLE_PLAIN, " in frame %" PRIu64 " ", finding->frame);
    }
    draw_scrolling_text(model, screen, area, &model->detail_lines, say_verdict);
}
