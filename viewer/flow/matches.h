/* A filter, and the frames in which it matches something, so that moving through a filtered flow
 * skips the other frames without reading them. Zero has no filter, and matches every frame. */
#ifndef EVR_VIEWER_FLOW_MATCHES_H
#define EVR_VIEWER_FLOW_MATCHES_H

#include "tools/analysis/filter/filter.h"

typedef struct match_set {
    evr_filter *filter;
    char text[EVR_FILTER_TEXT_MAX + 1];
    uint64_t event_count;       /* that match */
    uint64_t mark_count;        /* the same for checks and reads */
    EVR_ARRAY(uint64_t) frames; /* a bit for each */
    uint64_t next_event;        /* these three say where match_set_extend goes on */
    uint64_t next_frame;
    uint64_t next_mark;
    EVR_ARRAY(uint64_t) undecided; /* a live recording's events that are not yet delivered */
} match_set;

/* Reads the whole recording once. The caller frees `matches` either way. */
bool match_set_create(match_set *matches, evr_recording *recording, const char *text,
                      evr_monitor monitor, evr_error *error);
void match_set_free(match_set *matches);

/* Takes in what a live recording has gained. Being cancelled is the error EVR_ERROR_STATE. */
bool match_set_extend(match_set *matches, evr_recording *recording, evr_monitor monitor,
                      evr_error *error);

/* The nearest matching frame, from `*frame` itself up to `last` or down to 0. */
bool match_set_nearest(const match_set *matches, bool backward, uint64_t last, uint64_t *frame);

#endif
