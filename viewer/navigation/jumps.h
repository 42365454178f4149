/* Going to frames, events, slow frames and findings. */
#ifndef EVR_VIEWER_JUMPS_H
#define EVR_VIEWER_JUMPS_H

#include "viewer/model.h"

bool jumps_act(viewer *model, action wanted);

/* "120" or "#45". False, after a complaint, if there is no such place. */
bool jump_to_typed(viewer *model, const char *text, bool is_event);

void jump_to_finding(viewer *model, size_t index);

#endif
