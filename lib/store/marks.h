/* A recording's marks by id, without the events between them. This is the quick way to its checks
 * and reads. Failures are left in evr_recording_error, and no call here disturbs an event, mark or
 * trace that the caller is reading. */
#ifndef EVR_STORE_MARKS_H
#define EVR_STORE_MARKS_H

#include "store/recording.h"

enum {
    EVR_MARK_BATCH = 32
};

/* Set `recording` and leave the rest zero. `next` and `last` may be set at any time. */
typedef struct evr_mark_reader {
    evr_recording *recording;
    uint64_t next, last;

    uint64_t first_batched;
    size_t batched;
    evr_record batch[EVR_MARK_BATCH];
    evr_buffer data;
} evr_mark_reader;

/* NULL after `last`. The mark lasts until the next call. Its depth is 0, and it has no rows. */
const evr_record *evr_mark_reader_next(evr_mark_reader *marks);
void evr_mark_reader_free(evr_mark_reader *marks);

/* Has it go through those frames, both included. Either may be past the recording's end. */
void evr_mark_reader_choose_frames(evr_mark_reader *marks, uint64_t first, uint64_t last);

/* The id of the last mark before a frame, or 0. */
uint64_t evr_recording_mark_before(evr_recording *recording, uint64_t frame);

/* The first name after `after` of a check or a read, or 0. No other names are loaded. */
evr_name_id evr_recording_next_state_name(evr_recording *recording, evr_name_id after);

#endif
