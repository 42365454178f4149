/* Following causes and effects from the cursor. */
#ifndef EVR_VIEWER_CAUSES_H
#define EVR_VIEWER_CAUSES_H

#include "viewer/model.h"

bool causes_act(viewer *model, action wanted);

/* The WITH_ flags that depend on the row at the cursor. */
unsigned cursor_context(viewer *model);

/* The first effect after `after` of a delivery, or of a call alone; 0 if there is none. */
uint64_t next_effect(viewer *model, const row *of, uint64_t after);

#endif
