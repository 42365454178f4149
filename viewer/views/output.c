/* The replayed program's screen, and what has scrolled off it. */
#include "viewer/panes/layout.h"
#include "viewer/views/view.h"

enum {
    PAN_COLUMNS = 8
};

static void draw(viewer *model, grid *screen, rect area)
{
    player *const replay = &model->replay;
    list *const lines = &model->lists[VIEW_OUTPUT];
    const int rows = console_rows(&replay->output);
    if (!rows) {
        draw_notice(screen, area, "The program has printed nothing so far.");
        return;
    }
    const int resting = console_resting_row(&replay->output, area.height);
    const int padded = rows > resting + area.height ? rows : resting + area.height;
    list_fit_lines(lines, (size_t)padded, area.height);
    if (!replay->output_scrolled || lines->top == (size_t)resting) {
        lines->top = (size_t)resting;
        replay->output_scrolled = false;
    }
    replay->output_column =
        clamp_int(replay->output_column, 0, replay->output.screen.width - area.width);
    console_draw(&replay->output, (int)lines->top, replay->output_column, screen, area);
}

static bool act(viewer *model, action wanted)
{
    if (wanted == ACTION_LEFT || wanted == ACTION_RIGHT)
        model->replay.output_column += wanted == ACTION_LEFT ? -PAN_COLUMNS : PAN_COLUMNS;
    else if (list_scroll(&model->lists[VIEW_OUTPUT], wanted))
        model->replay.output_scrolled = true;
    else
        return false;
    return true;
}

const view output_view = {.title = "Output", .draw = draw, .act = act};
