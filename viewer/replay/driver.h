/* Replaying the real program, and keeping the cursor with it. Going back runs it again. */
#ifndef EVR_VIEWER_DRIVER_H
#define EVR_VIEWER_DRIVER_H

#include "viewer/model.h"

void driver_act(viewer *model, action wanted);
void driver_pause(viewer *model);

/* The first call starts the program, paused. */
bool driver_update(viewer *model);

#endif
