/* The libraries that a launch may load into its program. The command carries them, so that there is
 * no file to install or to find, and none of another version. */
#ifndef EVR_CONTROL_PRELOAD_H
#define EVR_CONTROL_PRELOAD_H

#include "base/error.h"

typedef enum evr_preload {
    EVR_PRELOAD_EVR,  /* libevr itself, for capture */
    EVR_PRELOAD_HEAP, /* the malloc of lib/tools/heap */
    EVR_PRELOADS
} evr_preload;

/* A path by which other processes can load it, for as long as this one runs. NULL on failure. */
const char *evr_preload_path(evr_preload library, evr_error *error);

#endif
