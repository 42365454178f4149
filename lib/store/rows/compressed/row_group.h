/* Some consecutive rows of one record table, in memory. */
#ifndef EVR_STORE_ROWS_COMPRESSED_ROW_GROUP_H
#define EVR_STORE_ROWS_COMPRESSED_ROW_GROUP_H

#include "store/rows/database.h"
#include "store/rows/record_table.h"

enum {
    EVR_GROUP_ROWS = 4096,
    EVR_GROUP_WIDTH_MAX = 19,
    EVR_KIND_COLUMN = 1, /* of a mark */
    /* A group takes no new ids long before this, but its rows may still be completed. */
    EVR_GROUP_MAX_BYTES = 1 << 28
};

/* What a table's columns hold, as masks with a bit for each. Any columns past `width` follow from
 * the others, and are not kept. */
typedef struct evr_row_group_columns {
    size_t width;
    uint32_t blobs;
    uint32_t digests; /* blobs that owe nothing to the one before */
    uint32_t times;
    uint32_t running; /* near the last row's; the rest are near those of the last like row */
    uint32_t form;    /* rows are alike if these are equal */
    uint32_t starts;  /* the last row's plus its next column, which is a duration */
} evr_row_group_columns;

extern const evr_row_group_columns evr_row_group_columns_of[EVR_RECORD_TABLES];

/* A row is `width` words. The first stands for the id: its bit 0 says that the row exists, and each
 * other bit that a column is NULL. A blob's word has its size, and above that its place in `blobs`.
 */
typedef struct evr_row_group {
    evr_record_table table;
    uint64_t first_id;
    size_t count;
    uint64_t kinds; /* evr_kind_bit of every mark's kind */
    EVR_ARRAY(uint64_t) words;
    EVR_ARRAY(uint64_t) blobs; /* each is filled out to whole words */
} evr_row_group;

static inline uint64_t evr_kind_bit(uint64_t kind)
{
    return UINT64_C(1) << (kind < 63 ? kind : 63);
}

static inline uint64_t *evr_row_group_row(const evr_row_group *group, size_t index)
{
    return group->words.items + index * evr_row_group_columns_of[group->table].width;
}

static inline bool evr_row_group_spans(const evr_row_group *group, uint64_t id)
{
    return id - group->first_id < group->count;
}

static inline size_t evr_blob_size(uint64_t word)
{
    return (uint32_t)word;
}

static inline size_t evr_blob_words(uint64_t word)
{
    return (evr_blob_size(word) + sizeof word - 1) / sizeof word;
}

static inline uint64_t *evr_row_group_blob(const evr_row_group *group, uint64_t word)
{
    return group->blobs.items + (word >> 32);
}

static inline evr_bytes evr_blob_bytes(const uint64_t *blobs, uint64_t word)
{
    return (evr_bytes){(const uint8_t *)(blobs + (word >> 32)), evr_blob_size(word)};
}

/* The functions that return bool fail only when memory or EVR_GROUP_MAX_BYTES runs out. */
bool evr_row_group_reset(evr_row_group *group, evr_record_table table, uint64_t first_id);
void evr_row_group_free(evr_row_group *group);

/* Adds rows that do not exist yet, until there are `count`. */
bool evr_row_group_extend(evr_row_group *group, size_t count);

/* Makes room for a blob, for the caller to fill. */
bool evr_row_group_add_blob(evr_row_group *group, size_t size, uint64_t *word);

/* Adds or replaces a row, whose id is less than EVR_GROUP_ROWS past the first. */
bool evr_row_group_put(evr_row_group *group, const evr_cell *cells);

#endif
