/* All that is known about the row at the cursor. */
#ifndef EVR_VIEWER_DETAIL_H
#define EVR_VIEWER_DETAIL_H

#include "viewer/model.h"

void detail_draw(viewer *model, grid *screen, rect area);

#endif
