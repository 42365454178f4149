#ifndef EVR_CLI_RECORDED_H
#define EVR_CLI_RECORDED_H

#include "tools/control/launch.h"

/* Tells the user what a run's recording, now at `path`, holds and how it ends. */
void evr_tell_recorded(const evr_outcome *outcome, const char *path);

#endif
