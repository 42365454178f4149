/* A compressed recording's rows as plain tables, which is what the views need. Every row passes
 * through the reader, and so is tested. `tick` may cancel the work, which is no failure. */
#ifndef EVR_STORE_ROWS_PLAIN_COPY_H
#define EVR_STORE_ROWS_PLAIN_COPY_H

#include "store/recording.h"
#include "store/rows/database.h"

/* Fills the empty tables that a mask of evr_record_table names. A failure is
 * left either in `database` or in the recording. */
bool evr_plain_tables_fill(evr_recording *recording, evr_database *database, unsigned tables,
                           evr_recording_tick *tick, void *context);

/* Makes a recording at `path` that any SQLite client can read, from one of either kind. */
bool evr_plain_copy_create(evr_recording *recording, const char *path, const char *shown_path,
                           evr_recording_tick *tick, void *context, evr_error *error);

/* Opens a private copy of a live recording's latest commit, which stays compressed if it is. */
evr_recording *evr_recording_freeze(const evr_recording *live, evr_error *error);

#endif
