#include "store/rows/plain_copy.h"

#include "store/private_copy.h"
#include "store/rows/read/recording_internal.h"
#include "store/rows/write/tables.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

enum {
    ROWS_PER_TICK = 4096
};

typedef struct copying {
    evr_recording *recording;
    evr_table_writer writer;
    evr_frame_end frame_end;
    evr_buffer runs;
    evr_walk marks;
    bool sums_blocks; /* only a copy that stands alone can, and need to */
    uint32_t block_sum;
} copying;

static bool copy_event(copying *work, uint64_t id)
{
    const uint8_t *data;
    const evr_raw_event *row = evr_event_cache_find(work->recording, id, &data);
    if (!row)
        return EVR_DAMAGED(&work->recording->database, "event %" PRIu64 " is missing", id);
    work->block_sum += row->checksum;
    if (work->sums_blocks &&
        (id % EVR_BLOCK_EVENTS == 0 || id == work->recording->row.run.events)) {
        evr_database_run(work->writer.database, "INSERT INTO _block VALUES (?, ?)",
                         EVR_CELLS(EVR_INT(evr_block_of(id)), EVR_INT(work->block_sum)));
        work->block_sum = 0;
    }
    return evr_write_event(&work->writer, id, row->shape, row->frame, row->time,
                           (evr_bytes){data, row->data_size});
}

static bool copy_frame(copying *work, uint64_t number)
{
    evr_stored_frame frame;
    evr_frame_end *end = &work->frame_end;
    return evr_frame_load(work->recording, number, &frame, end) &&
           evr_write_frame(&work->writer, &frame, end->last_mark, evr_buffer_bytes(&end->open), 0);
}

static bool copy_swap(copying *work, uint64_t id)
{
    evr_stored_swap swap;
    return evr_swap_load(work->recording, id, &swap, &work->runs) &&
           evr_write_swap(&work->writer, &swap, evr_buffer_bytes(&work->runs));
}

static bool copy_mark(copying *work, uint64_t id)
{
    evr_record mark;
    evr_place place;
    const evr_row_reader row = evr_walk_to(work->recording, &work->marks, EVR_TABLE_MARK, id);
    if (!row.valid)
        return EVR_DAMAGED(&work->recording->database, "record %" PRIu64 " is missing", id);
    return evr_mark_from_row(work->recording, row, &mark, &place) &&
           evr_write_mark(&work->writer, &mark, place);
}

static bool fill_tables(copying *work, evr_database *database, unsigned tables,
                        evr_recording_tick *tick, void *context)
{
    static bool (*const copy_row[])(copying *, uint64_t) = {copy_event, copy_frame, copy_swap,
                                                            copy_mark};
    const evr_run *run = &work->recording->row.run;
    const uint64_t last_ids[] = {run->events, run->frames, run->swaps, run->marks};
    bool going = evr_table_writer_start(&work->writer, database, false);
    for (evr_record_table table = 0; going && table < EVR_RECORD_TABLES; table++) {
        if (!(tables >> table & 1))
            continue;
        for (uint64_t id = table == EVR_TABLE_FRAME ? evr_run_first_frame(run) : 1;
             going && id <= last_ids[table]; id++)
            going = copy_row[table](work, id) &&
                    (id % ROWS_PER_TICK || tick(context, id, last_ids[table]));
    }
    going = going && evr_write_held_rows(&work->writer);
    evr_walk_stop(&work->marks);
    evr_table_writer_free(&work->writer);
    evr_bulk_stop(database);
    evr_buffer_free(&work->frame_end.open);
    evr_buffer_free(&work->runs);
    return going;
}

bool evr_plain_tables_fill(evr_recording *recording, evr_database *database, unsigned tables,
                           evr_recording_tick *tick, void *context)
{
    return fill_tables(&(copying){.recording = recording}, database, tables, tick, context);
}

static bool decompress(evr_recording *recording, evr_database *copy, evr_recording_tick *tick,
                       void *context)
{
    return evr_database_script(
               copy, "PRAGMA secure_delete = OFF; BEGIN; DROP TABLE _row_group;"
                     "DROP VIEW _event; DROP VIEW _frame; DROP VIEW _swap; DROP VIEW _mark") &&
           evr_record_tables_create(copy, "main") &&
           fill_tables(&(copying){.recording = recording, .sums_blocks = true}, copy,
                       EVR_ALL_RECORD_TABLES, tick, context) &&
           evr_database_script(copy, "COMMIT");
}

/* A live recording's pages, rows and counts must all be of one commit. */
static bool copy_file(evr_recording *recording, const char *path, const char *shown_path,
                      bool decompresses, evr_recording_tick *tick, void *context, evr_error *error)
{
    evr_database *source = &recording->database, copy = {0};
    const bool made = evr_database_script(source, "BEGIN") && evr_recording_reread(recording) &&
                      evr_database_copy(source, &copy, path, shown_path) &&
                      evr_database_script(&copy, "PRAGMA journal_mode = MEMORY") &&
                      (!decompresses || decompress(recording, &copy, tick, context));
    evr_database_script(source, "COMMIT");
    evr_database_close(&copy);
    if (made || !evr_recording_is_sound(recording, error))
        return made;
    return copy.failed ? EVR_FAIL(error, copy.error.status, "%s", copy.error.message)
                       : EVR_FAIL(error, EVR_ERROR_STATE, "cancelled");
}

bool evr_plain_copy_create(evr_recording *recording, const char *path, const char *shown_path,
                           evr_recording_tick *tick, void *context, evr_error *error)
{
    return copy_file(recording, path, shown_path, recording->database.is_compressed, tick, context,
                     error);
}

/* The caller's own reader must stay at the commit that it knows. */
evr_recording *evr_recording_freeze(const evr_recording *live, evr_error *error)
{
    char *path = evr_private_copy_reserve();
    if (!path) {
        evr_error_set(error, EVR_ERROR_IO, "%s: cannot make a temporary copy: %s", live->shown_path,
                      strerror(errno));
        return NULL;
    }
    evr_recording *source = evr_recording_open_as(live->real_path, live->shown_path, error);
    const bool is_copied = source && copy_file(source, path, path, false, NULL, NULL, error);
    evr_recording_close(source);
    evr_recording *frozen = is_copied ? evr_recording_open_as(path, live->shown_path, error) : NULL;
    if (frozen)
        frozen->is_private_copy = true;
    else
        evr_private_copy_remove(path);
    free(path);
    return frozen;
}
