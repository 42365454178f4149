/* Where a replay that is taken over at its recording's end goes live.
 *
 * A run that crashed, hung or was stopped is replayed to its last record. One that exited by itself
 * was most likely told to, and would only exit again. So it is replayed up to the frame of its last
 * input, or with no frames up to that read. */
#ifndef EVR_REPLAY_RESUME_POINT_H
#define EVR_REPLAY_RESUME_POINT_H

#include "store/recording.h"

typedef struct evr_resume_point {
    uint64_t frame; /* the first that is live; it is past the last if all is to be replayed */
    /* If not 0, the hash of the name of the first read that is live, and which of its results. */
    uint64_t read, results_before;
} evr_resume_point;

/* False if the recording cannot be read. */
bool evr_resume_point_find(evr_recording *recording, evr_resume_point *point);

#endif
