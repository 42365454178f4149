/* The frames of a whole recording in a fixed number of buckets, filled a slice at a time. A frame's
 * weight is its duration, or its number of events if the recording has no times. */
#ifndef EVR_VIEWER_SURVEY_H
#define EVR_VIEWER_SURVEY_H

#include "store/recording.h"

enum {
    SURVEY_BUCKETS = 8192
};

typedef struct weighed_frame {
    uint64_t number;
    uint64_t weight;
    bool known;
} weighed_frame;

/* Zero has seen nothing. */
typedef struct survey {
    weighed_frame heaviest[SURVEY_BUCKETS];
    unsigned shift; /* from a frame's number to its bucket */
    uint64_t next;
    evr_summary weights;
    uint64_t median; /* of the frames seen so far */
} survey;

void survey_free(survey *frames);

/* Reads up to `count` more frames. False if there were none. */
bool survey_advance(survey *frames, evr_recording *recording, uint64_t count);
bool survey_is_done(const survey *frames, const evr_recording *recording);

/* The heaviest of the frames from `first` up to `end`; a sample, until the survey gets there. */
weighed_frame survey_heaviest(survey *frames, evr_recording *recording, uint64_t first,
                              uint64_t end);

#endif
