/* The data behind the strip: the heaviest frame in each of a fixed number of buckets, which cover
 * the whole recording. A frame's weight is its duration, or its number of events if the recording
 * has no times.
 *
 * Frames are read a slice at a time, between presses. When they outgrow the buckets, neighbouring
 * buckets are merged in pairs. */
#ifndef EVR_VIEWER_FLOW_OVERVIEW_H
#define EVR_VIEWER_FLOW_OVERVIEW_H

#include "store/recording.h"

enum {
    OVERVIEW_BUCKETS = 8192
};

typedef struct weighed_frame {
    uint64_t number;
    uint64_t weight;
    bool known;
} weighed_frame;

/* Zero has seen nothing. */
typedef struct overview {
    weighed_frame heaviest[OVERVIEW_BUCKETS];
    uint64_t first; /* the recording's first frame */
    unsigned shift; /* from a frame's distance past that to its bucket */
    uint64_t next;  /* the first frame that has not been read */
    evr_summary weights;
    uint64_t median; /* of the frames seen so far */
} overview;

void overview_free(overview *frames);

/* Reads up to `count` more frames. False if there were none. */
bool overview_advance(overview *frames, evr_recording *recording, uint64_t count);
bool overview_is_done(const overview *frames, const evr_recording *recording);

/* The heaviest of the frames from `first` up to `end`. Until they are read, it is just `first`. */
weighed_frame overview_heaviest(overview *frames, evr_recording *recording, uint64_t first,
                                uint64_t end);

#endif
