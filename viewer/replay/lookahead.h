/* Finding, in the recording, what a paused program has yet to do. */
#ifndef EVR_VIEWER_REPLAY_LOOKAHEAD_H
#define EVR_VIEWER_REPLAY_LOOKAHEAD_H

#include "tools/analysis/filter/filter.h"

typedef struct lookahead {
    evr_recording *recording;
    evr_monitor monitor;
    evr_range frames;   /* from the one that the program is in */
    uint64_t begun;     /* deliveries, as the replay counts them */
    uint64_t event;     /* the one that is wanted, or 0 for any */
    evr_filter *filter; /* which it must pass */
} lookahead;

/* The event's id. It is 0 if there is none, or if the monitor cancels. */
uint64_t lookahead_find(const lookahead *wanted);

/* The same for the first check or read in those frames that passes the filter. It has only its
 * id, kind and frame. */
evr_record lookahead_find_mark(const lookahead *wanted);

#endif
