/* The data behind the flame chart: a stretch of time as cells, with a track for each level of each
 * thread.
 *
 * A stretch may hold millions of spans, so it is read a slice at a time, from left to right. Every
 * span is counted and none is sampled: a cell is either exact or known to be unread. */
#ifndef EVR_VIEWER_FLOW_CHART_H
#define EVR_VIEWER_FLOW_CHART_H

#include "viewer/flow/tree.h"

typedef struct interval {
    double from_ns, to_ns;
} interval;

/* All that the cells depend on, but for the rows themselves. */
typedef struct chart_viewport {
    double from_ns, span_ns;
    int width;
    uint32_t levels;      /* of each thread */
    uint32_t deep_thread; /* whose tracks leave out that many levels at the top */
    uint32_t skipped_levels;
} chart_viewport;

typedef struct chart_cell {
    row longest; /* of the spans that touch it; its kind is 0 if none does */
    place at;    /* where that is. A span from before the stretch's first frame has row 0 there. */
    double busy; /* the share of the cell that is filled by spans narrower than a cell */
    bool is_block; /* the longest is wider than that */
} chart_cell;

/* Level 0 of thread 0 has the frames. */
typedef struct chart_track {
    uint32_t thread, level;
    chart_cell *cells;
} chart_track;

/* Zero is empty. */
typedef struct chart {
    chart_viewport viewport;
    EVR_ARRAY(chart_track) tracks; /* by thread, and then by level */
    bool lacks_tracks;             /* there were too many */
    evr_range frames;              /* that overlap the stretch */
    bool is_reading;
    double read_ns; /* the cells are complete up to this time */

    row_cache rows;            /* its own, so that the flow's rows are not pushed out */
    uint64_t choices, version; /* of the flow's row cache, as it was when the reading began */
    uint64_t frame, last_frame;
    size_t page; /* the next to read in `frame` */
    bool was_quick;
} chart;

void chart_free(chart *self);

/* Starts again, and reads a first slice, unless the cells already are of this viewport. The flow's
 * rows are used for `cursor_frame`, since it has read them already. */
void chart_show(chart *self, tree *flow, uint64_t cursor_frame, chart_viewport viewport);

/* Reads another slice. False if there was none. */
bool chart_advance(chart *self, tree *flow, uint64_t cursor_frame);

/* What never ended runs to the end of the recording. */
interval row_interval(const evr_run *run, const row *shown);
interval page_interval(const evr_run *run, const page *summary);

/* The columns that an interval covers: at least one, unless it is out of sight. */
bool chart_columns(const chart_viewport *viewport, interval at, int *first, int *end);

#endif
