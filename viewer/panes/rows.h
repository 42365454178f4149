/* The window onto the flow's tree. */
#ifndef EVR_VIEWER_ROWS_H
#define EVR_VIEWER_ROWS_H

#include "viewer/model.h"

/* Scrolls to the cursor if need be. */
void rows_draw(viewer *model, grid *screen, rect area);

/* Moves up to `distance` visible rows, upward if it is negative, and returns how many it did. */
int rows_walk(viewer *model, place *at, int distance);

#endif
