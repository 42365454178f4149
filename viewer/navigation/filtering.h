/* Showing only the rows that pass a filter. */
#ifndef EVR_VIEWER_FILTERING_H
#define EVR_VIEWER_FILTERING_H

#include "viewer/model.h"

/* Empty text clears the filter. False, after a complaint, leaves the old one. */
bool filtering_set(viewer *model, const char *text);
void filtering_extend(viewer *model);

#endif
