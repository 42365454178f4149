/* Files that must not outlast the command, however it ends. */
#ifndef EVR_FILES_TEMPORARY_H
#define EVR_FILES_TEMPORARY_H

#include "base/error.h"

/* A path that does not exist yet, next to `beside`, or under $TMPDIR if that is NULL. It is the
 * only name in a private folder, which has room for a recording's side files. */
const char *evr_temporary_create(const char *beside, evr_error *error);

/* Removes the folder with all that it holds, and frees the path. NULL does nothing. */
void evr_temporary_remove(const char *path);

/* Safe in a signal handler. */
void evr_temporary_remove_all(void);

#endif
