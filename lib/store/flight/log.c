#include "store/flight/log.h"

#include <inttypes.h>
#include <zstd.h>
#include <zstd_errors.h>

enum {
    ZSTD_LEVEL = 1,
    ROW_BYTES = 32, /* about what a row takes besides its data */
    ENTRIES_MAX_BYTES = EVR_CHUNK_MAX_BYTES + EVR_RING_ENTRY_MAX + 64
};

static bool compress_open(evr_log *log)
{
    if (!log->compressor && (log->compressor = ZSTD_createCCtx())) {
        ZSTD_CCtx_setParameter(log->compressor, ZSTD_c_compressionLevel, ZSTD_LEVEL);
        ZSTD_CCtx_setParameter(log->compressor, ZSTD_c_checksumFlag, true);
    }
    const size_t room = ZSTD_compressBound(log->open.size);
    evr_buffer_clear(&log->stored);
    if (!log->compressor || log->open.failed || !evr_buffer_extend(&log->stored, room))
        return false;
    const size_t size =
        ZSTD_compress2(log->compressor, log->stored.data, room, log->open.data, log->open.size);
    log->stored.size = ZSTD_isError(size) ? 0 : size;
    return log->stored.size;
}

bool evr_log_seal(evr_log *log, int64_t clock_ns)
{
    evr_log_extent *extent = &log->extent;
    if (!log->open.size && !log->open.failed)
        return !log->database->failed;
    if (!compress_open(log))
        return EVR_NO_MEMORY(log->database);
    const uint64_t id = extent->end_id++, bytes = log->stored.size + ROW_BYTES,
                   weight = bytes + log->open_weight;
    extent->bytes += bytes;
    extent->weight += weight;
    extent->entry_bytes += log->open.size;
    evr_buffer_clear(&log->open);
    log->open_weight = 0;
    return evr_database_run(log->database, "INSERT OR FAIL INTO _chunk VALUES (?, ?, ?, ?)",
                            EVR_CELLS(EVR_INT(id), EVR_INT(clock_ns), EVR_INT(weight),
                                      EVR_BLOB_CELL(evr_buffer_bytes(&log->stored))));
}

static evr_row_reader oldest_row(evr_log *log)
{
    return evr_columns_of(evr_database_query(log->database,
                                             "SELECT weight, data FROM _chunk WHERE id = ?",
                                             EVR_CELLS(EVR_INT(log->extent.first_id))));
}

int64_t evr_log_oldest_clock_ns(evr_log *log)
{
    sqlite3_stmt *row =
        evr_database_query(log->database, "SELECT clock_ns FROM _chunk WHERE id = ?",
                           EVR_CELLS(EVR_INT(log->extent.first_id)));
    const int64_t clock_ns = row ? evr_column_time(&(evr_row_reader){.statement = row}) : 0;
    sqlite3_reset(row);
    return clock_ns;
}

static evr_status decompress_oldest(evr_log *log, evr_bytes stored)
{
    const unsigned long long size = ZSTD_getFrameContentSize(stored.data, stored.size);
    if (!size || size > ENTRIES_MAX_BYTES)
        return EVR_ERROR_FORMAT;
    evr_buffer_clear(&log->oldest);
    if ((!log->decompressor && !(log->decompressor = ZSTD_createDCtx())) ||
        !evr_buffer_extend(&log->oldest, size))
        return EVR_ERROR_MEMORY;
    const size_t result =
        ZSTD_decompressDCtx(log->decompressor, log->oldest.data, size, stored.data, stored.size);
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
        return EVR_ERROR_MEMORY;
    return result == size ? EVR_OK : EVR_ERROR_FORMAT;
}

bool evr_log_take_oldest(evr_log *log, evr_bytes *entries)
{
    evr_log_extent *extent = &log->extent;
    evr_row_reader columns = oldest_row(log);
    if (!columns.valid)
        return EVR_DAMAGED(log->database, "chunk %" PRIu64 " is missing", extent->first_id);
    const uint64_t weight = evr_column_bits(&columns);
    const evr_bytes stored = evr_column_bytes(&columns);
    const evr_status status = decompress_oldest(log, stored);
    sqlite3_reset(columns.statement);
    if (!evr_database_decoded(log->database, status, "a chunk of recent records"))
        return false;
    *entries = evr_buffer_bytes(&log->oldest);
    const uint64_t id = extent->first_id++;
    extent->bytes -= stored.size + ROW_BYTES;
    extent->weight -= weight;
    extent->entry_bytes -= entries->size;
    return evr_database_run(log->database, "DELETE FROM _chunk WHERE id = ?",
                            EVR_CELLS(EVR_INT(id)));
}

void evr_log_free(evr_log *log)
{
    evr_buffer_free(&log->open);
    evr_buffer_free(&log->stored);
    evr_buffer_free(&log->oldest);
    ZSTD_freeCCtx(log->compressor);
    ZSTD_freeDCtx(log->decompressor);
}
