/* How two recordings differ. Behaviour is what each thread and job did, as far as a replay compares
 * it (stream/compare.h), and the inputs and posts that it took in. */
#ifndef EVR_ANALYSIS_DIFF_DIFF_H
#define EVR_ANALYSIS_DIFF_DIFF_H

#include "replay/gaps.h"
#include "store/recording.h"
#include "tools/analysis/changes/changes.h"

enum {
    EVR_DIFF_FIELDS_MAX = 8
};

typedef enum evr_behaviour {
    EVR_BEHAVIOUR_SAME,
    EVR_BEHAVIOUR_DIFFERENT,
    EVR_BEHAVIOUR_UNDECIDED /* no difference was found, but one recording lacks something */
} evr_behaviour;

typedef enum evr_diff_subject {
    EVR_DIFF_FLOW, /* the two did different sorts of thing */
    EVR_DIFF_INPUT,
    EVR_DIFF_RECEIPT,
    EVR_DIFF_EVENT,
    EVR_DIFF_CALL,
    EVR_DIFF_CHECK,
    EVR_DIFF_READ,
    EVR_DIFF_FRAME, /* in a lean recording's digests or counts */
    EVR_DIFF_ENDING
} evr_diff_subject;

/* What one recording has at the first difference. All text here is safe to print. */
typedef struct evr_diff_place {
    evr_buffer text;
    uint64_t event; /* or 0 */
    evr_name_id site;
    evr_cause cause;
} evr_diff_place;

typedef struct evr_field_change {
    evr_buffer name;
    evr_buffer values[2];    /* empty where the type lacks the field */
    uint32_t other_elements; /* of its array, that differ too */
} evr_field_change;

typedef struct evr_first_difference {
    evr_diff_subject subject;
    uint64_t frame;    /* the logic's */
    evr_buffer stream; /* "thread ai", "job path 17", or nothing for the logic */
    evr_diff_place places[2];
    size_t field_count; /* that differ; the first few are in `fields` */
    evr_field_change fields[EVR_DIFF_FIELDS_MAX];
    evr_buffer screens;       /* lines with two text screens side by side, if those differ */
    const char *outside_read; /* a value that had already been read differently; not escaped */
} evr_first_difference;

/* Names are not escaped, and last as long as the recordings. */
typedef struct evr_count_change {
    const char *what; /* "total", "type" or "handler" */
    const char *name;
    uint64_t counts[2];
} evr_count_change;

typedef struct evr_slowdown {
    const char *handler;
    uint64_t calls[2];
    uint64_t p50_ns[2];
    uint64_t p99_ns[2];
    double ratio; /* of the medians */
} evr_slowdown;

/* Zero is empty. */
typedef struct evr_diff {
    evr_behaviour behaviour;
    const char *undecided_because;
    bool has_first; /* false when only `left_out` differs */
    evr_first_difference first;
    const char *not_compared; /* something that could differ unseen, or NULL */
    evr_gap_set gaps;         /* that a replay would have too */
    evr_gap_details details;
    uint64_t left_out[2]; /* as in store/streams.h */
    evr_gap_set allowed;
    bool has_timings; /* both recordings time their handlers */
    bool has_changes;
    evr_changes changes;
    EVR_ARRAY(evr_count_change) counts;
    EVR_ARRAY(evr_slowdown) slowdowns; /* the largest ratio first */
} evr_diff;

typedef struct evr_diff_options {
    bool loose; /* leave out swaps, handler calls and the order of reads */
    evr_gap_set allowed;
    const char *ignore; /* stream/ignore.h; may be NULL */
    bool sums_up;       /* find all the changes, if there is a first */
    double ratio;       /* a slowdown is listed when it is past this */
    uint64_t noise_ns;  /* and when its growth, over all its calls, comes to this */
    evr_monitor monitor;
} evr_diff_options;

/* The caller frees `diff` either way. Being cancelled is the error EVR_ERROR_STATE. */
bool evr_diff_compute(evr_recording *const recordings[2], const evr_diff_options *options,
                      evr_diff *diff, evr_error *error);
void evr_diff_free(evr_diff *diff);
void evr_first_difference_clear(evr_first_difference *first);

/* The first half of that: it sets all but the counts and timings. */
bool evr_diff_behaviour(evr_recording *const recordings[2], const evr_diff_options *options,
                        evr_diff *diff, evr_error *error);

#endif
