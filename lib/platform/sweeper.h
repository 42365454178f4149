/* Removing a folder when this process has ended, however it ends. */
#ifndef EVR_PLATFORM_SWEEPER_H
#define EVR_PLATFORM_SWEEPER_H

#include "evr/status.h"

#include <stdbool.h>

/* Starts a service for that. */
bool evr_sweeper_start(const char *folder, evr_error *error);

#endif
