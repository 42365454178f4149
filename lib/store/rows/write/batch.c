/* Rows of _event, held back until they are finished and then inserted many at a time.
 *
 * Changes to rows that are already written are held back too, and then made in order of id. Timers
 * fire in no order, and each would otherwise cost a page read and a page written. */
#include "store/rows/write/builder_internal.h"

#include "store/rows/compressed/row_groups.h"

#include <stdlib.h>

static evr_bytes data_of(const evr_batch *batch, const evr_batched_event *row)
{
    return (evr_bytes){row->long_data ? row->long_data : batch->data.data + row->data_at,
                       row->data_size};
}

static void give_cell(const void *rows, size_t index, int column, sqlite3_context *result)
{
    const evr_batch *batch = rows;
    const evr_batched_event *row = &batch->rows.items[index];
    if (column == 0)
        sqlite3_result_int64(result, (int64_t)row->shape);
    else if (column == 1)
        sqlite3_result_int64(result, (int64_t)row->frame);
    else if (column == 2)
        sqlite3_result_int64(result, row->time);
    else
        sqlite3_result_blob(result, data_of(batch, row).data, (int)row->data_size, SQLITE_STATIC);
}

/* Takes a row's cells, and gives its new data. Only here is the old row at hand to be summed. */
static void update_data(sqlite3_context *context, int count, sqlite3_value **cells)
{
    (void)count;
    const evr_batch *batch = sqlite3_user_data(context);
    evr_event_update *update = batch->updating;
    const uint64_t id = (uint64_t)sqlite3_value_int64(cells[0]);
    const uint64_t old_shape = (uint64_t)sqlite3_value_int64(cells[1]);
    const uint64_t frame = (uint64_t)sqlite3_value_int64(cells[2]);
    const int64_t time = sqlite3_value_int64(cells[3]);
    const uint8_t *old_data = sqlite3_value_blob(cells[4]);
    const evr_bytes old = {old_data, old_data ? (size_t)sqlite3_value_bytes(cells[4]) : 0};
    const size_t kept = old.size < update->payload_size ? old.size : update->payload_size;
    const size_t size = kept + update->digit_count;
    uint8_t *data = malloc(size + 1);
    if (!data) {
        sqlite3_result_error_nomem(context);
        return;
    }
    if (kept)
        memcpy(data, old.data, kept);
    memcpy(data + kept, batch->update_digits.data + update->digits_at, update->digit_count);
    update->sum_change =
        evr_checksum_event_row(id, update->shape, frame, time, (evr_bytes){data, size}) -
        evr_checksum_event_row(id, old_shape, frame, time, old);
    sqlite3_result_blob64(context, data, size, free);
}

bool evr_batch_start(evr_builder *builder)
{
    evr_database *database = &builder->database;
    builder->batch.first_id = builder->row.run.events + 1;
    if (database->is_compressed)
        return true;
    if (evr_database_number(database, "SELECT max(id) FROM _event") !=
        (int64_t)builder->row.run.events)
        return EVR_DAMAGED(database, "its last event is missing");
    return evr_database_check(database,
                              sqlite3_create_function(database->handle, "evr_update_data", 5,
                                                      SQLITE_UTF8 | SQLITE_DIRECTONLY,
                                                      &builder->batch, update_data, NULL, NULL));
}

static void drop_first_rows(evr_batch *batch, size_t count)
{
    evr_batched_event *rows = batch->rows.items;
    for (size_t i = 0; i < count; i++)
        free(rows[i].long_data);
    const size_t dropped_bytes = count < batch->rows.count ? rows[count].data_at : batch->data.size;
    batch->first_id += count;
    batch->rows.count -= count;
    batch->data.size -= dropped_bytes;
    memmove(rows, rows + count, batch->rows.count * sizeof *rows);
    memmove(batch->data.data, batch->data.data + dropped_bytes, batch->data.size);
    for (size_t i = 0; i < batch->rows.count; i++)
        rows[i].data_at -= dropped_bytes;
}

static bool sum_first_rows(evr_builder *builder, size_t count)
{
    const evr_batch *batch = &builder->batch;
    uint32_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        const evr_batched_event *row = &batch->rows.items[i];
        const uint64_t id = batch->first_id + i;
        sum += evr_checksum_event_row(id, row->shape, row->frame, row->time, data_of(batch, row));
        if (id % EVR_BLOCK_EVENTS && i + 1 < count)
            continue;
        if (!evr_blocks_add(builder, evr_block_of(id), sum))
            return false;
        sum = 0;
    }
    return true;
}

static bool compress_first_rows(evr_builder *builder, size_t count)
{
    const evr_batch *batch = &builder->batch;
    for (size_t i = 0; i < count; i++) {
        const evr_batched_event *row = &batch->rows.items[i];
        if (!evr_write_event(&builder->tables, batch->first_id + i, row->shape, row->frame,
                             row->time, data_of(batch, row)))
            return false;
    }
    return true;
}

static bool insert_first_rows(evr_builder *builder, size_t count)
{
    /* Ids are dense, and SQLite appends fastest when it picks them. OR FAIL spares it a journal. */
    builder->tables.bulk = (evr_bulk){&builder->batch, count, give_cell};
    return sum_first_rows(builder, count) &&
           evr_database_run(&builder->database,
                            "INSERT OR FAIL INTO _event (shape, frame, time, data) "
                            "SELECT c0, c1, c2, c3 FROM evr_rows",
                            NULL, 0);
}

static bool write_first_rows(evr_builder *builder, size_t count)
{
    if (!count)
        return true;
    const bool written = builder->tables.row_groups ? compress_first_rows(builder, count)
                                                    : insert_first_rows(builder, count);
    drop_first_rows(&builder->batch, count);
    return written;
}

static int by_id_then_age(const void *a, const void *b)
{
    const evr_event_update *first = a, *second = b;
    if (first->id != second->id)
        return first->id < second->id ? -1 : 1;
    return (first->digits_at > second->digits_at) - (first->digits_at < second->digits_at);
}

static bool update_compressed(evr_builder *builder, const evr_event_update *update)
{
    const evr_row_reader columns =
        evr_row_groups_get(builder->tables.row_groups, EVR_TABLE_EVENT, update->id);
    const evr_event_cells old = evr_event_cells_of(columns);
    if (!columns.valid || old.data.size < update->payload_size)
        return EVR_DAMAGED(&builder->database, "an unfinished event is missing");
    evr_buffer data = {0};
    evr_buffer_add(&data, old.data.data, update->payload_size);
    evr_buffer_add(&data, builder->batch.update_digits.data + update->digits_at,
                   update->digit_count);
    const bool written = data.failed
                             ? EVR_NO_MEMORY(&builder->database)
                             : evr_write_event(&builder->tables, update->id, update->shape,
                                               old.frame, old.time, evr_buffer_bytes(&data));
    evr_buffer_free(&data);
    return written;
}

static bool update_plain(evr_builder *builder, evr_event_update *update)
{
    builder->batch.updating = update;
    return evr_database_run(&builder->database,
                            "UPDATE OR FAIL _event SET shape = ?, "
                            "data = evr_update_data(id, shape, frame, time, data) WHERE id = ?",
                            EVR_CELLS(EVR_INT(update->shape), EVR_INT(update->id))) &&
           evr_blocks_add(builder, evr_block_of(update->id), update->sum_change);
}

static bool write_updates(evr_builder *builder)
{
    evr_batch *batch = &builder->batch;
    if (batch->updates.count)
        qsort(batch->updates.items, batch->updates.count, sizeof(evr_event_update), by_id_then_age);
    for (size_t i = 0; i < batch->updates.count; i++) {
        evr_event_update *update = &batch->updates.items[i];
        if (!(builder->tables.row_groups ? update_compressed(builder, update)
                                         : update_plain(builder, update)))
            return false;
    }
    batch->updates.count = 0;
    evr_buffer_clear(&batch->update_digits);
    return true;
}

bool evr_batch_write_all(evr_builder *builder)
{
    return write_updates(builder) && write_first_rows(builder, builder->batch.rows.count);
}

static bool write_finished_rows(evr_builder *builder)
{
    evr_batch *batch = &builder->batch;
    const size_t count = batch->rows.count;
    size_t ready = evr_batch_is_overfull(batch) ? (count + 1) / 2 : 0;
    while (ready < count && batch->rows.items[ready].finished)
        ready++;
    batch->unexamined = 0;
    /* The rest must be moved down, which is worth it only when enough goes. */
    return ready * 4 < count || write_first_rows(builder, ready);
}

bool evr_batch_add(evr_builder *builder, int64_t time, evr_bytes payload)
{
    evr_batch *batch = &builder->batch;
    if (batch->unexamined >= EVR_WRITE_EVERY_BYTES && !write_finished_rows(builder))
        return false;
    batch->unexamined += EVR_ROW_WEIGHT + payload.size;
    const size_t data_at = batch->data.size;
    uint8_t *data =
        evr_buffer_extend(&batch->data, payload.size + EVR_DIGITS_ROOM + EVR_DIGITS_SLACK);
    evr_batched_event *row = data ? EVR_ARRAY_PUSH(&batch->rows) : NULL;
    if (!row)
        return EVR_NO_MEMORY(&builder->database);
    if (payload.size)
        memcpy(data, payload.data, payload.size);
    *row = (evr_batched_event){.frame = builder->frame.number,
                               .time = time,
                               .data_at = data_at,
                               .data_size = (uint32_t)payload.size};
    return true;
}

static uint8_t *lengthen(evr_batch *batch, evr_batched_event *row, size_t payload_size)
{
    uint8_t *data = realloc(row->long_data, row->data_size + EVR_DIGITS_SLACK);
    if (!data)
        return NULL;
    batch->unexamined += row->data_size;
    row->long_data = memcpy(data, batch->data.data + row->data_at, payload_size);
    return data + payload_size;
}

uint8_t *evr_batch_reshape(evr_builder *builder, const evr_unfinished *event, uint64_t shape,
                           size_t digit_count, bool finished)
{
    evr_batch *batch = &builder->batch;
    if (event->id < batch->first_id) {
        evr_buffer_clear(&builder->scratch);
        return evr_buffer_extend(&builder->scratch, digit_count + EVR_DIGITS_SLACK);
    }
    EVR_ASSERT(event->id - batch->first_id < batch->rows.count);
    evr_batched_event *row = &batch->rows.items[event->id - batch->first_id];
    row->shape = shape;
    row->finished = finished;
    row->data_size = (uint32_t)(event->payload_size + digit_count);
    if (digit_count > EVR_DIGITS_ROOM || row->long_data)
        return lengthen(batch, row, event->payload_size);
    return batch->data.data + row->data_at + event->payload_size;
}

bool evr_batch_update_written(evr_builder *builder, const evr_unfinished *event, uint64_t shape,
                              evr_bytes digits)
{
    evr_batch *batch = &builder->batch;
    const size_t digits_at = batch->update_digits.size;
    /* The spare byte gives each update a place of its own, which tells their order. */
    uint8_t *kept = evr_buffer_extend(&batch->update_digits, digits.size + 1);
    evr_event_update *update = kept ? EVR_ARRAY_PUSH(&batch->updates) : NULL;
    if (!update)
        return EVR_NO_MEMORY(&builder->database);
    memcpy(kept, digits.data, digits.size);
    *update = (evr_event_update){event->id,           shape, digits_at, (uint32_t)digits.size,
                                 event->payload_size, 0};
    return batch->updates.count * sizeof *update + digits_at < EVR_HELD_MAX_BYTES ||
           write_updates(builder);
}

void evr_batch_free(evr_batch *batch)
{
    for (size_t i = 0; i < batch->rows.count; i++)
        free(batch->rows.items[i].long_data);
    free(batch->rows.items);
    evr_buffer_free(&batch->data);
    free(batch->updates.items);
    evr_buffer_free(&batch->update_digits);
}
