/* A copy of a recording that its program is still writing: the file's last commit, and then what
 * the ring holds beyond that. It takes no lock that the program or its writer could wait for. */
#ifndef EVR_STORE_LIVE_COPY_H
#define EVR_STORE_LIVE_COPY_H

#include "store/rows/database.h"

typedef struct evr_live_copy evr_live_copy;

/* Makes a finished recording at `copy_path`, which must not exist, of a recording in any state.
 * Remove it on failure. If the program is running, the copy ends with EVR_END_SAVED. */
bool evr_live_copy_save(const char *path, const char *copy_path, const char *shown_path,
                        evr_error *error);

/* The same, but a running program's copy stays open, and is itself like a live recording. That is
 * how the log of --keep-last is read. `*copy` is NULL if it has been finished at once. */
bool evr_live_copy_open(const char *path, const char *copy_path, const char *shown_path,
                        evr_live_copy **copy, evr_error *error);

/* Adds what the program has done since. False once the copy has been finished and destroyed:
 * because the run is over, or because the ring no longer has what the copy lacks. */
bool evr_live_copy_advance(evr_live_copy *copy);

/* Leaves the file unfinished. It takes NULL. */
void evr_live_copy_abandon(evr_live_copy *copy);

#endif
