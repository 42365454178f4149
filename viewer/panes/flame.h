/* The flame chart: time runs to the right, and nesting downward, in a lane for each thread. Its
 * window goes from a few nanoseconds to the whole run. */
#ifndef EVR_VIEWER_FLAME_H
#define EVR_VIEWER_FLAME_H

#include "viewer/flow/chart.h"
#include "viewer/input/actions.h"
#include "viewer/viewer.h"

/* Zero has no window yet. */
typedef struct flame {
    chart_viewport wanted;
    place followed;            /* the cursor, when the window last moved to it */
    uint64_t followed_version; /* the row cache's, then */
    bool whole_frame;          /* a frame is fitted whole, and not only its busy part */
    bool is_wide;              /* wider than a frame, so that it keeps its width in another one */
    bool has_threads;
    bool is_shown; /* on the latest screen; otherwise nothing is read for it */
    chart cells;
    evr_map hues; /* by handler, in the order in which they were first drawn */
} flame;

void flame_free(flame *self);
void flame_draw(viewer *model, grid *screen, rect area);

/* The rest is in flame_window.c. This moves the window to the cursor, if that has moved. */
void flame_follow_cursor(viewer *model);

/* Zooming, panning, and going to another lane. */
bool flame_act(viewer *model, action wanted);

#endif
