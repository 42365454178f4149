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

/* Copies of one table's rows, which wait until there are enough. Zero is empty. */
typedef struct evr_held_rows {
    const char *sql;
    size_t width;
    EVR_ARRAY(evr_cell) cells;
    evr_buffer bytes;
} evr_held_rows;

/* `sql` is a literal that selects the first `width` columns, and is the same for every row. */
bool evr_bulk_add(evr_database *database, evr_bulk *bulk, evr_held_rows *held, const char *sql,
                  const evr_cell *cells, size_t width);
bool evr_bulk_write(evr_database *database, evr_bulk *bulk, evr_held_rows *held);
void evr_held_rows_free(evr_held_rows *held);

#define EVR_10_COLUMNS "c0, c1, c2, c3, c4, c5, c6, c7, c8, c9"
#define EVR_20_COLUMNS EVR_10_COLUMNS ", c10, c11, c12, c13, c14, c15, c16, c17, c18, c19"

#endif
