#include "store/flight/kept.h"

#include <stdlib.h>

enum {
    ROW_BYTES = 32 /* about what a row takes besides its data */
};

evr_kept_item *evr_kept_next(const evr_kept *kept, size_t *at)
{
    while (*at < kept->items.capacity) {
        const evr_map_slot *slot = &kept->items.slots[(*at)++];
        if (slot->value)
            return evr_map_pointer(&kept->items, slot->key);
    }
    return NULL;
}

void evr_kept_list_change(evr_kept *kept, evr_kept_item *item)
{
    uint64_t *key = EVR_ARRAY_PUSH(&kept->changed);
    if (key)
        *key = item->key;
    else
        EVR_NO_MEMORY(kept->database);
    item->is_changed = true;
}

static evr_kept_item *find_or_add(evr_kept *kept, uint64_t key)
{
    evr_kept_item *item = evr_map_pointer(&kept->items, key);
    if (item)
        return item;
    item = calloc(1, sizeof *item);
    if (!item || !evr_map_put(&kept->items, key, (uintptr_t)item)) {
        free(item);
        EVR_NO_MEMORY(kept->database);
        return NULL;
    }
    item->key = key;
    return item;
}

evr_kept_item *evr_kept_create(evr_kept *kept, evr_kept_kind kind, uint64_t id, size_t head_size)
{
    evr_kept_item *item = find_or_add(kept, evr_kept_key(kind, id));
    if (!item)
        return NULL;
    evr_buffer_clear(&item->bytes);
    uint8_t *head = evr_buffer_extend(&item->bytes, head_size);
    if (!head) {
        EVR_NO_MEMORY(kept->database);
        return NULL;
    }
    memset(head, 0, head_size);
    evr_kept_touch(kept, item);
    return item;
}

static void destroy(evr_kept_item *item)
{
    evr_buffer_free(&item->bytes);
    free(item);
}

void evr_kept_remove(evr_kept *kept, evr_kept_item *item)
{
    if (!item)
        return;
    uint64_t *key = item->saved_size ? EVR_ARRAY_PUSH(&kept->removed) : NULL;
    if (key)
        *key = item->key;
    else if (item->saved_size)
        EVR_NO_MEMORY(kept->database);
    if (kept->changed.count && kept->changed.items[kept->changed.count - 1] == item->key)
        kept->changed.count--;
    kept->saved_bytes -= item->saved_size;
    evr_map_remove(&kept->items, item->key);
    destroy(item);
}

static int64_t checksum_of(const evr_kept_item *item)
{
    return evr_checksum_fold(evr_checksum_bytes(item->key, item->bytes.data, item->bytes.size));
}

static void count_as_saved(evr_kept *kept, evr_kept_item *item)
{
    kept->saved_bytes += item->bytes.size + ROW_BYTES - item->saved_size;
    item->saved_size = item->bytes.size + ROW_BYTES;
    item->is_changed = false;
}

bool evr_kept_load(evr_kept *kept)
{
    evr_database *database = kept->database;
    sqlite3_stmt *row = evr_database_query(database, "SELECT * FROM _kept", NULL, 0);
    for (bool more = row != NULL; more; more = evr_database_next(database, row)) {
        evr_row_reader columns = evr_columns_of(row);
        evr_kept_item *item = find_or_add(kept, evr_column_bits(&columns));
        const int64_t checksum = (int64_t)evr_column_bits(&columns);
        const evr_bytes bytes = evr_column_bytes(&columns);
        if (!item)
            continue;
        evr_buffer_add(&item->bytes, bytes.data, bytes.size);
        count_as_saved(kept, item);
        if (item->bytes.failed)
            EVR_NO_MEMORY(database);
        else if (checksum != checksum_of(item))
            EVR_DAMAGED(database, "its writer's state does not match its checksum");
    }
    return !database->failed;
}

bool evr_kept_save(evr_kept *kept)
{
    evr_database *database = kept->database;
    for (size_t i = 0; i < kept->removed.count; i++)
        evr_database_run(database, "DELETE FROM _kept WHERE id = ?",
                         EVR_CELLS(EVR_INT(kept->removed.items[i])));
    for (size_t i = 0; i < kept->changed.count; i++) {
        evr_kept_item *item = evr_map_pointer(&kept->items, kept->changed.items[i]);
        if (!item || !item->is_changed)
            continue;
        if (item->bytes.failed)
            return EVR_NO_MEMORY(database);
        count_as_saved(kept, item);
        evr_database_run(database, "REPLACE INTO _kept VALUES (?, ?, ?)",
                         EVR_CELLS(EVR_INT(item->key), EVR_INT(checksum_of(item)),
                                   EVR_BLOB_CELL(evr_buffer_bytes(&item->bytes))));
    }
    evr_kept_forget_changes(kept);
    return !database->failed;
}

void evr_kept_forget_changes(evr_kept *kept)
{
    kept->changed.count = kept->removed.count = 0;
}

void evr_kept_free(evr_kept *kept)
{
    size_t at = 0;
    for (evr_kept_item *item; (item = evr_kept_next(kept, &at));)
        destroy(item);
    evr_map_free(&kept->items);
    free(kept->changed.items);
    free(kept->removed.items);
}
