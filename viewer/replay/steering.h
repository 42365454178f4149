/* Replaying the real program, and keeping the cursor with it. Going back runs it again. */
#ifndef EVR_VIEWER_REPLAY_STEERING_H
#define EVR_VIEWER_REPLAY_STEERING_H

#include "viewer/model.h"

void steering_act(viewer *model, action wanted);
void steering_pause(viewer *model);

/* The first call starts the program, paused. */
bool steering_update(viewer *model);

#endif
