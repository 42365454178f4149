/* Makes a recording fit for SQL, which reads cells that the reader does not. Each function tests
 * through `database`, a second connection to the same file, and leaves a failure either there or
 * in the recording. */
#ifndef EVR_STORE_ROWS_AUDIT_H
#define EVR_STORE_ROWS_AUDIT_H

#include "store/recording.h"
#include "store/rows/database.h"

/* The run and its types, which any query needs. */
bool evr_audit_basics(evr_recording *recording, evr_database *database);

/* 0 unless the table is one that grows with the run. A record table's bit is its number's. */
unsigned evr_audited_table_bit(const char *name);

/* Reads those tables whole. Record tables must be plain. `tick` may cancel it, which is no
 * failure. */
bool evr_audit_tables(evr_recording *recording, evr_database *database, unsigned tables,
                      evr_recording_tick *tick, void *context);

#endif
