/* A filter, and the frames in which it finds something. Zero selects everything. */
#ifndef EVR_VIEWER_SELECTION_H
#define EVR_VIEWER_SELECTION_H

#include "tools/analysis/filter/filter.h"

typedef struct selection {
    evr_filter *filter;
    char *text;
    uint64_t matches;           /* events */
    EVR_ARRAY(uint64_t) frames; /* a bit for each */
    uint64_t next_event;
    uint64_t next_frame;
    EVR_ARRAY(uint64_t) undecided; /* a live recording's events that are not yet delivered */
} selection;

/* Reads the whole recording once. The caller frees `chosen` either way. */
bool selection_create(selection *chosen, evr_recording *recording, const char *text,
                      evr_monitor monitor, evr_error *error);
void selection_free(selection *chosen);

/* Takes in what a live recording has gained. Being cancelled is the error EVR_ERROR_STATE. */
bool selection_extend(selection *chosen, evr_recording *recording, evr_monitor monitor,
                      evr_error *error);

/* The nearest selected frame, from `*frame` itself up to `last` or down to 0. */
bool selection_nearest(const selection *chosen, bool backward, uint64_t last, uint64_t *frame);

#endif
