#include "store/rows/summary.h"

#include "base/varint.h"
#include "store/rows/database.h"
#include "store/rows/format.h"

#include <stdlib.h>

void evr_summary_free(evr_summary *summary)
{
    free(summary->buckets.items);
    *summary = (evr_summary){0};
}

void evr_summary_save(const evr_summary *summary, evr_buffer *out)
{
    const uint64_t totals[] = {summary->count, summary->total_ns, summary->self_ns, summary->max_ns,
                               summary->max_event};
    for (size_t i = 0; i < EVR_COUNT_OF(totals); i++)
        evr_varint_add(out, totals[i]);
    size_t next = 0;
    for (size_t bucket = 0; bucket < summary->buckets.count; bucket++) {
        if (!summary->buckets.items[bucket])
            continue;
        evr_varint_add(out, bucket - next);
        evr_varint_add(out, summary->buckets.items[bucket]);
        next = bucket + 1;
    }
}

evr_status evr_summary_load(evr_summary *summary, evr_bytes saved)
{
    const size_t last_bucket = evr_summary_bucket(2 * EVR_TIME_MAX);
    evr_scanner scanner = {.rest = saved};
    summary->count = evr_scan_varint(&scanner);
    summary->total_ns = evr_scan_varint(&scanner);
    summary->self_ns = evr_scan_varint(&scanner);
    summary->max_ns = evr_scan_varint(&scanner);
    summary->max_event = evr_scan_varint(&scanner);
    uint64_t counted = 0;
    while (scanner.rest.size) {
        const size_t bucket = summary->buckets.count + evr_scan_small(&scanner, UINT16_MAX);
        const uint64_t count = evr_scan_varint(&scanner);
        if (bucket > last_bucket || count > EVR_ID_MAX)
            return EVR_ERROR_FORMAT;
        if (!EVR_ARRAY_RESERVE(&summary->buckets, bucket + 1))
            return EVR_ERROR_MEMORY;
        summary->buckets.items[bucket] = count;
        summary->buckets.count = bucket + 1;
        counted += count;
    }
    const bool is_valid = !scanner.failed && summary->count < EVR_ID_MAX &&
                          (counted == summary->count || !summary->buckets.count);
    return is_valid ? EVR_OK : EVR_ERROR_FORMAT;
}

uint64_t evr_summaries_sum(uint32_t format, uint64_t sum, uint64_t id, evr_bytes saved)
{
    if (format == 1)
        return evr_checksum_bytes(evr_checksum_word(sum, id), saved.data, saved.size);
    return sum + evr_checksum_bytes(evr_checksum_word(0, id), saved.data, saved.size);
}

int64_t evr_summaries_checksum(uint32_t format, uint64_t sum)
{
    return format == 1 ? evr_checksum_fold(sum) : (int64_t)sum;
}

uint64_t evr_summaries_add_up(evr_database *database)
{
    uint64_t sum = 0;
    sqlite3_stmt *row =
        evr_database_query(database, "SELECT id, data FROM _summary WHERE id >= 0", NULL, 0);
    for (bool more = row != NULL; more; more = evr_database_next(database, row)) {
        evr_row_reader columns = evr_columns_of(row);
        const uint64_t id = evr_column_bits(&columns);
        sum = evr_summaries_sum(database->format, sum, id, evr_column_bytes(&columns));
    }
    return sum;
}

bool evr_summaries_checksum_write(evr_database *database, uint64_t sum)
{
    return evr_database_run(database, "REPLACE INTO _summary VALUES (-1, ?)",
                            EVR_CELLS(EVR_INT(evr_summaries_checksum(database->format, sum))));
}
