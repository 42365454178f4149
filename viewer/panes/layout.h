/* The pieces that views are put together from. */
#ifndef EVR_VIEWER_LAYOUT_H
#define EVR_VIEWER_LAYOUT_H

#include "viewer/model.h"

/* From this width on, a second pane goes beside the first instead of under it. */
enum {
    WIDE_COLUMNS = 120,
    FIRST_PANE_COLUMNS_MIN = 38
};

/* Cuts a pane off the right of a wide area, with a line between. It has second_pane_width, or as
 * much of a greater `width` as can be spared. */
rect take_side_pane(grid *screen, rect *area, int width);
int second_pane_width(rect area);

/* Cuts a second pane off the right of a wide area, with a line between, or else off the bottom. */
rect take_second_pane(grid *screen, rect *area, int height);

/* Rules off the area's first row, and returns a pen for a title on it. */
pen take_heading(grid *screen, rect *area);

/* Reverse video, and a sign in the first column for terminals without it. */
void mark_cursor(grid *screen, rect line);

/* Draws the open view's list, scrolled so that its cursor is in sight. */
void draw_items(viewer *model, grid *screen, rect area, size_t count, item_writer *say_item);

/* Does what every list does with an action, if it is one of those. */
bool items_act(viewer *model, action wanted);

/* Wrapped text that scrolls, with a sign where there is more. */
void draw_scrolling_text(viewer *model, grid *screen, rect area, list *lines,
                         void (*say)(viewer *, pen *));

/* A sentence in place of content that there is none of. */
void draw_notice(grid *screen, rect area, const char *text);

#endif
