/* System calls that are not themselves redirected, and that neither lock nor allocate. */
#ifndef EVR_EFFECTS_RAW_H
#define EVR_EFFECTS_RAW_H

#include <stdbool.h>
#include <sys/types.h>

int evr_open_raw(const char *path, int flags, mode_t mode);

/* It keeps errno, and takes -1. */
void evr_close_raw(int file);

/* Visits the names in a folder, but for "." and "..", until a visit fails. */
bool evr_visit_names_raw(const char *path, bool (*visit)(const char *name, void *context),
                         void *context);

#endif
