/* The plots of the pinned fields and the selected one, over the whole run, with the cursor's frame
 * marked in each. */
#include "viewer/panes/panes.h"

#include "tools/analysis/state/field_names.h"
#include "viewer/panes/layout.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    COLUMNS_MAX = 1024,
    LEAST_ROWS = 2, /* with the heading */
    EXTRA_ROWS_MAX = 23,
    VALUE_BYTES = 24
};

static void say_accuracy(viewer *model, pen *writer, const plotted *one, int width)
{
    const evr_plot *const plot = &one->plot;
    const uint64_t frames = plot->last_frame - plot->first_frame + 1;
    if (!plot_is_exact(&model->state.plots, one))
        pen_printf(writer, STYLE_WARNING, " sampled, %d%% exact ",
                   (int)(100 * (double)one->marks_read / (double)model->run->marks));
    else if (!plot->least.leaf)
        pen_text(writer, STYLE_FAINT, " changes ");
    else if (frames > (uint64_t)width)
        pen_text(writer, STYLE_FAINT, " min and max per column ");
}

static void say_title(viewer *model, pen *writer, plotted *one)
{
    const evr_state_entry *const entry =
        evr_frame_state_find(&model->state.values, one->series.key);
    pen_text(writer, STYLE_KEY | STYLE_SYMBOL, one->is_pinned ? " ■ " : " ");
    PEN_SAY(writer, STYLE_HEADING, evr_add_field_name, model->recording, one->series.key,
            one->series.path);
    PEN_SAY(writer, STYLE_FAINT, evr_say_key_thread, model->recording, one->series.key);
    const evr_part value =
        entry ? evr_series_find(&one->series, model->recording, &entry->now.value) : (evr_part){0};
    if (value.layout && !evr_part_size(&value)) {
        pen_text(writer, STYLE_PLAIN, " = ");
        PEN_SAY(writer, STYLE_PLAIN, evr_part_print, &value, VALUE_BYTES);
    }
    if (one->plot.least.leaf && one->plot.least.value < one->plot.most.value) {
        pen_text(writer, STYLE_FAINT, "  from ");
        PEN_SAY(writer, STYLE_FAINT, evr_plot_say_extreme, &one->plot.least);
        pen_text(writer, STYLE_FAINT, " to ");
        PEN_SAY(writer, STYLE_FAINT, evr_plot_say_extreme, &one->plot.most);
    }
    pen_text(writer, STYLE_PLAIN, " ");
}

/* How far the plot can be trusted is never what gets cut off. */
static void draw_heading(viewer *model, grid *screen, rect *area, plotted *one)
{
    pen title = take_heading(screen, area), ruler = pen_measuring(screen);
    say_accuracy(model, &ruler, one, area->width);
    pen accuracy = pen_in(screen, rect_take_right(&title.area, ruler.x + 1), 0);
    say_accuracy(model, &accuracy, one, area->width);
    say_title(model, &title, one);
}

static void draw_plot(viewer *model, grid *screen, rect area, plotted *one)
{
    static evr_plot_column columns[COLUMNS_MAX];
    draw_heading(model, screen, &area, one);
    const bool is_exact = plot_is_exact(&model->state.plots, one);
    evr_plot_columns(&one->plot, is_exact ? UINT64_MAX : one->added_before, columns, area.width);
    const int cursor = evr_plot_column_of(&one->plot, model->cursor.frame, area.width);
    for (int x = 0; x < area.width; x++) {
        for (int y = 0; y < area.height; y++) {
            const wchar_t symbol =
                evr_plot_symbol(&one->plot, &columns[x], y, area.height, screen->ascii);
            if (x == cursor)
                grid_put(screen, area.x + x, area.y + y, symbol == L' ' ? L'│' : symbol,
                         STYLE_YELLOW);
            else if (symbol != L' ')
                grid_put(screen, area.x + x, area.y + y, symbol,
                         symbol == L'!'   ? STYLE_ERROR
                         : one->is_pinned ? STYLE_BLUE
                                          : STYLE_CYAN);
        }
        viewer_on_click(model, (rect){area.x + x, area.y, 1, area.height}, ACTION_PICK_FRAME,
                        (click_target){.number = columns[x].first_frame});
    }
}

static void draw_axis(viewer *model, grid *screen, rect line, const evr_plot *plot, size_t left_out)
{
    const int cursor = evr_plot_column_of(plot, model->cursor.frame, line.width);
    grid_fill(screen, line, L'─', STYLE_RULE);
    pen first = pen_in(screen, line, 0), last = first;
    first.x += cursor < 2 ? 2 : 0;
    pen_printf(&first, STYLE_FAINT, "%" PRIu64 " ", plot->first_frame);
    first.x = line.x + (cursor < line.width / 2 ? line.width / 2 : 0) + line.width / 8;
    if (left_out)
        pen_printf(&first, STYLE_WARNING, " no room for %zu more ", left_out);
    const int width = snprintf(NULL, 0, " %" PRIu64, plot->last_frame);
    last.x +=
        clamp_int((cursor < line.width - width ? line.width : cursor - 1) - width, 0, line.width);
    pen_printf(&last, STYLE_FAINT, " %" PRIu64, plot->last_frame);
    grid_fill(screen, (rect){line.x + cursor, line.y, 1, line.height}, L'▲', STYLE_BOLD);
}

void plots_draw(viewer *model, grid *screen, rect area)
{
    const plot_set *const plots = &model->state.plots;
    area.width = clamp_int(area.width, 0, COLUMNS_MAX);
    const int count = clamp_int((int)plots->count, 0, (area.height - 1) / LEAST_ROWS);
    if (!count || !area.width)
        return;
    viewer_on_wheel(model, area, ACTION_PREVIOUS_FRAME, ACTION_NEXT_FRAME);
    /* A field that is not a number needs only a row of ticks. */
    int tall = 0;
    for (int i = 0; i < count; i++)
        tall += plots->items[i]->plot.least.leaf != NULL;
    for (int i = 0; i < count; i++) {
        plotted *const one = plots->items[i];
        const int spare = area.height - 1 - LEAST_ROWS * (count - i);
        const int extra = one->plot.least.leaf && tall ? spare / tall-- : 0;
        evr_plot_reach(&one->plot, model->run->frames);
        draw_plot(model, screen,
                  rect_take_top(&area, LEAST_ROWS + clamp_int(extra, 0, EXTRA_ROWS_MAX)), one);
    }
    draw_axis(model, screen, rect_take_top(&area, 1), &plots->items[0]->plot,
              plots->count - (size_t)count);
}
