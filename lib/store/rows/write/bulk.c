#include "store/rows/write/bulk.h"

#include <stdlib.h>

typedef struct bulk_table {
    sqlite3_vtab base;
    const evr_bulk *bulk;
} bulk_table;

typedef struct bulk_cursor {
    sqlite3_vtab_cursor base;
    evr_bulk bulk;
    size_t row;
} bulk_cursor;

static int table_connect(sqlite3 *handle, void *bulk, int count, const char *const *arguments,
                         sqlite3_vtab **result, char **message)
{
    (void)count, (void)arguments, (void)message;
    const int declared =
        sqlite3_declare_vtab(handle, "CREATE TABLE x (c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10, "
                                     "c11, c12, c13, c14, c15, c16, c17, c18, c19, c20)");
    if (declared != SQLITE_OK)
        return declared;
    bulk_table *table = calloc(1, sizeof *table);
    if (!table)
        return SQLITE_NOMEM;
    table->bulk = bulk;
    *result = &table->base;
    return SQLITE_OK;
}

static int table_disconnect(sqlite3_vtab *table)
{
    free(table);
    return SQLITE_OK;
}

static int table_plan(sqlite3_vtab *table, sqlite3_index_info *plan)
{
    (void)table;
    plan->estimatedCost = 1;
    return SQLITE_OK;
}

static int cursor_open(sqlite3_vtab *table, sqlite3_vtab_cursor **result)
{
    bulk_cursor *cursor = calloc(1, sizeof *cursor);
    if (!cursor)
        return SQLITE_NOMEM;
    cursor->bulk = *((const bulk_table *)table)->bulk;
    *result = &cursor->base;
    return SQLITE_OK;
}

static int cursor_close(sqlite3_vtab_cursor *cursor)
{
    free(cursor);
    return SQLITE_OK;
}

static int cursor_rewind(sqlite3_vtab_cursor *base, int plan, const char *plan_text, int count,
                         sqlite3_value **arguments)
{
    (void)plan, (void)plan_text, (void)count, (void)arguments;
    ((bulk_cursor *)base)->row = 0;
    return SQLITE_OK;
}

static int cursor_next(sqlite3_vtab_cursor *base)
{
    ((bulk_cursor *)base)->row++;
    return SQLITE_OK;
}

static int cursor_at_end(sqlite3_vtab_cursor *base)
{
    const bulk_cursor *cursor = (const bulk_cursor *)base;
    return cursor->row == cursor->bulk.count;
}

static int cursor_column(sqlite3_vtab_cursor *base, sqlite3_context *result, int column)
{
    const bulk_cursor *cursor = (const bulk_cursor *)base;
    cursor->bulk.give(cursor->bulk.rows, cursor->row, column, result);
    return SQLITE_OK;
}

static int cursor_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid)
{
    *rowid = (int64_t)((const bulk_cursor *)base)->row;
    return SQLITE_OK;
}

bool evr_bulk_start(evr_database *database, evr_bulk *bulk)
{
    static const sqlite3_module module = {
        .xConnect = table_connect,
        .xBestIndex = table_plan,
        .xDisconnect = table_disconnect,
        .xOpen = cursor_open,
        .xClose = cursor_close,
        .xFilter = cursor_rewind,
        .xNext = cursor_next,
        .xEof = cursor_at_end,
        .xColumn = cursor_column,
        .xRowid = cursor_rowid,
    };
    return evr_database_check(database,
                              sqlite3_create_module(database->handle, "evr_rows", &module, bulk));
}

void evr_bulk_stop(evr_database *database)
{
    sqlite3_create_module(database->handle, "evr_rows", NULL, NULL);
}
