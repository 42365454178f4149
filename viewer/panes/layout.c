#include "viewer/panes/layout.h"

#include "viewer/navigation/navigation.h"

int second_pane_width(rect area)
{
    return clamp_int(area.width * 2 / 5, 0, 81);
}

rect take_side_pane(grid *screen, rect *area, int width)
{
    const rect pane = rect_take_right(
        area, clamp_int(width, second_pane_width(*area), area->width - FIRST_PANE_COLUMNS_MIN - 1));
    grid_fill(screen, rect_take_right(area, 1), L'│', STYLE_RULE);
    return pane;
}

rect take_second_pane(grid *screen, rect *area, int height)
{
    if (area->width < WIDE_COLUMNS)
        return rect_take_bottom(area, area->height >= 2 * height ? height : 0);
    return take_side_pane(screen, area, 0);
}

pen take_heading(grid *screen, rect *area)
{
    const rect line = rect_take_top(area, 1);
    grid_fill(screen, line, L'─', STYLE_RULE);
    pen writer = pen_in(screen, line, 0);
    writer.x++;
    return writer;
}

void mark_cursor(grid *screen, rect line)
{
    grid_fill(screen, (rect){line.x, line.y, line.width > 0, line.height}, L'›', STYLE_BOLD);
    grid_select(screen, line);
}

void draw_items(viewer *model, grid *screen, rect area, size_t count, item_writer *say_item)
{
    list *const items = &model->lists[model->view];
    list_fit(items, count, area.height);
    for (size_t index = items->top; index < count && index - items->top < (size_t)area.height;
         index++) {
        const rect line = rect_row(area, (int)(index - items->top));
        pen writer = pen_in(screen, line, 0);
        writer.x++;
        say_item(model, &writer, index);
        if (index == items->cursor)
            mark_cursor(screen, line);
        viewer_on_click(model, line, index == items->cursor ? ACTION_OPEN : ACTION_PICK_ITEM,
                        (click_target){.number = index});
    }
    search_highlight(model, screen, area);
}

bool items_act(viewer *model, action wanted)
{
    if (wanted != ACTION_PICK_ITEM)
        return list_move(&model->lists[model->view], wanted);
    model->lists[model->view].cursor = (size_t)model->picked.number;
    return true;
}

void draw_scrolling_text(viewer *model, grid *screen, rect area, list *lines,
                         void (*say)(viewer *, pen *))
{
    rect_take_left(&area, 1);
    const rect gutter = rect_take_right(&area, 1);
    if (area.width < 1 || area.height < 1)
        return;
    pen ruler = pen_wrapping(screen, (rect){0, 0, area.width, 0}, 0);
    say(model, &ruler);
    list_fit_lines(lines, (size_t)ruler.y + (ruler.x > 0), area.height);
    pen writer = pen_wrapping(screen, area, (int)lines->top);
    say(model, &writer);
    if (lines->top)
        grid_fill(screen, rect_row(gutter, 0), L'↑', STYLE_KEY);
    if (lines->top + (size_t)area.height < lines->count)
        grid_fill(screen, rect_row(gutter, area.height - 1), L'↓', STYLE_KEY);
}

void draw_notice(grid *screen, rect area, const char *text)
{
    rect_take_left(&area, 2);
    rect_take_right(&area, 2);
    pen writer = pen_wrapping(screen, area, -(area.height > 3));
    pen_text(&writer, STYLE_PLAIN, text);
}
