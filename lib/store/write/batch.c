/* Rows of _event, held back until they are finished and then inserted many at a time.
 * SQLite pulls them through a virtual table, which costs less than binding each value. */
#include "store/write/building.h"

#include <stdlib.h>

enum {
    ROW_WEIGHT = sizeof(evr_batched_event),
    /* Small enough for the rows to be in the processor's cache still. */
    WRITE_EVERY_BYTES = 128 << 10,
    /* Past this, unfinished rows are written too, and updated later. */
    HELD_MAX_BYTES = 8 << 20
};

typedef struct batch_table {
    sqlite3_vtab base;
    const evr_batch *batch;
} batch_table;

typedef struct batch_cursor {
    sqlite3_vtab_cursor base;
    const evr_batch *batch;
    const evr_batched_event *row, *end;
} batch_cursor;

static const uint8_t *ends_of(const evr_batched_event *row)
{
    return row->ends_size > sizeof row->ends.brief ? row->ends.allocated : row->ends.brief;
}

static void free_ends(evr_batched_event *row)
{
    if (row->ends_size > sizeof row->ends.brief)
        free(row->ends.allocated);
    row->ends_size = 0;
}

static int table_connect(sqlite3 *handle, void *batch, int count, const char *const *arguments,
                         sqlite3_vtab **result, char **message)
{
    (void)count, (void)arguments, (void)message;
    const int declared = sqlite3_declare_vtab(
        handle,
        "CREATE TABLE x (origin, frame, time, cause, route, swap, turn, wait, ends, payload)");
    if (declared != SQLITE_OK)
        return declared;
    batch_table *table = calloc(1, sizeof *table);
    if (!table)
        return SQLITE_NOMEM;
    table->batch = batch;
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
    batch_cursor *cursor = calloc(1, sizeof *cursor);
    if (!cursor)
        return SQLITE_NOMEM;
    cursor->batch = ((const batch_table *)table)->batch;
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
    batch_cursor *cursor = (batch_cursor *)base;
    cursor->row = cursor->batch->rows.items;
    cursor->end = cursor->row + cursor->batch->inserting;
    return SQLITE_OK;
}

static int cursor_next(sqlite3_vtab_cursor *base)
{
    ((batch_cursor *)base)->row++;
    return SQLITE_OK;
}

static int cursor_at_end(sqlite3_vtab_cursor *base)
{
    const batch_cursor *cursor = (const batch_cursor *)base;
    return cursor->row == cursor->end;
}

/* A column that is given no result is NULL. */
static int cursor_column(sqlite3_vtab_cursor *base, sqlite3_context *result, int column)
{
    const batch_cursor *cursor = (const batch_cursor *)base;
    const evr_batched_event *row = cursor->row;
    switch (column) {
    case 0:
        sqlite3_result_int64(result, (int64_t)row->publish.origin);
        break;
    case 1:
        sqlite3_result_int64(result, (int64_t)row->publish.frame);
        break;
    case 2:
        sqlite3_result_int64(result, row->publish.time);
        break;
    case 3:
        if (row->publish.cause)
            sqlite3_result_int64(result, (int64_t)row->publish.cause);
        break;
    case 4:
        sqlite3_result_int64(result, (int64_t)row->delivery.route);
        break;
    case 5:
        if (row->delivery.swap)
            sqlite3_result_int64(result, (int64_t)row->delivery.swap);
        break;
    case 6:
    case 7:
        if (row->began)
            sqlite3_result_int64(result, column == 6 ? row->delivery.turn : row->delivery.wait);
        break;
    case 8:
        sqlite3_result_blob(result, ends_of(row), (int)row->ends_size, SQLITE_STATIC);
        break;
    default:
        sqlite3_result_blob(result, cursor->batch->payloads.data + row->payload_at,
                            (int)row->payload_size, SQLITE_STATIC);
    }
    return SQLITE_OK;
}

static int cursor_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid)
{
    const batch_cursor *cursor = (const batch_cursor *)base;
    *rowid = cursor->row - cursor->batch->rows.items;
    return SQLITE_OK;
}

bool evr_batch_start(evr_builder *builder)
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
    evr_database *database = &builder->database;
    builder->batch.first_id = builder->row.run.events + 1;
    if (evr_database_number(database, "SELECT max(id) FROM _event") !=
        (int64_t)builder->row.run.events)
        return EVR_DAMAGED(database, "its last event is missing");
    return evr_database_check(
        database, sqlite3_create_module(database->handle, "evr_batch", &module, &builder->batch));
}

static void drop_first_rows(evr_batch *batch, size_t count)
{
    evr_batched_event *rows = batch->rows.items;
    for (size_t i = 0; i < count; i++)
        free_ends(&rows[i]);
    const size_t dropped_bytes =
        count < batch->rows.count ? rows[count].payload_at : batch->payloads.size;
    batch->first_id += count;
    batch->rows.count -= count;
    batch->payloads.size -= dropped_bytes;
    memmove(rows, rows + count, batch->rows.count * sizeof *rows);
    memmove(batch->payloads.data, batch->payloads.data + dropped_bytes, batch->payloads.size);
    for (size_t i = 0; i < batch->rows.count; i++)
        rows[i].payload_at -= dropped_bytes;
}

static bool write_first_rows(evr_builder *builder, size_t count)
{
    if (!count)
        return true;
    /* Ids are dense, and SQLite appends fastest when it picks them. OR FAIL spares it a journal. */
    builder->batch.inserting = count;
    const bool written = evr_database_run(
        &builder->database, "INSERT OR FAIL INTO _event SELECT NULL, * FROM evr_batch", NULL, 0);
    drop_first_rows(&builder->batch, count);
    return written;
}

bool evr_batch_write_all(evr_builder *builder)
{
    return write_first_rows(builder, builder->batch.rows.count);
}

static bool write_finished_rows(evr_builder *builder)
{
    evr_batch *batch = &builder->batch;
    const size_t count = batch->rows.count;
    const bool too_many = count * ROW_WEIGHT + batch->payloads.size > HELD_MAX_BYTES;
    size_t ready = too_many ? (count + 1) / 2 : 0;
    while (ready < count && batch->rows.items[ready].finished)
        ready++;
    batch->unexamined = 0;
    /* The rest must be moved down, which is worth it only when enough goes. */
    return ready * 4 < count || write_first_rows(builder, ready);
}

bool evr_batch_add(evr_builder *builder, const evr_publish_columns *columns, uint64_t route,
                   bool finished, evr_bytes payload)
{
    evr_batch *batch = &builder->batch;
    if (batch->unexamined >= WRITE_EVERY_BYTES && !write_finished_rows(builder))
        return false;
    batch->unexamined += ROW_WEIGHT + payload.size;
    const size_t payload_at = batch->payloads.size;
    evr_buffer_add(&batch->payloads, payload.data, payload.size);
    evr_batched_event *row = batch->payloads.failed ? NULL : EVR_ARRAY_PUSH(&batch->rows);
    if (!row)
        return EVR_NO_MEMORY(&builder->database);
    row->publish = *columns;
    row->delivery = (evr_delivery_columns){.route = route};
    row->began = false;
    row->finished = finished;
    row->payload_size = (uint32_t)payload.size;
    row->payload_at = payload_at;
    row->ends_size = 0;
    return true;
}

bool evr_batch_update(evr_builder *builder, uint64_t id, const evr_delivery_columns *columns,
                      bool began, bool finished, evr_bytes ends)
{
    evr_batch *batch = &builder->batch;
    if (id < batch->first_id)
        return evr_database_run(
            &builder->database,
            "UPDATE _event SET route = ?, swap = ?, turn = ?, wait = ?, ends = ? WHERE id = ?",
            EVR_CELLS(EVR_INT(columns->route), EVR_INT_IF(columns->swap, columns->swap),
                      EVR_INT_IF(began, columns->turn), EVR_INT_IF(began, columns->wait),
                      EVR_BLOB_CELL(ends), EVR_INT(id)));
    evr_batched_event *row = &batch->rows.items[id - batch->first_id];
    uint8_t *room = row->ends.brief;
    free_ends(row);
    if (ends.size > sizeof row->ends.brief) {
        room = row->ends.allocated = malloc(ends.size);
        if (!room)
            return EVR_NO_MEMORY(&builder->database);
        batch->unexamined += ends.size;
    }
    if (ends.size)
        memcpy(room, ends.data, ends.size);
    row->ends_size = (uint32_t)ends.size;
    row->delivery = *columns;
    row->began = began;
    row->finished = finished;
    return true;
}

void evr_batch_free(evr_batch *batch)
{
    for (size_t i = 0; i < batch->rows.count; i++)
        free_ends(&batch->rows.items[i]);
    free(batch->rows.items);
    evr_buffer_free(&batch->payloads);
}
