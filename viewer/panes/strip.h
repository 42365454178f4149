/* The whole recording's frame times as a bar chart, with the cursor's frame marked under it. */
#ifndef EVR_VIEWER_STRIP_H
#define EVR_VIEWER_STRIP_H

#include "viewer/model.h"

/* Takes `height` rows and one for the mark from the top of the area, if it can spare them. */
void strip_draw(viewer *model, grid *screen, rect *area, int height);

/* The filter in force, if any, on a row taken from the top of the area. */
void filter_line_draw(viewer *model, grid *screen, rect *area);

#endif
