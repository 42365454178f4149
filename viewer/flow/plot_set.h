/* The fields that are plotted, and the reading that fills their plots a slice at a time.
 *
 * A long recording is first sampled at places all over it, which gives a plot its shape at once.
 * Then every value is read in order, and the plot becomes exact from left to right. */
#ifndef EVR_VIEWER_FLOW_PLOT_SET_H
#define EVR_VIEWER_FLOW_PLOT_SET_H

#include "tools/analysis/state/plot.h"
#include "tools/analysis/state/series.h"

enum {
    PINS_MAX = 8
};

typedef struct plotted {
    evr_series series;
    bool is_pinned;
    unsigned probes;       /* places that have been sampled */
    uint64_t marks_read;   /* in order */
    uint64_t added_before; /* the frame that those have reached */
    evr_plot plot;
} plotted;

/* Start with {.marks.recording = recording}. */
typedef struct plot_set {
    plotted *items[PINS_MAX + 1]; /* only the last may be one that is not pinned */
    size_t count;
    evr_mark_reader marks;
    evr_samples samples;
} plot_set;

void plot_set_free(plot_set *plots);

/* NULL if that field is not plotted. */
plotted *plot_set_find(const plot_set *plots, evr_state_key key, const char *path);

/* Has it plot this field beside the pinned ones, in place of any other, and does the first slice.
 * NULL when memory runs out. */
plotted *plot_set_show(plot_set *plots, evr_state_key key, const char *path);

/* Reads one slice. False if there was nothing to do. */
bool plot_set_advance(plot_set *plots);
bool plot_set_is_done(const plot_set *plots);

static inline bool plot_is_exact(const plot_set *plots, const plotted *one)
{
    return one->marks_read >= evr_recording_run(plots->marks.recording)->marks;
}

#endif
