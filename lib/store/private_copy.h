/* A recording and its side files, copied to a temporary folder where they can be written. */
#ifndef EVR_STORE_PRIVATE_COPY_H
#define EVR_STORE_PRIVATE_COPY_H

#include "evr/status.h"

/* The copy's path, for the caller to free; NULL on failure. */
char *evr_private_copy_create(const char *path, evr_error *error);
/* The same path, for a copy that the caller makes. On failure errno is set. */
char *evr_private_copy_reserve(void);
void evr_private_copy_remove(const char *copy);

#endif
