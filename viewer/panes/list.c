#include "viewer/panes/list.h"

int lines_moved(action wanted, int height)
{
    const int page = height > 2 ? height - 1 : 1;
    switch (wanted) {
    case ACTION_DOWN:
        return 1;
    case ACTION_UP:
        return -1;
    case ACTION_HALF_PAGE_DOWN:
        return (page + 1) / 2;
    case ACTION_HALF_PAGE_UP:
        return -(page + 1) / 2;
    case ACTION_PAGE_DOWN:
        return page;
    case ACTION_PAGE_UP:
        return -page;
    case ACTION_FIRST:
        return -INT32_MAX;
    case ACTION_LAST:
        return INT32_MAX;
    default:
        return 0;
    }
}

static size_t offset_within(size_t from, int distance, size_t last)
{
    const int64_t to = (int64_t)from + distance;
    if (to < 0)
        return 0;
    return (size_t)to < last ? (size_t)to : last;
}

static size_t last_top(const list *lines)
{
    return offset_within(lines->count, -lines->height, lines->count);
}

bool list_move(list *items, action wanted)
{
    const int distance = lines_moved(wanted, items->height);
    items->cursor = offset_within(items->cursor, distance, items->count ? items->count - 1 : 0);
    return distance != 0;
}

bool list_scroll(list *lines, action wanted)
{
    const int distance = lines_moved(wanted, lines->height);
    lines->top = offset_within(lines->top, distance, last_top(lines));
    return distance != 0;
}

void list_fit_lines(list *lines, size_t count, int height)
{
    lines->count = count;
    lines->height = height;
    if (lines->top > last_top(lines))
        lines->top = last_top(lines);
}

void list_fit(list *items, size_t count, int height)
{
    list_fit_lines(items, count, height);
    list_move(items, ACTION_NONE);
    if (items->cursor < items->top)
        items->top = items->cursor;
    if (height > 0 && items->cursor >= items->top + (size_t)height)
        items->top = items->cursor - (size_t)height + 1;
}
