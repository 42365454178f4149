/* Finding, in the recording, the places at which a replayed program can be made to pause. */
#ifndef EVR_VIEWER_STOPS_H
#define EVR_VIEWER_STOPS_H

#include "viewer/model.h"

typedef struct run_target {
    evr_until until;
    uint64_t value;
    bool passed; /* so the program has to run again from its start */
} run_target;

/* Whether the program is paused just before a delivery. */
bool is_at_delivery(const player *replay);

/* The frame that it is in, or is about to begin. */
uint64_t upcoming_frame(const player *replay);

run_target target_before_frame(const player *replay, uint64_t frame);
run_target target_one_event_back(const player *replay);
run_target target_one_frame_back(const player *replay);

/* The delivery that the cursor is in or comes to next, or else the end of its frame. */
run_target target_at_cursor(viewer *model);

/* The next place that passes the breakpoint, or else the end. */
run_target target_at_breakpoint(viewer *model);

#endif
