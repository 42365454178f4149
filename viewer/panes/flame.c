/* A frame may have far more spans than the chart has cells. So each cell keeps only the longest
 * span that touches it, and a run of cells with the same span is drawn as one block. The cells are
 * filled again only when the viewport changes, and pages that lie outside it are skipped by their
 * summaries. */
#include "viewer/panes/flame.h"

#include "base/assertion.h"
#include "tools/analysis/wording/wording.h"
#include "viewer/navigation/cursor.h"
#include "viewer/panes/layout.h"
#include "viewer/panes/row_text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    NARROWEST_NS = 40,
    TICK_COLUMNS = 14
};

typedef struct interval {
    double from_ns, to_ns;
} interval;

void flame_free(flame *chart)
{
    free(chart->cells.items);
}

static evr_stored_frame cursor_frame(viewer *model)
{
    evr_stored_frame frame = {0};
    evr_recording_frame(model->recording, model->cursor.frame, &frame);
    if (!frame.finished && model->run->duration_ns > frame.time_ns)
        frame.duration_ns = model->run->duration_ns - frame.time_ns;
    return frame;
}

/* What never ended, or ended in a later frame, runs to this frame's end. */
static interval row_interval(const evr_stored_frame *frame, const row *shown)
{
    const double from_ns = (double)shown->time_ns - (double)frame->time_ns;
    const double end_ns = fmax(from_ns, (double)frame->duration_ns);
    return (interval){
        from_ns, shown->unfinished ? end_ns : fmin(from_ns + (double)shown->duration_ns, end_ns)};
}

static interval page_interval(const evr_stored_frame *frame, const page *summary)
{
    const double last_ns = (double)summary->last_ns - (double)frame->time_ns;
    return (interval){(double)summary->first_ns - (double)frame->time_ns,
                      summary->has_unfinished ? (double)frame->duration_ns
                                              : fmin(last_ns, (double)frame->duration_ns)};
}

static void set_window(viewer *model, double from_ns, double span_ns)
{
    flame_viewport *const viewport = &model->chart.wanted;
    const double whole_ns = fmax((double)cursor_frame(model).duration_ns, NARROWEST_NS);
    viewport->span_ns = fmin(fmax(span_ns, NARROWEST_NS), whole_ns);
    viewport->from_ns = fmax(0, fmin(from_ns, whole_ns - viewport->span_ns));
}

/* Most of a frame is usually sleep, so the window starts on the part that is not. */
static void fit_frame(viewer *model)
{
    const evr_stored_frame frame = cursor_frame(model);
    interval busy = {INFINITY, -INFINITY};
    const page *summary;
    for (size_t i = 0; !model->chart.whole_frame &&
                       (summary = row_cache_page(&model->flow.rows, frame.number, i));
         i++)
        if (summary->first_ns <= summary->last_ns)
            busy = (interval){fmin(busy.from_ns, page_interval(&frame, summary).from_ns),
                              fmax(busy.to_ns, page_interval(&frame, summary).to_ns)};
    if (busy.from_ns > busy.to_ns)
        busy = (interval){0, (double)frame.duration_ns};
    set_window(model, busy.from_ns, busy.to_ns - busy.from_ns);
}

static void follow_cursor(viewer *model)
{
    flame *const chart = &model->chart;
    const flame_viewport *const viewport = &chart->wanted;
    if (viewport->span_ns <= 0 || viewport->frame != model->cursor.frame ||
        (model->following && viewport->version != model->flow.rows.version))
        fit_frame(model);
    chart->wanted.frame = model->cursor.frame;
    chart->wanted.version = model->flow.rows.version;
    if (!place_compare(chart->followed, model->cursor))
        return;
    chart->followed = model->cursor;
    const evr_stored_frame frame = cursor_frame(model);
    const row here = cursor_row(model);
    const interval at = row_interval(&frame, &here);
    if (here.is_span &&
        (at.to_ns < viewport->from_ns || at.from_ns > viewport->from_ns + viewport->span_ns))
        set_window(model, at.from_ns - viewport->span_ns / 4, viewport->span_ns);
}

/* The middle of what can be seen of the selection stays where it is. */
static void zoom(viewer *model, interval selected, double factor)
{
    const flame_viewport *const viewport = &model->chart.wanted;
    const double from_ns = fmax(selected.from_ns, viewport->from_ns);
    const double to_ns = fmin(selected.to_ns, viewport->from_ns + viewport->span_ns);
    const double pivot_ns =
        from_ns <= to_ns ? (from_ns + to_ns) / 2 : viewport->from_ns + viewport->span_ns / 2;
    set_window(model, pivot_ns - (pivot_ns - viewport->from_ns) * factor,
               viewport->span_ns * factor);
}

bool flame_act(viewer *model, action wanted)
{
    if (wanted < ACTION_ZOOM_IN || wanted > ACTION_PAN_RIGHT)
        return false;
    follow_cursor(model);
    const flame_viewport *const viewport = &model->chart.wanted;
    const evr_stored_frame frame = cursor_frame(model);
    const row here = cursor_row(model);
    const interval selected = row_interval(&frame, &here);
    if (wanted == ACTION_ZOOM_IN || wanted == ACTION_ZOOM_OUT) {
        zoom(model, selected, wanted == ACTION_ZOOM_IN ? 0.5 : 2);
    } else if (wanted == ACTION_PAN_LEFT || wanted == ACTION_PAN_RIGHT) {
        set_window(model,
                   viewport->from_ns + viewport->span_ns / (wanted == ACTION_PAN_LEFT ? -4 : 4),
                   viewport->span_ns);
    } else if (wanted == ACTION_ZOOM_SPAN && here.is_span) {
        set_window(model, selected.from_ns, selected.to_ns - selected.from_ns);
    } else {
        model->chart.whole_frame = wanted == ACTION_ZOOM_FRAME && !model->chart.whole_frame;
        fit_frame(model);
    }
    return true;
}

/* The columns that an interval covers: at least one, unless it is out of sight. */
static bool find_columns(const flame_viewport *viewport, interval at, int *first, int *end)
{
    const double from = (at.from_ns - viewport->from_ns) / viewport->span_ns * viewport->width;
    const double to = (at.to_ns - viewport->from_ns) / viewport->span_ns * viewport->width;
    if (to < 0 || from > viewport->width || (to == 0 && from < 0) ||
        (from == viewport->width && to > from))
        return false;
    *first = clamp_int((int)lround(fmax(from, 0)), 0, viewport->width - 1);
    *end = clamp_int((int)lround(fmin(to, viewport->width)), *first + 1, viewport->width);
    return true;
}

static void fill_row(flame *chart, const evr_stored_frame *frame, uint32_t index, const row *shown)
{
    const flame_viewport *const viewport = &chart->wanted;
    const uint32_t lane = shown->depth - viewport->first_depth;
    int x, end;
    if (!shown->is_span || shown->thread != viewport->thread || lane >= (uint32_t)viewport->lanes ||
        !find_columns(viewport, row_interval(frame, shown), &x, &end))
        return;
    EVR_ASSERT(0 <= x && x < end && end <= viewport->width);
    for (flame_cell *cells = &chart->cells.items[(size_t)lane * (size_t)viewport->width]; x < end;
         x++)
        if (!cells[x].index || cells[x].shown.duration_ns < shown->duration_ns)
            cells[x] = (flame_cell){index, *shown};
}

static bool same_viewport(const flame_viewport *a, const flame_viewport *b)
{
    return a->frame == b->frame && a->version == b->version && a->from_ns == b->from_ns &&
           a->span_ns == b->span_ns && a->thread == b->thread && a->first_depth == b->first_depth &&
           a->width == b->width && a->lanes == b->lanes;
}

static bool fill_cells(viewer *model, const evr_stored_frame *frame)
{
    flame *const chart = &model->chart;
    const size_t count = (size_t)chart->wanted.width * (size_t)chart->wanted.lanes;
    if (same_viewport(&chart->wanted, &chart->filled))
        return true;
    if (!EVR_ARRAY_RESERVE(&chart->cells, count))
        return false;
    memset(chart->cells.items, 0, count * sizeof *chart->cells.items);
    const page *summary;
    int first, end;
    for (size_t i = 0; (summary = row_cache_page(&model->flow.rows, frame->number, i)); i++) {
        if (summary->first_ns > summary->last_ns ||
            !find_columns(&chart->wanted, page_interval(frame, summary), &first, &end))
            continue;
        if (i && !evr_monitor_tick(model->flow.rows.monitor, summary->first_row, 0))
            break;
        const uint32_t end_row = summary->first_row + summary->row_count;
        row shown;
        for (place at = {frame->number, summary->first_row};
             at.row < end_row && row_cache_get(&model->flow.rows, at, &shown); at.row++)
            fill_row(chart, frame, at.row, &shown);
    }
    chart->filled = model->cancelled ? (flame_viewport){0} : chart->wanted;
    return true;
}

static void draw_block(viewer *model, grid *screen, rect block, uint32_t index, const row *shown)
{
    const bool selected = index == model->cursor.row;
    const cell_style style =
        selected ? STYLE_REVERSE | STYLE_BOLD : STYLE_REVERSE | row_colour(shown);
    grid_fill(screen, block, L' ', style);
    pen writer = pen_in(screen, block, 0);
    pen_symbols(&writer, style, selected ? L'›' : L'▏', 1);
    if (block.width > 2)
        row_say_name(model->recording, &writer, style, shown);
    if (pen_room(&writer) > 8 && !shown->unfinished) {
        writer.x++;
        PEN_SAY(&writer, style, evr_say_duration, shown->duration_ns);
    }
    if (index)
        viewer_on_click(model, block, ACTION_PICK_ROW,
                        (click_target){.at = {model->cursor.frame, index}});
}

static void draw_lanes(viewer *model, grid *screen, rect area, const evr_stored_frame *frame)
{
    const flame_viewport *const viewport = &model->chart.wanted;
    for (int lane = 0; lane < viewport->lanes; lane++) {
        const flame_cell *const cells =
            &model->chart.cells.items[(ptrdiff_t)lane * viewport->width];
        for (int x = 0, end; x < viewport->width; x = end) {
            for (end = x + 1; end < viewport->width && cells[end].index == cells[x].index;)
                end++;
            if (cells[x].index)
                draw_block(model, screen, (rect){area.x + x, area.y + lane, end - x, 1},
                           cells[x].index, &cells[x].shown);
        }
    }
    /* The selection shows even where a longer neighbour shares its cell. */
    const row here = cursor_row(model);
    int first, end;
    if (here.is_span && find_columns(viewport, row_interval(frame, &here), &first, &end))
        draw_block(model, screen,
                   (rect){area.x + first, area.y + (int)(here.depth - viewport->first_depth),
                          end - first, 1},
                   model->cursor.row, &here);
}

/* The least of 1, 2, 5, 10, 20 and so on that is not below `least_ns`. */
static double round_step_ns(double least_ns)
{
    const double decade = pow(10, floor(log10(least_ns))), ratio = least_ns / decade;
    if (ratio > 2)
        return decade * (ratio > 5 ? 10 : 5);
    return decade * (ratio > 1 ? 2 : 1);
}

/* Ticks fall on round numbers, counted from the window's left edge. */
static void draw_axis(const flame_viewport *viewport, grid *screen, rect line)
{
    const double step_ns = round_step_ns(fmax(1, viewport->span_ns * TICK_COLUMNS / line.width));
    for (int tick = 0; tick * step_ns < viewport->span_ns; tick++) {
        pen writer = pen_in(screen, line, 0);
        writer.x += (int)lround(tick * step_ns / viewport->span_ns * line.width);
        if (pen_room(&writer) < TICK_COLUMNS - 4 && tick)
            break;
        pen_text(&writer, STYLE_RULE, tick ? "▏+" : "▏");
        PEN_SAY(&writer, STYLE_FAINT, evr_say_duration,
                (int64_t)(tick ? tick * step_ns : viewport->from_ns));
    }
}

void flame_draw(viewer *model, grid *screen, rect area)
{
    if (!viewer_has_times(model) || model->run->setup.lean) {
        draw_notice(screen, area,
                    "This recording has no handler times to chart. To get them, replay it with evr "
                    "replay --record.");
        return;
    }
    viewer_on_wheel(model, area, ACTION_ZOOM_IN, ACTION_ZOOM_OUT);
    const rect axis = rect_take_top(&area, 1), root = rect_take_top(&area, 1);
    if (area.width < 1 || area.height < 1)
        return;
    follow_cursor(model);
    flame_viewport *const viewport = &model->chart.wanted;
    const row here = cursor_row(model);
    viewport->width = area.width;
    viewport->lanes = area.height;
    viewport->thread = here.thread;
    viewport->first_depth =
        here.depth > (uint32_t)area.height ? here.depth - (uint32_t)area.height / 2 : 1;
    const evr_stored_frame frame = cursor_frame(model);
    draw_axis(viewport, screen, axis);
    draw_block(
        model, screen, root, 0,
        &(row){.kind = EVR_RECORD_FRAME, .id = frame.number, .duration_ns = frame.duration_ns});
    if (fill_cells(model, &frame))
        draw_lanes(model, screen, area, &frame);
    const page *const first = row_cache_page(&model->flow.rows, frame.number, 0);
    if (first && first->ends_frame && first->first_ns > first->last_ns)
        draw_notice(screen, area, "No delivery began in this frame; } goes to the next one.");
}
