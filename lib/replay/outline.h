/* What a replay needs to know of its recording before it begins. */
#ifndef EVR_REPLAY_OUTLINE_H
#define EVR_REPLAY_OUTLINE_H

#include "store/recording.h"

typedef struct evr_outline {
    evr_run run;
    EVR_ARRAY(const evr_stored_type *) types;
    evr_stored_frame last_frame;
    bool last_frame_is_empty;
    bool last_frame_is_epilogue; /* it has no swap and no read */
} evr_outline;

/* `outline` starts as zero, and is to be freed whatever the result. It borrows from the recording.
 */
bool evr_outline_read(evr_outline *outline, evr_recording *recording);
void evr_outline_free(evr_outline *outline);

#endif
