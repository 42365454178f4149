/* Playing with no program: the cursor moves through the recording at the pace it was made. */
#ifndef EVR_VIEWER_WALKER_H
#define EVR_VIEWER_WALKER_H

#include "viewer/model.h"

void play_cursor_act(viewer *model, action wanted);
bool play_cursor_update(viewer *model, int64_t now_ns);

#endif
