/* Where the time went: every frame's time, and a flame chart of any stretch of the run. */
#include "viewer/navigation/cursor.h"
#include "viewer/navigation/navigation.h"
#include "viewer/panes/panes.h"
#include "viewer/views/view.h"

static void draw(viewer *model, grid *screen, rect area)
{
    const int height = area.height;
    strip_draw(model, screen, &area, clamp_int(height / 6, 1, 10));
    filter_line_draw(model, screen, &area);
    const rect pane = rect_take_bottom(&area, height >= 16 ? clamp_int(height / 3, 0, 14) : 0);
    flame_draw(model, screen, area);
    if (pane.height)
        detail_draw(model, screen, pane);
}

/* The nearest block at a depth. Going down, it must be inside the one that the cursor is on. */
static bool find_block(viewer *model, const row *here, uint32_t depth, bool backward, place *found)
{
    row seen;
    for (place at = model->cursor; (at.row = backward ? at.row - 1 : at.row + 1) &&
                                   row_cache_get(&model->flow.rows, at, &seen);) {
        if (seen.thread != here->thread)
            continue;
        if (seen.depth == depth && seen.is_span) {
            *found = at;
            return true;
        }
        if ((depth > here->depth && seen.depth < depth) ||
            (at.row % 4096 == 0 && !evr_monitor_tick(model->flow.rows.monitor, at.row, 0)))
            break;
    }
    return false;
}

/* Zoomed out, a step is at least a column. */
static void step_frame(viewer *model, const row *here, bool backward)
{
    const chart_viewport *const viewport = &model->chart.wanted;
    const double column_ns =
        model->chart.is_wide && viewport->width ? viewport->span_ns / viewport->width : 0;
    const double to_ns = (double)here->time_ns + (backward ? -column_ns : column_ns);
    const uint64_t frame = evr_frame_at(model->recording, (uint64_t)fmax(0, to_ns));
    if (column_ns > 0 && (backward ? frame + 1 < here->id : frame > here->id + 1))
        jump_near_frame(model, frame);
    else
        jumps_act(model, backward ? ACTION_PREVIOUS_FRAME : ACTION_NEXT_FRAME);
}

static void select_block(viewer *model, action wanted)
{
    const row here = cursor_row(model);
    place found = {model->cursor.frame, here.parent};
    if (wanted != ACTION_UP && wanted != ACTION_DOWN && here.kind == EVR_RECORD_FRAME)
        step_frame(model, &here, wanted == ACTION_LEFT);
    else if (wanted == ACTION_UP || find_block(model, &here, here.depth + (wanted == ACTION_DOWN),
                                               wanted == ACTION_LEFT, &found))
        cursor_jump(model, found);
}

static void move_by_frames(viewer *model, int distance)
{
    const uint64_t from = model->cursor.frame,
                   step = (uint64_t)(distance < 0 ? -distance : distance);
    if (distance > 0)
        jump_near_frame(model, from + step);
    else
        jump_near_frame(model, step < from ? from - step : 0);
}

static bool act(viewer *model, action wanted)
{
    enum {
        PAGE_FRAMES = 60
    };
    if (wanted == ACTION_UP || wanted == ACTION_DOWN || wanted == ACTION_LEFT ||
        wanted == ACTION_RIGHT)
        select_block(model, wanted);
    else if (wanted == ACTION_LAST && model->run->live)
        cursor_follow(model);
    else if (lines_moved(wanted, 1))
        move_by_frames(model, lines_moved(wanted, PAGE_FRAMES + 1));
    else if (wanted == ACTION_OPEN)
        viewer_open_view(model, VIEW_FLOW);
    else
        return flame_act(model, wanted);
    return true;
}

const view timeline_view = {.title = "Timeline", .draw = draw, .act = act};
