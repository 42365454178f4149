#include "store/rows/compressed/row_group.h"

#include <stdlib.h>

#define AT(column) (UINT32_C(1) << (column))

/* schemas/recording.sql has the columns' order. */
const evr_row_group_columns evr_row_group_columns_of[EVR_RECORD_TABLES] = {
    [EVR_TABLE_EVENT] =
        {.width = 5, .form = AT(1), .running = AT(2), .times = AT(3), .blobs = AT(4)},
    [EVR_TABLE_FRAME] = {.width = 11,
                         .starts = AT(1),
                         .times = AT(1) | AT(2),
                         .blobs = AT(9) | AT(10),
                         .digests = AT(10)},
    [EVR_TABLE_SWAP] = {.width = 10,
                        .form = AT(2) | AT(3),
                        .running = AT(1) | AT(5),
                        .times = AT(5) | AT(6),
                        .blobs = AT(9)},
    [EVR_TABLE_MARK] = {.width = EVR_GROUP_WIDTH_MAX,
                        .form = AT(1) | AT(3) | AT(10) | AT(12),
                        .running = AT(2) | AT(4) | AT(5),
                        .times = AT(4),
                        .blobs = AT(18)}};

bool evr_row_group_reset(evr_row_group *group, evr_record_table table, uint64_t first_id)
{
    group->table = table;
    group->first_id = first_id;
    group->count = group->blobs.count = 0;
    group->kinds = 0;
    /* So that even an empty blob has an address. */
    return EVR_ARRAY_RESERVE(&group->blobs, 1);
}

void evr_row_group_free(evr_row_group *group)
{
    free(group->words.items);
    free(group->blobs.items);
}

bool evr_row_group_extend(evr_row_group *group, size_t count)
{
    const size_t width = evr_row_group_columns_of[group->table].width;
    if (count <= group->count)
        return true;
    if (!EVR_ARRAY_RESERVE(&group->words, count * width))
        return false;
    memset(evr_row_group_row(group, group->count), 0,
           (count - group->count) * width * sizeof(uint64_t));
    group->count = count;
    return true;
}

bool evr_row_group_add_blob(evr_row_group *group, size_t size, uint64_t *word)
{
    const size_t at = group->blobs.count, end = at + evr_blob_words(size);
    if (size > EVR_GROUP_MAX_BYTES - at * sizeof *word || !EVR_ARRAY_RESERVE(&group->blobs, end))
        return false;
    if (size)
        group->blobs.items[end - 1] = 0;
    group->blobs.count = end;
    *word = (uint64_t)at << 32 | size;
    return true;
}

/* What is still open is written again at every commit, mostly as it was. */
static bool put_blob(evr_row_group *group, evr_bytes bytes, uint64_t *word)
{
    if (bytes.size == evr_blob_size(*word) &&
        (!bytes.size || !memcmp(evr_row_group_blob(group, *word), bytes.data, bytes.size)))
        return true;
    if (!evr_row_group_add_blob(group, bytes.size, word))
        return false;
    if (bytes.size)
        memcpy(evr_row_group_blob(group, *word), bytes.data, bytes.size);
    return true;
}

bool evr_row_group_put(evr_row_group *group, const evr_cell *cells)
{
    const evr_row_group_columns columns = evr_row_group_columns_of[group->table];
    const size_t index = (size_t)((uint64_t)cells[0].integer - group->first_id);
    if (!evr_row_group_extend(group, index + 1))
        return false;
    uint64_t *row = evr_row_group_row(group, index), flags = 1;
    for (size_t column = 1; column < columns.width; column++) {
        flags |= (uint64_t)(cells[column].type == SQLITE_NULL) << column;
        if (!(columns.blobs >> column & 1))
            row[column] = (uint64_t)cells[column].integer;
        else if (!put_blob(group, cells[column].bytes, &row[column]))
            return false;
    }
    row[0] = flags;
    if (group->table == EVR_TABLE_MARK)
        group->kinds |= evr_kind_bit(row[EVR_KIND_COLUMN]);
    return true;
}
