/* A recording and its side files, copied to a temporary folder where they can be written. */
#ifndef EVR_STORE_PRIVATE_COPY_H
#define EVR_STORE_PRIVATE_COPY_H

#include "evr/status.h"

#include <stdbool.h>

/* The copy's path, for the caller to free; NULL on failure. */
char *evr_private_copy_create(const char *path, evr_error *error);
/* The same path, for a copy that the caller makes. On failure errno is set. */
char *evr_private_copy_reserve(void);
void evr_private_copy_remove(const char *copy);

/* For a process that cleans up after itself when a signal ends it: `watcher` is told of each copy's
 * folder once that exists, and again once it does not. */
void evr_private_copies_watch(void (*watcher)(const char *folder, bool exists));

#endif
