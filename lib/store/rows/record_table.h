/* The tables that grow with the run. A row's first column is its id, and ids have no gaps. */
#ifndef EVR_STORE_ROWS_RECORD_TABLE_H
#define EVR_STORE_ROWS_RECORD_TABLE_H

#include "store/rows/database.h"

/* The table _row_group has these numbers. */
typedef enum evr_record_table {
    EVR_TABLE_EVENT,
    EVR_TABLE_FRAME,
    EVR_TABLE_SWAP,
    EVR_TABLE_MARK,
    EVR_RECORD_TABLES
} evr_record_table;

enum {
    EVR_ALL_RECORD_TABLES = (1 << EVR_RECORD_TABLES) - 1
};

/* The tables that define what records refer to. They are numbered on from the record tables. */
typedef enum evr_definition_table {
    EVR_TABLE_NAME = EVR_RECORD_TABLES,
    EVR_TABLE_ORIGIN,
    EVR_TABLE_ROUTE,
    EVR_TABLE_SHAPE,
    EVR_TABLE_STEP,
    EVR_TABLE_TYPE,
    EVR_TABLES
} evr_definition_table;

/* A row of _event, after its id. */
typedef struct evr_event_cells {
    uint64_t shape, frame;
    int64_t time;
    evr_bytes data;
} evr_event_cells;

static inline evr_event_cells evr_event_cells_of(evr_row_reader columns)
{
    evr_event_cells cells;
    columns.next = 1;
    cells.shape = evr_column_bits(&columns);
    cells.frame = evr_column_bits(&columns);
    cells.time = (int64_t)evr_column_bits(&columns);
    cells.data = evr_column_bytes(&columns);
    return cells;
}

/* Of either kind. */
const char *evr_table_name(unsigned table);

/* Makes one table, index or view of schemas/recording.sql. `kind` is as in its CREATE. */
bool evr_create_from_schema(evr_database *database, const char *kind, const char *schema,
                            const char *name);

/* Makes them all, plain and empty, in `schema`, which is "main" or "temp". */
bool evr_record_tables_create(evr_database *database, const char *schema);

#endif
