/* Where each key takes the program. A target is looked up in the recording, so the program never
 * evaluates a breakpoint. */
#ifndef EVR_VIEWER_REPLAY_TARGETS_H
#define EVR_VIEWER_REPLAY_TARGETS_H

#include "viewer/model.h"

/* Where the program is to pause next. */
typedef struct run_target {
    evr_until until;
    uint64_t value;
    bool passed;    /* so the run that is shown cannot get there */
    uint64_t frame; /* that it is in, or at whose start it is */
} run_target;

/* Whether the program is paused just before a delivery. */
bool is_at_delivery(const player *replay);

/* The frame that it is in, or is about to begin. The logic may have done with a frame while another
 * thread is paused in it. */
uint64_t upcoming_frame(const player *replay);

run_target target_before_frame(const player *replay, uint64_t frame);
run_target target_one_event_back(viewer *model);
run_target target_one_frame_back(const player *replay);

/* The delivery that the cursor is in or comes to next, or else the end of its frame. */
run_target target_at_cursor(viewer *model);

/* The next place that passes the breakpoint, or else the end. */
run_target target_at_breakpoint(viewer *model);

#endif
