/* The table _chunk: a queue of the ring's entries, in their one order. A chunk is a zstd frame with
 * a checksum. Failures are left in the database. */
#ifndef EVR_STORE_FLIGHT_LOG_H
#define EVR_STORE_FLIGHT_LOG_H

#include "store/ring/entry.h"
#include "store/rows/database.h"

enum {
    EVR_CHUNK_MAX_BYTES = 512 << 10 /* before its last entry */
};

/* What a commit stores of the log besides its rows. */
typedef struct evr_log_extent {
    uint64_t first_id, end_id;
    uint64_t bytes;       /* of the rows */
    uint64_t weight;      /* those, and what more their records may take once they are unpacked */
    uint64_t entry_bytes; /* before compression */
} evr_log_extent;

typedef struct evr_log {
    evr_database *database;
    evr_log_extent extent;
    evr_buffer open; /* the entries that are in no chunk yet */
    uint64_t open_weight;
    evr_buffer stored, oldest;
    struct ZSTD_CCtx_s *compressor;
    struct ZSTD_DCtx_s *decompressor;
} evr_log;

/* A logged entry is a word with its description and its thread, and then its padded bytes. */
static inline void evr_logged_add(evr_buffer *out, const evr_ring_entry *entry, uint32_t thread)
{
    const size_t size = entry->rest.size;
    const uint64_t word =
        (uint64_t)thread << 32 | evr_ring_describe(entry->form, entry->small, size);
    uint8_t *room = evr_buffer_extend(out, sizeof word + evr_ring_padded(size));
    if (!room)
        return;
    memcpy(room, &word, sizeof word);
    memcpy(room + sizeof word, entry->rest.data, evr_ring_padded(size));
}

/* Takes one off the front of `from`. False if no whole one is there. */
static inline bool evr_logged_take(evr_bytes *from, evr_ring_entry *entry, uint32_t *thread)
{
    uint64_t word;
    if (from->size < sizeof word)
        return false;
    memcpy(&word, from->data, sizeof word);
    const size_t size = (uint32_t)word >> 9, taken = sizeof word + evr_ring_padded(size);
    if (taken > from->size)
        return false;
    *entry = (evr_ring_entry){.form = (evr_ring_form)(word & 31),
                              .small = word >> 5 & 15,
                              .rest = {from->data + sizeof word, size}};
    *thread = (uint32_t)(word >> 32);
    *from = (evr_bytes){from->data + taken, from->size - taken};
    return true;
}

static inline bool evr_log_is_empty(const evr_log *log)
{
    return log->extent.first_id >= log->extent.end_id;
}

/* Makes a chunk of the open entries, if there are any. `clock_ns` is when the last was made. */
bool evr_log_seal(evr_log *log, int64_t clock_ns);

/* These two are for a log that is not empty. The entries last until the next call. */
int64_t evr_log_oldest_clock_ns(evr_log *log);
bool evr_log_take_oldest(evr_log *log, evr_bytes *entries);

void evr_log_free(evr_log *log);

#endif
