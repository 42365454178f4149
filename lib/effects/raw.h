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

/* Removes as much as it can of a folder and what it holds. `at` is as for the *at calls. */
void evr_remove_tree_raw(int at, const char *name);

/* As evr_visit_names_raw, for a file's lines, each of which must fit in `room`. */
bool evr_visit_lines_raw(const char *path, char *room, size_t size,
                         bool (*visit)(char *line, void *context), void *context);

#endif
