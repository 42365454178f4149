/* Exact percentiles in little memory. The same durations are added in several passes: the first
 * makes a histogram, and each later one looks only into the range that holds a wanted rank.
 * While there is room the tally keeps the durations, and then makes the later passes by itself. */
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
typedef struct evr_tally {
    evr_timing timing;
    size_t *room_bytes; /* shared with other tallies; NULL keeps nothing */
    evr_buffer kept;
    bool narrowing;
    evr_rank_search searches[2];
} evr_tally;

/* These two return false when memory runs out. */
bool evr_tally_add(evr_tally *tally, int64_t duration_ns, int64_t self_ns, uint64_t event);

/* Sets the percentiles as well as they are known, and sets `*again` unless that is exactly. */
bool evr_tally_end_pass(evr_tally *tally, bool *again);

/* Ends the tally. The caller frees the result's summary. */
evr_timing evr_tally_take(evr_tally *tally);

#endif
