#include "store/rows/write/bulk.h"

#include <stdlib.h>

enum {
    HELD_CELLS_MAX = 1024,
    HELD_BYTES_MAX = 64 << 10
};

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
    const int declared = sqlite3_declare_vtab(handle, "CREATE TABLE x (" EVR_20_COLUMNS ", c20)");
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

static bool has_bytes(const evr_cell *cell)
{
    return cell->type == SQLITE_BLOB || cell->type == SQLITE_TEXT;
}

/* A held cell's `integer` is where its bytes are. */
static void give_held(const void *rows, size_t row, int column, sqlite3_context *result)
{
    const evr_held_rows *held = rows;
    const evr_cell *cell = &held->cells.items[row * held->width + (size_t)column];
    const void *data =
        has_bytes(cell) && cell->bytes.size ? (const void *)(held->bytes.data + cell->integer) : "";
    if (cell->type == SQLITE_INTEGER)
        sqlite3_result_int64(result, cell->integer);
    else if (cell->type == SQLITE_BLOB)
        sqlite3_result_blob64(result, data, cell->bytes.size, SQLITE_STATIC);
    else if (cell->type == SQLITE_TEXT)
        sqlite3_result_text64(result, data, cell->bytes.size, SQLITE_STATIC, SQLITE_UTF8);
    else if (cell->type == SQLITE_FLOAT)
        sqlite3_result_double(result, cell->real);
    else
        sqlite3_result_null(result);
}

bool evr_bulk_write(evr_database *database, evr_bulk *bulk, evr_held_rows *held)
{
    if (!held->cells.count || !held->width)
        return !database->failed;
    *bulk = (evr_bulk){held, held->cells.count / held->width, give_held};
    const bool written = evr_database_run(database, held->sql, NULL, 0);
    held->cells.count = 0;
    evr_buffer_clear(&held->bytes);
    return written;
}

bool evr_bulk_add(evr_database *database, evr_bulk *bulk, evr_held_rows *held, const char *sql,
                  const evr_cell *cells, size_t width)
{
    if (!EVR_ARRAY_RESERVE(&held->cells, held->cells.count + width))
        return EVR_NO_MEMORY(database);
    held->sql = sql;
    held->width = width;
    evr_cell *copies = held->cells.items + held->cells.count;
    for (size_t i = 0; i < width; i++) {
        copies[i] = cells[i];
        if (!has_bytes(&cells[i]))
            continue;
        copies[i].integer = (int64_t)held->bytes.size;
        evr_buffer_add(&held->bytes, cells[i].bytes.data, cells[i].bytes.size);
    }
    if (held->bytes.failed)
        return EVR_NO_MEMORY(database);
    held->cells.count += width;
    if (held->cells.count < HELD_CELLS_MAX && held->bytes.size < HELD_BYTES_MAX)
        return !database->failed;
    return evr_bulk_write(database, bulk, held);
}

void evr_held_rows_free(evr_held_rows *held)
{
    free(held->cells.items);
    evr_buffer_free(&held->bytes);
}
