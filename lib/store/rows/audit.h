/* Makes a recording fit for SQL, which reads cells that the reader does not. Each function tests
 * through `database`, a second connection to the same file, and leaves a failure either there or
 * in the recording. */
#ifndef EVR_STORE_ROWS_AUDIT_H
#define EVR_STORE_ROWS_AUDIT_H

#include "store/recording.h"
#include "store/rows/database.h"

/* The run, names, types and shapes. */
bool evr_audit_definitions(evr_recording *recording, evr_database *database);

/* The record tables, if they are plain: it reads them all. `tick` may cancel it, which is no
 * failure. */
bool evr_audit_records(evr_recording *recording, evr_database *database, evr_recording_tick *tick,
                       void *context);

#endif
