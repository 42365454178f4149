/* A cache of _event's rows, in blocks of consecutive ids. An aggregate function takes the rows from
 * SQLite, which costs about half as much as stepping through them. A block can be in one of two
 * places, and the one that was used longer ago makes way.
 *
 * A block's checksum is tested as it is loaded. It is read by the same statement as the rows, so
 * that in a live recording both are of one commit.
 *
 * Timers are delivered in no order, long after their blocks have left the cache. So when a block is
 * loaded for a row in its middle, its rows' checksums are kept. A row can then be read and tested
 * alone, until the block has been missed often enough to be worth loading again. */
#include "store/rows/read/recording_internal.h"

#include "base/compiler.h"
#include "store/rows/compressed/row_groups.h"
#include "store/rows/digits.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    COLUMN_COUNT = 5,
    /* Loading a block costs about as much as reading this many rows alone. */
    MISSES_PER_LOAD = 16,
    SUMMED_BLOCKS_MAX = 1 << 15 /* at a kilobyte each */
};

EVR_ALWAYS_INLINE void keep_row(evr_event_block *block, uint64_t id, evr_event_cells cells)
{
    const evr_bytes data = cells.data;
    const uint32_t checksum =
        evr_checksum_event_row(id, cells.shape, cells.frame, cells.time, data);
    block->rows[id - block->first_id] =
        (evr_raw_event){cells.shape,         cells.frame, cells.time, (uint32_t)block->bytes.size,
                        (uint32_t)data.size, checksum};
    block->sum += checksum;
    if (data.size <= EVR_CACHED_ROW_MAX_BYTES)
        evr_buffer_add(&block->bytes, data.data, data.size);
}

static void take_row(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    evr_event_block *block = ((const evr_recording *)sqlite3_user_data(context))->loading;
    const uint64_t id = (uint64_t)sqlite3_value_int64(values[0]), index = id - block->first_id;
    if (index >= EVR_BLOCK_EVENTS || block->rows[index].shape) {
        sqlite3_result_error_code(context, SQLITE_CORRUPT);
        return;
    }
    /* A cell of another type would pass its checksum, and yet read differently in SQL. */
    for (int column = 1; column < COLUMN_COUNT; column++)
        if (sqlite3_value_type(values[column]) !=
            (column < COLUMN_COUNT - 1 ? SQLITE_INTEGER : SQLITE_BLOB))
            return;
    const uint8_t *data = sqlite3_value_blob(values[4]);
    const uint32_t size = data ? (uint32_t)sqlite3_value_bytes(values[4]) : 0;
    keep_row(block, id,
             (evr_event_cells){(uint64_t)sqlite3_value_int64(values[1]),
                               (uint64_t)sqlite3_value_int64(values[2]),
                               sqlite3_value_int64(values[3]),
                               {data, size}});
}

static void took_rows(sqlite3_context *context)
{
    sqlite3_result_null(context);
}

bool evr_event_cache_attach(evr_recording *recording)
{
    return evr_database_check(&recording->database,
                              sqlite3_create_function(recording->database.handle, "evr_take",
                                                      COLUMN_COUNT, SQLITE_UTF8 | SQLITE_DIRECTONLY,
                                                      recording, NULL, take_row, took_rows));
}

static void take_compressed_rows(evr_row_groups *groups, evr_event_block *block)
{
    for (uint64_t id = block->first_id; id < block->first_id + EVR_BLOCK_EVENTS; id++) {
        const evr_row_reader columns = evr_row_groups_get(groups, EVR_TABLE_EVENT, id);
        if (!columns.valid)
            return;
        keep_row(block, id, evr_event_cells_of(columns));
    }
}

static void take_rows(evr_recording *recording, evr_event_block *block)
{
    evr_database *database = &recording->database;
    const uint64_t first = block->first_id, last = first + EVR_BLOCK_EVENTS - 1;
    const evr_cell cells[] = {EVR_INT(first), EVR_INT(last), EVR_INT(evr_block_of(first))};
    recording->loading = block;
    if (evr_sums_by_frame(&recording->row.run)) {
        evr_database_run(database,
                         "SELECT evr_take(id, shape, frame, time, data) FROM _event "
                         "WHERE id BETWEEN ? AND ?",
                         cells, 2);
        return;
    }
    sqlite3_stmt *row = evr_database_query(database,
                                           "SELECT evr_take(id, shape, frame, time, data), (SELECT "
                                           "checksum FROM _block WHERE id = ?3) "
                                           "FROM _event WHERE id BETWEEN ?1 AND ?2",
                                           cells, 3);
    const uint64_t count = recording->row.run.events;
    if (!row || sqlite3_column_int64(row, 1) != block->sum)
        EVR_DAMAGED(database, "events %" PRIu64 " to %" PRIu64 " do not match their checksum",
                    first, last < count ? last : count);
    sqlite3_reset(row);
}

static bool fill(evr_recording *recording, evr_event_block *block, uint64_t first_id)
{
    block->first_id = first_id;
    block->sum = 0;
    evr_buffer_clear(&block->bytes);
    for (size_t i = 0; i < EVR_BLOCK_EVENTS; i++)
        block->rows[i].shape = 0;
    if (recording->row_groups)
        take_compressed_rows(recording->row_groups, block);
    else
        take_rows(recording, block);
    if (!evr_buffer_extend(&block->bytes, EVR_DIGITS_SLACK))
        EVR_NO_MEMORY(&recording->database);
    if (recording->database.failed)
        block->first_id = 0;
    return !recording->database.failed;
}

/* Without the memory for them, the block is just loaded again. */
static void keep_sums(evr_recording *recording, const evr_event_block *block)
{
    const size_t at = evr_block_of(block->first_id) % SUMMED_BLOCKS_MAX;
    if (!EVR_ARRAY_RESERVE(&recording->block_sums, at + 1))
        return;
    evr_block_sums **sums = &recording->block_sums.items[at];
    if (!*sums && !(*sums = malloc(sizeof **sums)))
        return;
    (*sums)->first_id = block->first_id;
    for (size_t i = 0; i < EVR_BLOCK_EVENTS; i++)
        (*sums)->of_rows[i] = block->rows[i].checksum;
}

static bool is_often_missed(evr_recording *recording, uint64_t id)
{
    const uint64_t number = evr_block_of(id);
    evr_block_misses *misses = &recording->block_misses[number % EVR_BLOCK_SETS];
    const bool is_scan = id == misses->last_id + 1;
    misses->count = evr_block_of(misses->last_id) == number ? misses->count + 1 : 1;
    misses->last_id = id;
    return is_scan || misses->count >= MISSES_PER_LOAD;
}

/* Puts the row in `lone_row`. False if its block should be loaded, which settles whether a row that
 * has changed was completed or damaged. */
static bool read_alone(evr_recording *recording, uint64_t id, uint64_t first_id)
{
    const size_t at = evr_block_of(id) % SUMMED_BLOCKS_MAX;
    const evr_block_sums *sums =
        at < recording->block_sums.capacity ? recording->block_sums.items[at] : NULL;
    if (!sums || sums->first_id != first_id || is_often_missed(recording, id))
        return false;
    evr_event_block *block = recording->loading = &recording->lone_row;
    evr_raw_event *row = &block->rows[id - first_id];
    block->first_id = first_id;
    row->shape = 0;
    evr_buffer_clear(&block->bytes);
    return evr_database_run(
               &recording->database,
               "SELECT evr_take(id, shape, frame, time, data) FROM _event WHERE id = ?",
               EVR_CELLS(EVR_INT(id))) &&
           (evr_buffer_extend(&block->bytes, EVR_DIGITS_SLACK) ||
            EVR_NO_MEMORY(&recording->database)) &&
           row->shape && row->checksum == sums->of_rows[id - first_id];
}

static evr_event_block *block_of(evr_recording *recording, uint64_t id)
{
    const uint64_t number = evr_block_of(id), first_id = number * EVR_BLOCK_EVENTS + 1;
    evr_event_block **ways = recording->blocks[number % EVR_BLOCK_SETS];
    size_t oldest = 0;
    for (size_t way = 0; way < EVR_BLOCK_WAYS; way++) {
        if (ways[way] && ways[way]->first_id == first_id)
            return ways[way];
        if (ways[oldest] && (!ways[way] || ways[way]->last_used < ways[oldest]->last_used))
            oldest = way;
    }
    if (read_alone(recording, id, first_id))
        return &recording->lone_row;
    if (!ways[oldest] && !(ways[oldest] = calloc(1, sizeof(evr_event_block)))) {
        EVR_NO_MEMORY(&recording->database);
        return NULL;
    }
    if (!fill(recording, ways[oldest], first_id))
        return NULL;
    if (id != first_id && !recording->row_groups)
        keep_sums(recording, ways[oldest]);
    return ways[oldest];
}

/* In a live recording the row may have been completed since, so its shape is read again too.
 * Then so is the block, while the statement still holds that commit. */
static bool load_large(evr_recording *recording, uint64_t id, evr_event_block *block)
{
    const evr_raw_event *row = &block->rows[id - block->first_id];
    evr_walk walk = {0};
    const evr_row_reader columns = evr_walk_to(recording, &walk, EVR_TABLE_EVENT, id);
    const evr_event_cells cells = evr_event_cells_of(columns);
    const evr_bytes data = cells.data;
    recording->large_row = *row;
    recording->large_row.shape = cells.shape;
    recording->large_row.data_size = (uint32_t)data.size;
    evr_buffer_clear(&recording->large_bytes);
    evr_buffer_add(&recording->large_bytes, data.data, data.size);
    evr_buffer_extend(&recording->large_bytes, EVR_DIGITS_SLACK);
    const uint32_t checksum = evr_checksum_event_row(id, cells.shape, row->frame, row->time, data);
    const bool is_sound =
        columns.valid && (checksum == row->checksum ||
                          (fill(recording, block, block->first_id) && checksum == row->checksum));
    evr_walk_stop(&walk);
    return recording->large_bytes.failed ? EVR_NO_MEMORY(&recording->database) : is_sound;
}

const evr_raw_event *evr_event_cache_find(evr_recording *recording, uint64_t id,
                                          const uint8_t **bytes)
{
    evr_event_block *block = id - 1 < recording->row.run.events ? block_of(recording, id) : NULL;
    const evr_raw_event *row = block ? &block->rows[id - block->first_id] : NULL;
    const bool is_large = row && row->data_size > EVR_CACHED_ROW_MAX_BYTES;
    if (!row || !row->shape || (is_large && !load_large(recording, id, block))) {
        EVR_DAMAGED(&recording->database, "event %" PRIu64 " is missing or not valid", id);
        return NULL;
    }
    block->last_used = ++recording->block_uses;
    if (block != &recording->lone_row)
        recording->latest_block = block;
    *bytes = is_large ? recording->large_bytes.data : block->bytes.data + row->data_at;
    return is_large ? &recording->large_row : row;
}

void evr_event_cache_forget(evr_recording *recording)
{
    for (size_t set = 0; set < EVR_BLOCK_SETS; set++)
        for (size_t way = 0; way < EVR_BLOCK_WAYS; way++)
            if (recording->blocks[set][way])
                recording->blocks[set][way]->first_id = recording->blocks[set][way]->last_used = 0;
}

void evr_event_cache_free(evr_recording *recording)
{
    for (size_t set = 0; set < EVR_BLOCK_SETS; set++) {
        for (size_t way = 0; way < EVR_BLOCK_WAYS; way++) {
            if (recording->blocks[set][way])
                evr_buffer_free(&recording->blocks[set][way]->bytes);
            free(recording->blocks[set][way]);
        }
    }
    for (size_t i = 0; i < recording->block_sums.capacity; i++)
        free(recording->block_sums.items[i]);
    free(recording->block_sums.items);
    evr_buffer_free(&recording->lone_row.bytes);
    evr_buffer_free(&recording->large_bytes);
}
