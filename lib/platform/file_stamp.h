/* Telling whether a file has changed, without looking at what it holds. */
#ifndef EVR_PLATFORM_FILE_STAMP_H
#define EVR_PLATFORM_FILE_STAMP_H

#include <stdint.h>

/* A hash of its size and time of change. A missing file has one too, and all folders share one. It
 * is 0 for what may give something else each time, such as a device. `folder` is as for openat.
 * This sees the real file even in a replay, and is safe in a signal handler. */
uint64_t evr_file_stamp(int folder, const char *path);

#endif
