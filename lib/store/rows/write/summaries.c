/* The summaries that the builder keeps as it goes. */
#include "store/rows/write/builder_internal.h"

#include <stdlib.h>

evr_summary *evr_summaries_create(evr_builder *builder, uint64_t id)
{
    evr_kept_summary *kept = EVR_ARRAY_PUSH(&builder->summaries);
    if (!kept || !evr_map_put(&builder->summaries_by_id, id, builder->summaries.count)) {
        EVR_NO_MEMORY(&builder->database);
        return NULL;
    }
    kept->id = id;
    return &kept->summary;
}

static void sum_saved(evr_builder *builder, evr_kept_summary *kept, evr_bytes saved)
{
    builder->summaries_sum -= kept->saved_sum;
    kept->saved_sum = evr_summaries_sum(EVR_FORMAT, 0, kept->id, saved);
    builder->summaries_sum += kept->saved_sum;
}

/* Format 1's checksum cannot be kept up a row at a time, and is there only once the run is whole.
 */
static bool write_checksum(evr_builder *builder, bool is_last_time)
{
    evr_database *database = &builder->database;
    if (database->format == 1)
        return !is_last_time ||
               evr_summaries_checksum_write(database, evr_summaries_add_up(database));
    return evr_summaries_checksum_write(database, builder->summaries_sum);
}

bool evr_summaries_write(evr_builder *builder, bool is_last_time)
{
    evr_buffer *saved = &builder->scratch;
    for (size_t i = 0; i < builder->summaries.count; i++) {
        evr_kept_summary *kept = &builder->summaries.items[i];
        if (kept->saved_count == kept->summary.count)
            continue;
        kept->saved_count = kept->summary.count;
        evr_buffer_clear(saved);
        evr_summary_save(&kept->summary, saved);
        if (saved->failed)
            return EVR_NO_MEMORY(&builder->database);
        sum_saved(builder, kept, evr_buffer_bytes(saved));
        evr_database_run(&builder->database, "REPLACE INTO _summary VALUES (?,?)",
                         EVR_CELLS(EVR_INT(kept->id), EVR_BLOB_CELL(evr_buffer_bytes(saved))));
    }
    return write_checksum(builder, is_last_time) && !builder->database.failed;
}

bool evr_summaries_reload(evr_builder *builder)
{
    evr_database *database = &builder->database;
    sqlite3_stmt *row =
        evr_database_query(database, "SELECT id, data FROM _summary WHERE id >= 0", NULL, 0);
    for (bool more = row != NULL; more; more = evr_database_next(database, row)) {
        evr_row_reader columns = evr_columns_of(row);
        evr_summary *summary = evr_summaries_create(builder, evr_column_bits(&columns));
        if (!summary)
            continue;
        const evr_bytes saved = evr_column_bytes(&columns);
        evr_database_decoded(database, evr_summary_load(summary, saved), "a summary");
        sum_saved(builder, &builder->summaries.items[builder->summaries.count - 1], saved);
    }
    /* Totals that were damaged stay so, and the records can still be recovered. */
    builder->summaries_sum =
        (uint64_t)evr_database_number(database, "SELECT data FROM _summary WHERE id = -1");
    return !database->failed;
}

void evr_summaries_free(evr_builder *builder)
{
    for (size_t i = 0; i < builder->summaries.count; i++)
        evr_summary_free(&builder->summaries.items[i].summary);
    free(builder->summaries.items);
    evr_map_free(&builder->summaries_by_id);
}
