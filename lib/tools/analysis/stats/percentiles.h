/* The exact median and 99th percentile of many durations, in little memory.
 *
 * The caller adds the same durations in several passes. The first pass makes a histogram, which
 * tells which bucket holds each wanted rank. Each later pass looks only at the durations in that
 * bucket: it sorts them if they are few, and otherwise makes a finer histogram of them.
 *
 * While its budget lasts, it also keeps a copy of the durations. It then makes the later passes
 * over that copy, and the caller makes only one. */
#ifndef EVR_ANALYSIS_STATS_PERCENTILES_H
#define EVR_ANALYSIS_STATS_PERCENTILES_H

#include "tools/analysis/stats/stats.h"

typedef struct evr_rank_search {
    uint64_t low_ns;
    unsigned width_log; /* the range is 2^width_log ns wide; 0 when low_ns is the answer */
    uint64_t count;     /* of durations in the range */
    uint64_t rank;      /* among those, from 1 */
    uint64_t seen;      /* in this pass */
    uint64_t *slots;    /* the durations themselves if they are few, or else a finer histogram */
} evr_rank_search;

/* Zero is empty. */
typedef struct evr_percentiles {
    evr_timing timing;
    size_t *budget_bytes; /* what is left, shared with other sets; NULL keeps no copy */
    evr_buffer kept;
    bool narrowing;              /* the first pass is over */
    evr_rank_search searches[2]; /* for p50 and p99 */
} evr_percentiles;

/* These two return false when memory runs out. */
bool evr_percentiles_add(evr_percentiles *percentiles, int64_t duration_ns, int64_t self_ns,
                         uint64_t event);

/* Sets the best estimates so far. If they are not yet exact, it sets `*again` for another pass. */
bool evr_percentiles_end_pass(evr_percentiles *percentiles, bool *again);

/* Returns the result and frees the rest. The caller frees the result's summary. */
evr_timing evr_percentiles_take(evr_percentiles *percentiles);

#endif
