/* What happened, as a tree, with the details of one row. */
#include "viewer/navigation/cursor.h"
#include "viewer/panes/layout.h"
#include "viewer/panes/panes.h"
#include "viewer/views/view.h"

enum {
    TALL_ROWS = 36,
    FLAME_ROWS = 9,
    BESIDE_DETAIL_ROWS = 14
};

/* Once the program has printed something the pane stays, so that a restart moves nothing. */
static bool has_output_pane(viewer *model, rect area)
{
    model->has_printed |= console_rows(&model->replay.output) > 0;
    return model->has_printed && area.height >= 2 * BESIDE_DETAIL_ROWS;
}

static void draw_second_pane(viewer *model, grid *screen, rect pane)
{
    const console *const output = &model->replay.output;
    const int rows = output->full_screen ? PROGRAM_ROWS : console_rows(output);
    if (has_output_pane(model, pane))
        program_pane_draw(model, screen,
                          rect_take_bottom(&pane, clamp_int(pane.height - BESIDE_DETAIL_ROWS, 0,
                                                            clamp_int(rows, 1, PROGRAM_ROWS) + 1)));
    if (model->replay.shows_verdict)
        verdict_draw(model, screen, pane);
    else
        detail_draw(model, screen, pane);
}

static void draw(viewer *model, grid *screen, rect area)
{
    const bool tall = area.height >= TALL_ROWS;
    if (model->detail == DETAIL_ENLARGED) {
        rows_draw(model, screen, rect_take_top(&area, 3));
        (model->replay.shows_verdict ? verdict_draw : detail_draw)(model, screen, area);
        return;
    }
    strip_draw(model, screen, &area, tall ? 3 : 1);
    const bool detailed = model->detail == DETAIL_BESIDE || model->replay.shows_verdict;
    const int pane_height =
        clamp_int(area.height / 3 + (model->replay.shows_verdict ? 4 : 1), 5, BESIDE_DETAIL_ROWS);
    rect pane = {0};
    if (detailed && (model->replay.shows_verdict || !shown_draw(model, screen, &area, &pane)))
        pane = area.width >= WIDE_COLUMNS &&
                       (has_output_pane(model, area) || model->replay.shows_verdict)
                   ? take_side_pane(screen, &area, PROGRAM_COLUMNS)
                   : take_second_pane(screen, &area, pane_height);
    rect flame_area = {0};
    if (tall && detailed && screen->width >= WIDE_COLUMNS && viewer_has_times(model) &&
        evr_run_is_traced(model->run))
        flame_area = rect_take_bottom(&area, FLAME_ROWS);
    filter_line_draw(model, screen, &area);
    rows_draw(model, screen, area);
    if (pane.height)
        draw_second_pane(model, screen, pane);
    if (!flame_area.height)
        return;
    take_heading(screen, &flame_area);
    if (!row_cache_is_longer(&model->flow.rows, model->cursor.frame, QUICK_PAGES))
        flame_draw(model, screen, flame_area);
    else
        draw_notice(screen, flame_area, "This frame is large. Press 2 for its flame chart.");
}

static void move(viewer *model, action wanted)
{
    const int distance = lines_moved(wanted, model->lists[VIEW_FLOW].height);
    place at = tree_visible(&model->flow, model->cursor);
    if (wanted == ACTION_FIRST || wanted == ACTION_LAST)
        cursor_push_history(model);
    if (wanted == ACTION_LAST) {
        cursor_follow(model);
        return;
    }
    if (wanted == ACTION_FIRST) {
        tree_first(&model->flow, &at);
    } else {
        tree_walk(&model->flow, &at, distance);
        if (wanted != ACTION_UP && wanted != ACTION_DOWN)
            tree_walk(&model->flow, &model->top, distance);
    }
    cursor_move(model, at);
}

static void fold(viewer *model, action wanted)
{
    const row here = cursor_row(model);
    const bool folded = tree_is_folded(&model->flow, model->cursor, &here);
    if (wanted == ACTION_LEFT && (folded || !here.has_children))
        cursor_move(model, (place){model->cursor.frame, here.parent});
    else if (wanted == ACTION_RIGHT && !folded && here.has_children)
        move(model, ACTION_DOWN);
    else if (here.has_children)
        tree_fold(&model->flow, model->cursor, wanted != ACTION_RIGHT && !folded);
}

static void change_level(viewer *model, int step)
{
    static const char *const shown[] = {"everything", "events", "frames"};
    tree_set_level(&model->flow,
                   (fold_level)clamp_int((int)model->flow.level + step, FOLD_NOTHING, FOLD_FRAMES));
    model->cursor = tree_visible(&model->flow, model->cursor);
    viewer_message(model, "showing %s", shown[model->flow.level]);
}

static bool act(viewer *model, action wanted)
{
    if (wanted == ACTION_PICK_FOLD)
        cursor_move(model, model->picked.at);
    if (model->detail == DETAIL_ENLARGED && list_scroll(&model->detail_lines, wanted))
        return true;
    if (lines_moved(wanted, 1))
        move(model, wanted);
    else if (wanted == ACTION_LEFT || wanted == ACTION_RIGHT || wanted == ACTION_OPEN ||
             wanted == ACTION_PICK_FOLD)
        fold(model, wanted);
    else if (wanted == ACTION_FOLD_ALL || wanted == ACTION_UNFOLD_ALL)
        change_level(model, wanted == ACTION_FOLD_ALL ? 1 : -1);
    else if (wanted == ACTION_DETAIL)
        model->detail = (model->detail + 1) % DETAIL_SIZES;
    else
        return flame_act(model, wanted);
    return true;
}

const view flow_view = {.title = "Flow", .draw = draw, .act = act};
