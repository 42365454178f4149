/* A cursor and a scroll position over a number of lines. */
#ifndef EVR_VIEWER_LIST_H
#define EVR_VIEWER_LIST_H

#include "viewer/input/actions.h"

typedef struct list {
    size_t count;
    size_t cursor;
    size_t top;
    int height; /* when it was last drawn */
} list;

/* How many lines an action moves, for a page of this height; 0 if it is not a movement. */
int lines_moved(action wanted, int height);

/* Each is false for an action that is not a movement. */
bool list_move(list *items, action wanted);
bool list_scroll(list *lines, action wanted);

/* Before drawing: scrolls so that the cursor is in sight. */
void list_fit(list *items, size_t count, int height);

/* For lines with no cursor: keeps the scroll position within them. */
void list_fit_lines(list *lines, size_t count, int height);

#endif
