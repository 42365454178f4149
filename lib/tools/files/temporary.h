/* Files that must not outlast the command, however it ends. The process keeps one list of them, so
 * that the command's signal handler can remove them all. Use it from one thread only. */
#ifndef EVR_FILES_TEMPORARY_H
#define EVR_FILES_TEMPORARY_H

#include "base/error.h"

/* Makes a private folder next to `beside`, or under $TMPDIR if that is NULL, and returns the path
 * of a file in it that does not exist yet. A recording's side files then land in that folder too.
 * NULL on failure. */
const char *evr_temporary_create(const char *beside, evr_error *error);

/* Removes the folder with all that it holds, and frees the path. NULL does nothing. */
void evr_temporary_remove(const char *path);

/* For the end of the process: it frees nothing, and so is safe in a signal handler. */
void evr_temporary_remove_all(void);

/* For evr_private_copies_watch: counts a folder that the store made among these. */
void evr_temporary_follow_folder(const char *folder, bool exists);

/* Starts a process that removes those made from now on, even if this one is killed. */
void evr_temporary_start_sweeper(void);

#endif
