/* The strip of frame times, and the line under it that shows the filter. */
#include "viewer/panes/panes.h"

#include "tools/analysis/wording/wording.h"
#include "viewer/navigation/navigation.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    /* One huge frame, such as a loading screen, must not flatten the rest. */
    TALLEST_IN_MEDIANS = 4,
    WIDEST_BAR = 8,
    AXIS_COLUMNS = 10,
    SCALE_COLUMNS_MAX = 512
};

/* value * times / over, without overflow. */
static uint64_t scale(uint64_t value, uint64_t times, uint64_t over)
{
    return value / over * times + (uint64_t)((double)(value % over) * (double)times / (double)over);
}

/* Of those that have ended. */
static uint64_t kept_frames(const evr_run *run)
{
    return run->frames - evr_run_first_frame(run);
}

static int column_of(const evr_run *run, uint64_t number, int width)
{
    const uint64_t frames = kept_frames(run), first = evr_run_first_frame(run);
    const uint64_t frame = number > first ? number - first : 0;
    if (frame >= frames)
        return width - 1;
    const double middle =
        ((double)frame + (frames < (uint64_t)width ? 0.5 : 0.999)) / (double)frames;
    return clamp_int((int)(middle * width), 0, width - 1);
}

/* The frames from `first` up to `end` share a column, which shows the heaviest. */
typedef struct strip_column {
    uint64_t first, end;
    weighed_frame worst;
} strip_column;

static strip_column find_column(viewer *model, int x, int width)
{
    const uint64_t start = evr_run_first_frame(model->run);
    const uint64_t first = start + scale(kept_frames(model->run), (uint64_t)x, (uint64_t)width);
    const uint64_t next = start + scale(kept_frames(model->run), (uint64_t)x + 1, (uint64_t)width);
    const uint64_t end = next > first ? next : first + 1;
    return (strip_column){first, end,
                          overview_heaviest(&model->frames, model->recording, first, end)};
}

typedef struct strip_scale {
    double tallest;
    uint64_t slow_ns;
} strip_scale;

static int compare_weights(const void *a, const void *b)
{
    const uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

/* A column is slow compared with the median column, not the median frame. In a long recording every
 * column holds some slow frame, and they would all be red. */
static strip_scale find_scale(viewer *model, int width)
{
    uint64_t weights[SCALE_COLUMNS_MAX];
    const int count = clamp_int(width, 1, SCALE_COLUMNS_MAX);
    for (int x = 0; x < count; x++)
        weights[x] = find_column(model, x, count).worst.weight;
    qsort(weights, (size_t)count, sizeof *weights, compare_weights);
    const uint64_t median = weights[(count - 1) / 2];
    const double most = (double)weights[count - 1],
                 limit = median ? (double)TALLEST_IN_MEDIANS * (double)median : most;
    return (strip_scale){fmax(fmax(1, 2 * (double)median), fmin(most, limit)),
                         evr_slow_frame_ns(median)};
}

static void draw_bar(grid *screen, rect column, double share, cell_style style)
{
    static const wchar_t eighths[] = L" ▁▂▃▄▅▆▇█";
    const int length =
        clamp_int((int)((share < 1 ? share : 1) * column.height * 8 + 0.5), 1, column.height * 8);
    for (int y = 0; y < column.height; y++)
        grid_put(screen, column.x, column.y + column.height - 1 - y,
                 eighths[clamp_int(length - 8 * y, 0, 8)], style);
}

static void say_weight(viewer *model, pen *writer, double weight)
{
    pen_symbols(writer, STYLE_RULE, L'▏', 1);
    if (viewer_has_times(model))
        PEN_SAY(writer, STYLE_FAINT, evr_say_duration, (int64_t)fmin(weight, 0x1p62));
    else
        pen_printf(writer, STYLE_FAINT, "%.0f ev", weight);
}

/* Each label is for the top of its row. */
static void draw_axis(viewer *model, grid *screen, rect area, double tallest)
{
    grid_fill(screen, (rect){area.x, area.y, area.width > 0, area.height}, L'▏', STYLE_RULE);
    for (int y = 0; area.width && y < area.height; y += 2) {
        pen writer = pen_in(screen, area, y);
        say_weight(model, &writer, tallest * (area.height - y) / area.height);
    }
}

/* A column whose frames are not all read yet is faint, since it may still grow. */
static void draw_bars(viewer *model, grid *screen, rect bars, strip_scale by)
{
    for (int x = 0; x < bars.width; x++) {
        const strip_column shown = find_column(model, x, bars.width);
        const weighed_frame worst = shown.worst;
        uint64_t match = shown.first;
        const bool selected = match_set_nearest(&model->flow.matches, false, shown.end - 1, &match);
        const bool slow = viewer_has_times(model) && worst.weight > by.slow_ns;
        const rect column = {bars.x + x, bars.y, 1, bars.height + 1};
        const cell_style colour = slow ? STYLE_RED : STYLE_CYAN;
        draw_bar(screen, (rect){column.x, column.y, 1, bars.height},
                 (double)worst.weight / by.tallest,
                 selected && shown.end <= model->frames.next ? colour : STYLE_FAINT);
        if (selected && model->flow.matches.filter)
            grid_put(screen, column.x, bars.y + bars.height, L'■', STYLE_YELLOW);
        else if (slow)
            grid_put(screen, column.x, bars.y + bars.height, L'!', STYLE_RED);
        viewer_on_click(model, column, ACTION_PICK_FRAME,
                        (click_target){.number = model->flow.matches.filter && selected
                                                     ? match
                                                     : worst.number});
    }
}

static void say_label(viewer *model, pen *writer)
{
    evr_stored_frame frame;
    pen_printf(writer, STYLE_BOLD, " frame %" PRIu64 " ", model->cursor.frame);
    if (viewer_has_times(model) &&
        evr_recording_frame(model->recording, model->cursor.frame, &frame) && frame.finished) {
        PEN_SAY(writer, STYLE_PLAIN, evr_say_duration, frame.duration_ns);
        pen_text(writer, STYLE_PLAIN, " ");
    }
}

static void draw_marks(viewer *model, grid *screen, rect line, int width)
{
    const int x = column_of(model->run, model->cursor.frame, width);
    pen ruler = pen_measuring(screen);
    say_label(model, &ruler);
    pen writer = pen_in(screen, line, 0);
    writer.x += x + ruler.x < line.width ? x + 1 : x - ruler.x;
    say_label(model, &writer);
    if (model->replay.launch)
        grid_put(screen, line.x + column_of(model->run, model->replay.position.frame, width),
                 line.y, L'▶', STYLE_ERROR);
    grid_put(screen, line.x + x, line.y, L'▲', STYLE_BOLD);
}

/* The frames that the timeline has zoomed out to. */
static void draw_window(viewer *model, grid *screen, rect line)
{
    const chart_viewport *const window = &model->chart.wanted;
    if (model->view != VIEW_TIMELINE || !model->chart.is_wide)
        return;
    flame_follow_cursor(model);
    int ends[2];
    for (int i = 0; i < 2; i++)
        ends[i] = column_of(
            model->run,
            evr_frame_at(model->recording, (uint64_t)(window->from_ns + i * window->span_ns)),
            line.width);
    grid_fill(screen, (rect){line.x + ends[0], line.y, ends[1] - ends[0] + 1, 1}, L'━', STYLE_BLUE);
}

void strip_draw(viewer *model, grid *screen, rect *area, int height)
{
    if (area->height < 3 * (height + 1) || !kept_frames(model->run) || area->width < 1)
        return;
    rect whole = rect_take_top(area, height + 1);
    viewer_on_wheel(model, whole, ACTION_PREVIOUS_FRAME, ACTION_NEXT_FRAME);
    const rect line = rect_take_bottom(&whole, 1);
    const int axis_width = whole.width >= 4 * AXIS_COLUMNS ? AXIS_COLUMNS : 0;
    whole.width -= axis_width;
    if (kept_frames(model->run) < (uint64_t)whole.width / WIDEST_BAR)
        whole.width = (int)kept_frames(model->run) * WIDEST_BAR;
    grid_fill(screen, line, L'─', STYLE_RULE);
    const strip_scale by = find_scale(model, whole.width);
    draw_window(model, screen, (rect){line.x, line.y, whole.width, 1});
    draw_bars(model, screen, whole, by);
    draw_axis(model, screen, (rect){whole.x + whole.width, whole.y, axis_width, whole.height},
              by.tallest);
    draw_marks(model, screen, line, whole.width);
}

static void draw_hidden_line(viewer *model, grid *screen, rect line)
{
    const hidden_set *const hidden = &model->flow.rows.hidden;
    viewer_on_click(model, line, ACTION_UNHIDE, (click_target){0});
    pen writer = pen_in(screen, line, 0);
    pen_text(&writer, STYLE_WARNING, " hidden");
    for (size_t i = hidden->count; i--;) {
        pen_text(&writer, STYLE_PLAIN, i + 1 < hidden->count ? ", " : " ");
        PEN_SAY(&writer, STYLE_BOLD, hiding_say, model->recording, hidden->sorts[i]);
    }
    pen_text(&writer, STYLE_FAINT, "  U undoes one; Esc shows all");
}

void filter_line_draw(viewer *model, grid *screen, rect *area)
{
    if (model->flow.rows.hidden.count && area->height >= 3 &&
        (model->view == VIEW_FLOW || model->view == VIEW_TIMELINE))
        draw_hidden_line(model, screen, rect_take_top(area, 1));
    const match_set *const matches = &model->flow.matches;
    if (!matches->filter || area->height < 3)
        return;
    const rect line = rect_take_top(area, 1);
    viewer_on_click(model, line, ACTION_ASK_FILTER, (click_target){0});
    pen writer = pen_in(screen, line, 0);
    pen_text(&writer, STYLE_WARNING, " filter ");
    pen_text(&writer, STYLE_BOLD, matches->text);
    pen_text(&writer, STYLE_FAINT, "  ");
    if (evr_filter_picks_state(matches->filter)) {
        PEN_SAY(&writer, STYLE_FAINT, evr_say_count, matches->mark_count);
        pen_text(&writer, STYLE_FAINT,
                 matches->mark_count == 1 ? " check or read; " : " checks and reads; ");
    }
    if (evr_filter_picks_events(matches->filter)) {
        PEN_SAY(&writer, STYLE_FAINT, evr_say_counted, matches->event_count, "event");
        pen_text(&writer, STYLE_FAINT, "; ");
    }
    pen_text(&writer, STYLE_FAINT, "Esc clears it");
}
