/* Telling whether a file has changed, without keeping what it holds. */
#ifndef EVR_PLATFORM_FILE_STAMP_H
#define EVR_PLATFORM_FILE_STAMP_H

#include <stdint.h>

/* A hash of its size and time of change. A missing file has one too, and all folders share one. It
 * is 0 for what may give something else each time, such as a device. `folder` is as for openat.
 * This sees the real file even in a replay, and is safe in a signal handler. */
uint64_t evr_file_stamp(int folder, const char *path);

/* Adds a digest, by which a copy of the file can be known, if it still has that stamp and is not
 * large. Only one byte of that comes from its contents, so they cannot be worked out from it. */
uint64_t evr_file_stamp_add_digest(uint64_t stamp, int folder, const char *path);

typedef enum evr_file_likeness {
    EVR_FILE_UNTOUCHED,
    EVR_FILE_COPIED, /* only its time differs, as far as the digest can tell */
    EVR_FILE_CHANGED
} evr_file_likeness;

/* `present` is from evr_file_stamp. */
evr_file_likeness evr_file_stamps_compare(uint64_t recorded, uint64_t present, int folder,
                                          const char *path);

#endif
