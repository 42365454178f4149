/* Steering a replay of the real program, and keeping the cursor with it. */
#ifndef EVR_VIEWER_REPLAY_STEERING_H
#define EVR_VIEWER_REPLAY_STEERING_H

#include "viewer/model.h"

/* For the replay actions of input/actions.h, apart from the two that change the speed. */
void steering_act(viewer *model, action wanted);
void steering_pause(viewer *model);

/* The first call starts the program, paused. True if the screen may have changed. */
bool steering_update(viewer *model, int64_t now_ns);

/* For a plain replay of the viewer's program. */
evr_launch_options steering_launch_options(const viewer *model);

#endif
