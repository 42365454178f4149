/* The cursor's frame as a flame chart: time runs to the right, and nesting downward. */
#ifndef EVR_VIEWER_FLAME_H
#define EVR_VIEWER_FLAME_H

#include "viewer/flow/row_cache.h"
#include "viewer/input/actions.h"
#include "viewer/viewer.h"

/* All that the chart's cells depend on. Times count from the frame's start. */
typedef struct flame_viewport {
    uint64_t frame;
    uint64_t version;
    double from_ns, span_ns;
    uint32_t thread;
    uint32_t first_depth;
    int width;
    int lanes; /* one for each depth */
} flame_viewport;

/* The longest row that touches a cell. */
typedef struct flame_cell {
    uint32_t index; /* 0 for none */
    row shown;
} flame_cell;

/* Zero has no window yet. */
typedef struct flame {
    flame_viewport wanted;
    flame_viewport filled; /* what `cells` holds now */
    place followed;        /* the cursor, when the window last moved to it */
    bool whole_frame;
    EVR_ARRAY(flame_cell) cells;
} flame;

void flame_free(flame *chart);
void flame_draw(viewer *model, grid *screen, rect area);

/* Zooming and panning. */
bool flame_act(viewer *model, action wanted);

#endif
