/* Drawing the flame chart. A span that is at least a column wide is a block. Narrower ones share a
 * column, which becomes a bar as tall as the share of its time that they fill, so that a thread
 * which is mostly idle looks it at any zoom. */
#include "viewer/panes/flame.h"

#include "tools/analysis/wording/wording.h"
#include "viewer/navigation/cursor.h"
#include "viewer/panes/layout.h"
#include "viewer/panes/row_text.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum {
    TICK_COLUMNS = 14,
    NAME_COLUMNS = 10,
    LANES_MAX = 128,
    LEGEND_HANDLERS_MAX = 32
};

/* A thread's tracks, and the rows that they are given. */
typedef struct lane {
    uint32_t thread;
    uint32_t first_level, levels;
    int height;
} lane;

typedef struct lane_list {
    lane items[LANES_MAX];
    size_t count;
    size_t left_out;
} lane_list;

void flame_free(flame *self)
{
    chart_free(&self->cells);
    evr_map_free(&self->hues);
}

static cell_style colour_of(flame *self, const row *shown)
{
    if (shown->kind != EVR_RECORD_CALL || shown->unfinished)
        return row_colour(shown);
    if (!evr_map_get(&self->hues, shown->handler))
        evr_map_put(&self->hues, shown->handler, self->hues.count + 1);
    return STYLE_FIRST_HUE +
           (cell_style)((evr_map_get(&self->hues, shown->handler) - 1) % STYLE_HUES);
}

static bool is_under_selected_frame(viewer *model, rect block, int line_x)
{
    const row here = cursor_row(model);
    int first, end;
    return here.kind == EVR_RECORD_FRAME &&
           chart_columns(&model->chart.wanted, row_interval(model->run, &here), &first, &end) &&
           line_x + first < block.x + block.width && line_x + end > block.x;
}

static void draw_block(viewer *model, grid *screen, rect block, const row *shown, bool selected)
{
    const cell_style style =
        STYLE_REVERSE | (selected ? STYLE_BOLD : colour_of(&model->chart, shown));
    grid_fill(screen, block, L' ', style);
    pen writer = pen_in(screen, block, 0);
    pen_symbols(&writer, style, selected ? L'›' : L'▏', 1);
    if (shown->kind == EVR_RECORD_FRAME) {
        /* Part of a number would be another number. */
        char label[32];
        const int size = snprintf(label, sizeof label, "frame %" PRIu64, shown->id);
        const int skipped = size > pen_room(&writer) ? (int)strlen("frame ") : 0;
        pen_text(&writer, style, size - skipped > pen_room(&writer) ? "" : label + skipped);
    } else if (block.width > 2) {
        row_say_name(model->recording, &writer, style, shown);
    }
    if (pen_room(&writer) > 8 && !shown->unfinished) {
        writer.x++;
        PEN_SAY(&writer, style, evr_say_duration, shown->duration_ns);
    }
}

static bool same_span(const row *a, const row *b)
{
    return a->kind == b->kind && a->id == b->id && a->call == b->call;
}

static void draw_track(viewer *model, grid *screen, rect line, const chart_track *track)
{
    const wchar_t *const bars = screen->ascii ? L".,:;-=+*#" : L"·▁▂▃▄▅▆▇█";
    for (int x = 0, end; line.height && x < line.width; x = end) {
        const chart_cell *const first = &track->cells[x];
        for (end = x + 1; first->is_block && end < line.width &&
                          same_span(&track->cells[end].longest, &first->longest);)
            end++;
        const rect block = {line.x + x, line.y, end - x, 1};
        if (!first->longest.kind)
            continue;
        /* What the selection left of another frame's number would seem to be its own. */
        if (!track->level && is_under_selected_frame(model, block, line.x))
            grid_fill(screen, block, L' ', STYLE_REVERSE | STYLE_GREY);
        else if (first->is_block || !track->level)
            draw_block(model, screen, block, &first->longest, false);
        else
            grid_fill(screen, block, bars[lround(fmin(first->busy, 1) * 8)],
                      colour_of(&model->chart, &first->longest));
        if (first->at.row || !track->level)
            viewer_on_click(model, block, ACTION_PICK_ROW, (click_target){.at = first->at});
    }
}

/* The selection shows even where a longer neighbour shares its cell. */
static void draw_selection(viewer *model, grid *screen, rect line, const row *here)
{
    int first, end;
    if (line.height &&
        chart_columns(&model->chart.wanted, row_interval(model->run, here), &first, &end))
        draw_block(model, screen, (rect){line.x + first, line.y, end - first, 1}, here, true);
}

/* If there are more threads than rows, those are listed that end with the cursor's. */
static void list_lanes(lane_list *lanes, const chart *cells, uint32_t cursor_thread, int height)
{
    const size_t most = (size_t)clamp_int(height, 1, LANES_MAX);
    const chart_viewport *const viewport = &cells->viewport;
    lanes->count = lanes->left_out = 0;
    for (size_t i = 0; i < cells->tracks.count; i++) {
        const chart_track *const track = &cells->tracks.items[i];
        const bool is_new = !i || track->thread != track[-1].thread;
        lanes->left_out += is_new && lanes->count == most;
        if (is_new && lanes->count == most && track->thread <= cursor_thread)
            memmove(lanes->items, lanes->items + 1, --lanes->count * sizeof *lanes->items);
        if (is_new && lanes->count < most)
            lanes->items[lanes->count++] = (lane){
                track->thread,
                track->thread == viewport->deep_thread ? viewport->skipped_levels + 1 : 1, 1, 1};
        lane *const last = &lanes->items[lanes->count - 1];
        if (last->thread == track->thread && track->level)
            last->levels = track->level - last->first_level + 1;
    }
}

/* The rows go round the lanes, one at a time, until each has all that it needs. */
static void share_height(lane_list *lanes, int height)
{
    int spare = height - (int)lanes->count;
    for (int before = spare + 1; spare > 0 && spare < before;) {
        before = spare;
        for (lane *each = lanes->items; spare && each < lanes->items + lanes->count; each++)
            if ((uint32_t)each->height < each->levels) {
                each->height++;
                spare--;
            }
    }
}

static void draw_lane_name(viewer *model, grid *screen, rect area, const lane *shown,
                           bool is_current)
{
    grid_fill(screen, rect_take_right(&area, 1), L'│', STYLE_RULE);
    const cell_style style = is_current ? STYLE_BOLD : STYLE_YELLOW;
    const evr_name_id name = evr_recording_thread_name(model->recording, shown->thread,
                                                       (int64_t)model->chart.wanted.from_ns);
    pen writer = pen_in(screen, area, 0);
    if (!shown->thread)
        pen_text(&writer, style, "logic");
    else if (name)
        pen_name(&writer, style, evr_recording_name(model->recording, name));
    else
        pen_printf(&writer, style, "thread %" PRIu32, shown->thread);
}

static void draw_lane(viewer *model, grid *screen, rect area, lane shown, const row *here)
{
    const chart *const cells = &model->chart.cells;
    const bool has_cursor = here->thread == shown.thread;
    const uint32_t last_level = shown.first_level + shown.levels - 1;
    draw_lane_name(model, screen, rect_take_left(&area, area.width - cells->viewport.width), &shown,
                   has_cursor);
    if (has_cursor && here->is_span && here->level >= shown.first_level + (uint32_t)area.height)
        shown.first_level = here->level - (uint32_t)area.height + 1;
    for (size_t i = 0; i < cells->tracks.count; i++) {
        const chart_track *const track = &cells->tracks.items[i];
        if (track->thread == shown.thread && track->level >= shown.first_level)
            draw_track(model, screen, rect_row(area, (int)(track->level - shown.first_level)),
                       track);
    }
    if (has_cursor && here->is_span)
        draw_selection(model, screen, rect_row(area, (int)(here->level - shown.first_level)), here);
    /* It has more levels than it could be given rows. */
    if (area.x && area.height && last_level >= shown.first_level + (uint32_t)area.height)
        grid_put(screen, area.x - 1, area.y + area.height - 1, L'↓', STYLE_KEY);
}

/* The least of 1, 2, 5, 10, 20 and so on that is not below `least_ns`. */
static double round_step_ns(double least_ns)
{
    const double decade = pow(10, floor(log10(least_ns))), ratio = least_ns / decade;
    if (ratio > 2)
        return decade * (ratio > 5 ? 10 : 5);
    return decade * (ratio > 1 ? 2 : 1);
}

/* The left edge has its time: in the cursor's frame if the window is inside that, and otherwise in
 * the run. The ticks fall on round distances from there. */
static void draw_axis(viewer *model, grid *screen, rect line)
{
    const chart_viewport *const viewport = &model->chart.wanted;
    const evr_range frames = model->chart.cells.frames;
    evr_stored_frame frame;
    pen writer = pen_in(screen, line, 0);
    pen_text(&writer, STYLE_RULE, "▏");
    if (frames.first == model->cursor.frame && frames.last == frames.first &&
        evr_recording_frame(model->recording, frames.first, &frame))
        PEN_SAY(&writer, STYLE_FAINT, evr_say_duration, (int64_t)viewport->from_ns - frame.time_ns);
    else
        PEN_SAY(&writer, STYLE_FAINT, evr_say_time, (int64_t)viewport->from_ns);
    const double step_ns =
        round_step_ns(fmax(1, viewport->span_ns * (double)TICK_COLUMNS / line.width));
    for (int tick = 1; tick * step_ns < viewport->span_ns; tick++) {
        writer.x = line.x + (int)lround(tick * step_ns / viewport->span_ns * line.width);
        if (pen_room(&writer) < TICK_COLUMNS - 4)
            break;
        pen_text(&writer, STYLE_RULE, "▏+");
        PEN_SAY(&writer, STYLE_FAINT, evr_say_duration, (int64_t)(tick * step_ns));
    }
}

/* The handlers whose bars have no room for a name. */
static void say_handlers(viewer *model, pen *writer)
{
    const chart *const cells = &model->chart.cells;
    evr_name_id listed[LEGEND_HANDLERS_MAX];
    size_t count = 0;
    for (size_t i = 0; i < cells->tracks.count; i++)
        for (int x = 0; x < cells->viewport.width && count < LEGEND_HANDLERS_MAX; x++) {
            const chart_cell *const each = &cells->tracks.items[i].cells[x];
            size_t known = 0;
            while (known < count && listed[known] != each->longest.handler)
                known++;
            if (each->longest.kind != EVR_RECORD_CALL || each->is_block || known < count)
                continue;
            listed[count++] = each->longest.handler;
            const cell_style colour = colour_of(&model->chart, &each->longest);
            pen_text(writer, colour | STYLE_SYMBOL, " ■ ");
            pen_name(writer, colour, evr_recording_name(model->recording, each->longest.handler));
        }
}

static void draw_legend(viewer *model, grid *screen, rect line, const lane_list *lanes)
{
    const chart *const cells = &model->chart.cells;
    const double read = (cells->read_ns - cells->viewport.from_ns) / cells->viewport.span_ns;
    pen writer = pen_in(screen, line, 0);
    if (isfinite(read))
        pen_printf(&writer, STYLE_WARNING, " %s %.0f%%",
                   cells->is_reading ? "reading" : "read only",
                   floor(fmin(fmax(read, 0), 0.99) * 100));
    if (cells->frames.first < cells->frames.last)
        pen_printf(&writer, STYLE_BOLD, " frames %" PRIu64 " to %" PRIu64 " ", cells->frames.first,
                   cells->frames.last);
    if (lanes->left_out || cells->lacks_tracks)
        pen_printf(&writer, STYLE_WARNING, " %s%zu more lanes ", cells->lacks_tracks ? "over " : "",
                   lanes->left_out);
    say_handlers(model, &writer);
}

static void shade_unread(const chart *cells, grid *screen, rect area)
{
    const double read = (cells->read_ns - cells->viewport.from_ns) / cells->viewport.span_ns;
    const int unread = area.width - (int)(fmin(fmax(read, 0), 1) * area.width);
    grid_fill(screen, rect_take_right(&area, unread), screen->ascii ? L'?' : L'░', STYLE_FAINT);
}

/* Before a last stretch no call was kept, which must not look as if none was made. */
static void hatch_lean_part(viewer *model, grid *screen, rect area)
{
    const chart_viewport *const viewport = &model->chart.wanted;
    const double share =
        ((double)model->run->stretch.time_ns - viewport->from_ns) / viewport->span_ns;
    if (model->run->stretch.history != EVR_HISTORY_LEAN || share <= 0)
        return;
    area.width = (int)lround(fmin(share, 1) * area.width);
    grid_fill(screen, area, screen->ascii ? L'/' : L'╱', STYLE_FAINT);
    pen writer = pen_in(screen, area, area.height - 1);
    pen_text(&writer, STYLE_WARNING, " lean: no calls were kept ");
}

static void choose_viewport(viewer *model, rect area, const row *here)
{
    flame *const self = &model->chart;
    const chart *const cells = &self->cells;
    evr_record job;
    flame_follow_cursor(model);
    self->has_threads =
        self->has_threads || model->run->side_events ||
        evr_recording_mark(model->recording, EVR_RECORD_JOB, 0, &job) ||
        (cells->tracks.count && cells->tracks.items[cells->tracks.count - 1].thread);
    const bool has_names = self->has_threads && area.width > 3 * NAME_COLUMNS;
    const bool is_deep = here->is_span && here->level > (uint32_t)area.height;
    self->wanted.width = area.width - (has_names ? NAME_COLUMNS : 0);
    self->wanted.levels = (uint32_t)area.height + 1;
    self->wanted.deep_thread = is_deep ? here->thread : 0;
    self->wanted.skipped_levels = is_deep ? here->level - (uint32_t)area.height / 2 - 1 : 0;
}

void flame_draw(viewer *model, grid *screen, rect area)
{
    if (!viewer_has_times(model) || !evr_run_is_traced(model->run)) {
        draw_notice(screen, area,
                    "This recording has no handler times to chart. To get them, replay it with evr "
                    "replay --record.");
        return;
    }
    viewer_on_wheel(model, area, ACTION_ZOOM_IN, ACTION_ZOOM_OUT);
    rect axis = rect_take_top(&area, 1), frames = rect_take_top(&area, 1);
    const rect legend = rect_take_bottom(&area, area.height > 3 && model->view == VIEW_TIMELINE);
    if (area.width < 1 || area.height < 1)
        return;
    const row here = cursor_row(model);
    chart *const cells = &model->chart.cells;
    choose_viewport(model, area, &here);
    chart_show(cells, &model->flow, model->cursor.frame, model->chart.wanted);
    model->chart.is_shown = true;
    if (!cells->tracks.count)
        return;
    axis = rect_take_right(&axis, cells->viewport.width);
    frames = rect_take_right(&frames, cells->viewport.width);
    draw_axis(model, screen, axis);
    shade_unread(cells, screen, (rect){frames.x, frames.y, frames.width, area.height + 1});
    hatch_lean_part(model, screen, (rect){frames.x, area.y, frames.width, area.height});
    draw_track(model, screen, frames, cells->tracks.items);
    if (here.kind == EVR_RECORD_FRAME)
        draw_selection(model, screen, frames, &here);
    lane_list lanes;
    list_lanes(&lanes, cells, here.thread, area.height);
    share_height(&lanes, area.height);
    if (cells->tracks.count == 1 && !isfinite(cells->read_ns) && !model->chart.has_threads &&
        evr_run_is_traced_at(model->run, (int64_t)cells->viewport.from_ns))
        draw_notice(screen, area, "No delivery or zone is in sight; } goes to the next event.");
    for (size_t i = 0; i < lanes.count; i++)
        draw_lane(model, screen, rect_take_top(&area, lanes.items[i].height), lanes.items[i],
                  &here);
    draw_legend(model, screen, legend, &lanes);
}
