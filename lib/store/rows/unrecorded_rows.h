/* The rows of _unrecorded. They are few, and are always read and written all together. */
#ifndef EVR_STORE_ROWS_UNRECORDED_ROWS_H
#define EVR_STORE_ROWS_UNRECORDED_ROWS_H

#include "store/rows/database.h"
#include "stream/unrecorded.h"

/* In the caller's transaction. Format 1 lacks the table, so these do nothing there. */
bool evr_unrecorded_rows_write(evr_database *database, const evr_unrecorded_list *list);

/* Fills an empty list, which the caller frees either way. */
bool evr_unrecorded_rows_read(evr_database *database, evr_unrecorded_list *list);

#endif
