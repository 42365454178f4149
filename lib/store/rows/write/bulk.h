/* Inserting many rows with one statement. SQLite pulls them through the virtual table `evr_rows`,
 * whose columns are c0, c1 and so on. That costs much less than a statement for each row. */
#ifndef EVR_STORE_ROWS_WRITE_BULK_H
#define EVR_STORE_ROWS_WRITE_BULK_H

#include "store/rows/database.h"

/* What the virtual table holds while a statement runs. */
typedef struct evr_bulk {
    const void *rows;
    size_t count;
    void (*give)(const void *rows, size_t row, int column, sqlite3_context *result);
} evr_bulk;

/* `bulk` must stay where it is until the connection is closed, or this is stopped. */
bool evr_bulk_start(evr_database *database, evr_bulk *bulk);
void evr_bulk_stop(evr_database *database);

#endif
