/* Filter terms, such as `type=Hit damage>10 frame=100..200`; docs/filters.md has the grammar.
 *
 * A filter belongs to one recording, which must outlive it, and keeps working as a live one grows.
 * Everywhere, a NULL filter is one with no terms, which matches everything. */
#ifndef EVR_ANALYSIS_FILTER_FILTER_H
#define EVR_ANALYSIS_FILTER_FILTER_H

#include "store/recording.h"
#include "tools/analysis/monitor.h"
#include "tools/analysis/state/samples.h"

enum {
    EVR_FILTER_TERMS_MAX = 64,
    EVR_FILTER_TEXT_MAX = 8192 /* bytes in a line, or in one word */
};

typedef struct evr_filter evr_filter;

/* One term to a word, or terms parted by spaces. NULL on failure; a misspelt name's message lists
 * the near ones. Messages are safe to print. */
evr_filter *evr_filter_from_words(evr_recording *recording, const char *const *words, size_t count,
                                  evr_error *error);
evr_filter *evr_filter_from_line(evr_recording *recording, const char *line, evr_error *error);
void evr_filter_destroy(evr_filter *filter);

/* A name that a live recording lacks may still come, so it is only a warning. NULL for none. */
const char *evr_filter_warning(const evr_filter *filter);

bool evr_filter_is_empty(const evr_filter *filter);

/* What its terms ask to have listed: events, or checks and reads. It is both for a field that both
 * have, and neither for frame and time terms. For anything else, terms about checks and reads
 * choose frames. */
bool evr_filter_picks_events(const evr_filter *filter);
bool evr_filter_picks_state(const evr_filter *filter);

/* Whether it has a term that means something only for an event. */
bool evr_filter_needs_events(const evr_filter *filter);

/* Whether what it says of a frame of a live recording may still change. */
bool evr_filter_awaits_frame(const evr_filter *filter, uint64_t frame);

/* False for any record but a check or a read. A read matches if one of its results does. */
bool evr_filter_mark(evr_filter *filter, const evr_record *mark);
/* For one of those results, once its mark has matched. */
bool evr_filter_sample(evr_filter *filter, const evr_record *mark, const evr_samples *sample);

/* With a handler term, an event matches only if one of its calls does. */
bool evr_filter_event(evr_filter *filter, const evr_stored_event *event);

/* Whether a call of an event that matches is one of those asked for: by handler, and then by
 * duration. With no handler term they all are. */
bool evr_filter_call(evr_filter *filter, const evr_stored_call *call);

/* By the terms that choose frames and times: whether some moment of the frame, or this one, passes.
 */
bool evr_filter_frame(const evr_filter *filter, const evr_stored_frame *frame);
bool evr_filter_moment(const evr_filter *filter, uint64_t frame, int64_t time_ns);

/* Both ends are included; it is empty when first > last. */
typedef struct evr_range {
    uint64_t first;
    uint64_t last;
} evr_range;

/* The last frame that starts at or before a time. */
uint64_t evr_frame_at(evr_recording *recording, uint64_t time_ns);

/* Nothing outside these matches, in the recording as it is now. They take no scan. */
evr_range evr_filter_frames(const evr_filter *filter, evr_recording *recording);
evr_range evr_filter_ids(const evr_filter *filter, evr_recording *recording);

/* A walk over the events that match, by id. Narrow `ids` or set `backward` before it starts. */
typedef struct evr_search {
    evr_recording *recording;
    evr_filter *filter;
    evr_monitor monitor;
    evr_range ids; /* not yet looked at */
    bool backward;
    bool cancelled;
    uint64_t seen;
} evr_search;

evr_search evr_search_begin(evr_recording *recording, evr_filter *filter, evr_monitor monitor);

/* False at the end, when cancelled, or on an error, which is in evr_recording_error. */
bool evr_search_next(evr_search *search, evr_stored_event *event);

/* The same for checks and reads. It has no end call: free `marks`. */
typedef struct evr_mark_search {
    evr_filter *filter;
    evr_operation operation;
    evr_mark_reader marks;
} evr_mark_search;

void evr_mark_search_begin(evr_mark_search *search, evr_recording *recording, evr_filter *filter,
                           evr_monitor monitor);

/* Has it look only in those frames, as far as the recording now has them. */
void evr_mark_search_frames(evr_mark_search *search, evr_range frames);

/* For following a live recording: has it go on from that mark, up to the last that is decided. */
void evr_mark_search_resume(evr_mark_search *search, uint64_t next);

/* NULL at the end, when cancelled, or on an error. The mark lasts until the next call. */
const evr_record *evr_mark_search_next(evr_mark_search *search);

#endif
