/* A field's values over many frames, in constant memory, to be drawn at any width.
 *
 * Frames share a fixed number of buckets, which are merged in pairs as a live recording grows. A
 * column spans all that the field was in its frames, so a spike of one frame always shows. */
#ifndef EVR_ANALYSIS_STATE_PLOT_H
#define EVR_ANALYSIS_STATE_PLOT_H

#include "tools/analysis/state/parts.h"

#include <wchar.h>

enum {
    EVR_PLOT_BUCKETS = 2048
};

typedef struct evr_plot_span {
    long double low, high; /* which holds any 64-bit integer */
    bool has_number;
    bool has_oddity; /* a NaN or an infinity */
    bool has_change;
} evr_plot_span;

typedef struct evr_plot_bucket {
    evr_plot_span span;
    bool has_last;
    long double last; /* NaN if it is no finite number */
} evr_plot_bucket;

typedef struct evr_plot_extreme {
    const evr_leaf *leaf; /* NULL until there has been a finite number */
    uint64_t bits;
    long double value;
} evr_plot_extreme;

/* Set `first_frame`, leave the rest zero, and call evr_plot_reach. */
typedef struct evr_plot {
    uint64_t first_frame, last_frame;
    evr_plot_extreme least, most;

    unsigned shift;           /* from a frame's place in the plot to its bucket */
    evr_plot_bucket entering; /* what came before the first frame */
    evr_plot_bucket buckets[EVR_PLOT_BUCKETS];
} evr_plot;

/* Makes it end at that frame, which never goes down. */
void evr_plot_reach(evr_plot *plot, uint64_t last_frame);

/* Takes each of the field's values, in order. */
void evr_plot_add(evr_plot *plot, uint64_t frame, const evr_part *value, bool is_change);
/* Takes a value out of turn, for a first impression. It must still be added in its turn. */
void evr_plot_add_early(evr_plot *plot, uint64_t frame, const evr_part *value);

typedef struct evr_plot_column {
    evr_plot_span span; /* with the value that the field had as the column began */
    uint64_t first_frame;
    bool is_exact; /* otherwise it has only some of the values */
} evr_plot_column;

/* All values from before frame `added_before` have been added in order. */
void evr_plot_columns(const evr_plot *plot, uint64_t added_before, evr_plot_column *columns,
                      int width);
int evr_plot_column_of(const evr_plot *plot, uint64_t frame, int width);

/* What a column shows in a row, of which 0 is the top. A field that is never a number has a tick
 * where it changes. */
wchar_t evr_plot_symbol(const evr_plot *plot, const evr_plot_column *column, int row, int height,
                        bool is_ascii);

/* As a field's value is printed. */
void evr_plot_say_extreme(evr_buffer *out, const evr_plot_extreme *extreme);

#endif
