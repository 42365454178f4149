/* Opening the source line behind a row. */
#ifndef EVR_VIEWER_EDITOR_H
#define EVR_VIEWER_EDITOR_H

#include "viewer/model.h"

/* Prepares the command and asks for it to be run, or says why it cannot. */
void editor_open(viewer *model);

#endif
