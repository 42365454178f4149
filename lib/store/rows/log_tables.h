/* The two tables that a recording made with --keep-last has until it is unpacked: see
 * store/flight/flight.h. Failures are left in the database. */
#ifndef EVR_STORE_ROWS_LOG_TABLES_H
#define EVR_STORE_ROWS_LOG_TABLES_H

#include "store/rows/database.h"

bool evr_log_tables_create(evr_database *database);
bool evr_log_tables_exist(evr_database *database);
bool evr_log_tables_drop(evr_database *database);

#endif
