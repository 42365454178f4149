/* Where a recording's time went. Only calls, deliveries and frames that ended are timed.
 *
 * The p-th percentile of n durations is the one of rank ceil(p * n / 100), the shortest being 1. */
#ifndef EVR_ANALYSIS_STATS_STATS_H
#define EVR_ANALYSIS_STATS_STATS_H

#include "tools/analysis/filter/filter.h"

enum {
    EVR_STATS_SCAN_MAX = 1000000, /* events; past it, unfiltered statistics come from summaries */
    EVR_FRAME_SHARES_MAX = 3
};

/* A set of durations. For frames, `sum.max_event` is a frame number, and for zones a mark's id. */
typedef struct evr_timing {
    evr_summary sum;
    uint64_t p50_ns;
    uint64_t p99_ns;
} evr_timing;

/* A handler, a type or a zone. Its name is not escaped, and lasts as long as the recording. */
typedef struct evr_stats_row {
    uint32_t id; /* an evr_name_id or an evr_type_id */
    const char *name;
    uint64_t max_frame; /* a zone's: where the slowest began */
    uint64_t count;     /* calls, finished zones, or events whatever became of them */
    evr_timing run;     /* its calls, or its deliveries with all handlers together */
    evr_timing wait;    /* a type's time from publish to delivery, immediate events aside */
    evr_timing latency; /* an input type's time from post to the end of its last effect */
} evr_stats_row;

typedef EVR_ARRAY(evr_stats_row) evr_stats_table;

/* A queue's depth is how many events were due at a swap. */
typedef struct evr_queue_stats {
    evr_name_id bus;
    uint64_t swaps;
    uint64_t delivered;
    uint64_t total_depth;
    uint64_t max_depth;
    uint64_t max_depth_frame;
    uint64_t carried_over; /* swaps that left events for the next */
} evr_queue_stats;

typedef struct evr_frame_share {
    evr_name_id name; /* of a handler or a zone */
    bool is_zone;
    uint64_t calls;
    uint64_t self_ns;
    uint64_t event; /* of a handler's slowest call in the frame */
} evr_frame_share;

/* What filled a frame, on the logic thread: the calls that began and ended in it, and as much of
 * each zone as lies in it. */
typedef struct evr_frame_profile {
    evr_stored_frame frame;
    uint64_t handlers_ns; /* with the zones inside them */
    uint64_t zones_ns;    /* outside handlers */
    bool partial;         /* it is too large to read whole, or began before the last stretch */
    size_t share_count;
    evr_frame_share shares[EVR_FRAME_SHARES_MAX]; /* the largest first */
} evr_frame_profile;

/* The time in no handler and no zone. */
static inline uint64_t evr_frame_elsewhere_ns(const evr_frame_profile *profile)
{
    const uint64_t known_ns = profile->handlers_ns + profile->zones_ns;
    const uint64_t whole_ns = (uint64_t)profile->frame.duration_ns;
    return known_ns < whole_ns ? whole_ns - known_ns : 0;
}

/* Zero is empty. The tables come sorted by total time. */
typedef struct evr_stats {
    bool exact; /* false: percentiles are within 0.8%; the rest is exact */
    uint64_t events;
    uint64_t calls;
    evr_stats_table handlers;
    evr_stats_table types;
    evr_stats_table zones; /* none under a filter that picks events */
    EVR_ARRAY(evr_queue_stats) queues;
    evr_timing frames;
    EVR_ARRAY(evr_frame_profile) slowest_frames;
} evr_stats;

/* Zero gives a whole recording's figures, and no slowest frames. */
typedef struct evr_stats_options {
    evr_filter *filter; /* zones, queues and frames heed only its frame and time terms */
    size_t slowest_frames;
    bool exact;          /* scan, however many events there are */
    bool quick;          /* never scan for the sake of exact percentiles alone */
    bool tables_only;    /* handlers and types, but no zones, queues or frames */
    size_t budget_bytes; /* for keeping durations: 48 MB by default; less means more scans */
    evr_monitor monitor;
} evr_stats_options;

/* The caller frees `stats` either way. Being cancelled is the error EVR_ERROR_STATE. */
bool evr_stats_compute(evr_recording *recording, const evr_stats_options *options, evr_stats *stats,
                       evr_error *error);
void evr_stats_free(evr_stats *stats);

typedef enum evr_stats_key {
    EVR_STATS_BY_NAME,
    EVR_STATS_BY_COUNT,
    EVR_STATS_BY_TOTAL,
    EVR_STATS_BY_SELF,
    EVR_STATS_BY_P50,
    EVR_STATS_BY_P99,
    EVR_STATS_BY_MAX,
    EVR_STATS_KEYS
} evr_stats_key;

/* "name", "count" and so on, and then NULL. */
extern const char *const evr_stats_key_names[EVR_STATS_KEYS + 1];

/* Names go from A to Z and figures from the largest down, unless `reversed`. */
void evr_stats_sort(evr_stats_table *table, evr_stats_key key, bool reversed);

/* Durations from `from_ns` up to, and not including, `to_ns`. */
typedef struct evr_histogram_bin {
    uint64_t from_ns;
    uint64_t to_ns;
    uint64_t count;
} evr_histogram_bin;

/* Spreads the durations over at most `capacity` bins on a logarithmic scale, from the shortest to
 * the longest. Returns how many it used. */
size_t evr_timing_histogram(const evr_timing *timing, evr_histogram_bin *bins, size_t capacity);

/* Reads one frame's records. */
bool evr_frame_profile_read(evr_recording *recording, uint64_t frame, evr_frame_profile *profile,
                            evr_error *error);

/* The duration past which a frame is slow: 1.5 times the median, and at least 1 ms. */
uint64_t evr_slow_frame_ns(uint64_t median_ns);

/* The nearest frame after `from`, or before it, that lasted longer than `slow_ns`. False when there
 * is none, when cancelled, or on an error, which is in evr_recording_error. */
bool evr_next_slow_frame(evr_recording *recording, uint64_t from, bool backward, uint64_t slow_ns,
                         evr_monitor monitor, uint64_t *frame);

#endif
