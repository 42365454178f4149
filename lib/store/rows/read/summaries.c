/* The rows of _summary. They share a checksum, and a live recording's change with each commit, so
 * one statement reads them all and they are kept until the next refresh. */
#include "store/rows/read/recording_internal.h"

#include "base/varint.h"

/* In format 1, a writer that is still at work, or was cut off, has not added it. */
static bool must_have_checksum(const evr_run_row *row)
{
    return row->run.setup.format > 1 || (row->closed && !row->run.truncation);
}

static void keep_row(evr_recording *recording, uint64_t id, evr_bytes saved)
{
    const bool is_listed =
        evr_map_put(&recording->summary_starts, id, recording->summaries.size + 1);
    evr_varint_add_bytes(&recording->summaries, saved.data, saved.size);
    if (!is_listed || recording->summaries.failed)
        EVR_NO_MEMORY(&recording->database);
}

static bool load_all(evr_recording *recording)
{
    evr_database *database = &recording->database;
    evr_buffer_clear(&recording->summaries);
    evr_map_clear(&recording->summary_starts);
    uint64_t sum = 0;
    int64_t checksum = 0;
    bool has_checksum = false;
    sqlite3_stmt *row = evr_database_query(database, "SELECT id, data FROM _summary", NULL, 0);
    for (bool more = row != NULL; more; more = evr_database_next(database, row)) {
        evr_row_reader columns = evr_columns_of(row);
        const uint64_t id = evr_column_bits(&columns);
        if (id == UINT64_MAX) {
            checksum = (int64_t)evr_column_bits(&columns);
            has_checksum = true;
            continue;
        }
        const evr_bytes saved = evr_column_bytes(&columns);
        sum = evr_summaries_sum(database->format, sum, id, saved);
        keep_row(recording, id, saved);
    }
    if (has_checksum ? checksum != evr_summaries_checksum(database->format, sum)
                     : must_have_checksum(&recording->row))
        EVR_DAMAGED(database, "its totals do not match their checksum");
    return recording->has_summaries = !database->failed;
}

bool evr_recording_summary(evr_recording *recording, evr_summary_kind kind, uint32_t subject,
                           evr_summary *summary)
{
    *summary = (evr_summary){0};
    if (recording->database.failed || (!recording->has_summaries && !load_all(recording)))
        return false;
    const uint64_t found =
        evr_map_get(&recording->summary_starts, (uint64_t)subject * EVR_SUMMARY_ID_STEP + kind);
    if (!found)
        return true;
    const evr_buffer *all = &recording->summaries;
    evr_scanner row = {.rest = {all->data + found - 1, all->size - (found - 1)}};
    const evr_status status = evr_summary_load(summary, evr_scan_bytes(&row));
    if (status)
        evr_summary_free(summary);
    return evr_database_decoded(&recording->database, status, "a summary");
}
