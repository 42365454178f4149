/* Filter terms, such as `type=Hit damage>10 frame=100..200`; docs/filters.md has the grammar.
 *
 * A filter belongs to one recording, which must outlive it, and keeps working as a live one grows.
 * Everywhere, a NULL filter is one with no terms, which matches everything. */
#ifndef EVR_ANALYSIS_FILTER_FILTER_H
#define EVR_ANALYSIS_FILTER_FILTER_H

#include "store/recording.h"
#include "tools/analysis/monitor.h"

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

/* Whether any term is about more than frames and time. */
bool evr_filter_picks_events(const evr_filter *filter);

/* With a handler term, an event matches only if one of its calls does. */
bool evr_filter_event(evr_filter *filter, const evr_stored_event *event);

/* Whether a call of an event that matches is one of those asked for: by handler, and then by
 * duration. With no handler term they all are. */
bool evr_filter_call(evr_filter *filter, const evr_stored_call *call);

/* By the frame and time terms alone: whether some moment of the frame, or this one, passes. */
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

#endif
