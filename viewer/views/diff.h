/* Two runs side by side. Each has a whole viewer of its own, and they share this. The one in front
 * takes the keys and fills the screen, so every other view works on either run. */
#ifndef EVR_VIEWER_VIEWS_DIFF_H
#define EVR_VIEWER_VIEWS_DIFF_H

#include "tools/analysis/diff/listing.h"
#include "viewer/viewer.h"

typedef struct run_pair {
    viewer *runs[2]; /* the first owns the second, and this */
    size_t front;
    evr_listing listing;
    evr_error error;        /* why there is no listing, or EVR_OK */
    uint64_t compared_size; /* changes as a live recording grows; 0 until they are compared */
    bool shows_totals;
    evr_buffer totals; /* the summary of all changes; empty until it is asked for */
    evr_buffer screens;
    size_t screens_line; /* that those are of, plus 1 */
} run_pair;

static inline void run_pair_clear(run_pair *pair)
{
    evr_listing_free(&pair->listing);
    evr_buffer_free(&pair->totals);
    evr_buffer_free(&pair->screens);
    pair->screens_line = 0;
}

#endif
