/* A table's groups follow one another with no ids between them. Rows come nearly in order, so a
 * group may lack a few for a while, and an old one is loaded again when one of its rows is
 * completed. */
#include "store/rows/compressed/row_groups.h"

#include "store/rows/compressed/codec.h"
#include "store/rows/format.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    CACHED_GROUPS = 3,
    FULL_BLOB_BYTES = 1 << 20,
    /* Every commit writes the last group again. */
    FULL_STORED_BYTES = 48 << 10
};

typedef struct cached_group {
    evr_row_group group; /* unused if it has no rows */
    size_t stored_bytes;
    bool is_changed;
} cached_group;

typedef struct table_cache {
    cached_group groups[CACHED_GROUPS]; /* the one that was used last is first */
    bool knows_end;
    uint64_t end_id; /* past the last group */
} table_cache;

struct evr_row_groups {
    evr_database *database;
    evr_codec codec;
    table_cache tables[EVR_RECORD_TABLES];
};

evr_row_groups *evr_row_groups_create(evr_database *database)
{
    evr_row_groups *groups = calloc(1, sizeof *groups);
    if (groups)
        groups->database = database;
    else
        EVR_NO_MEMORY(database);
    return groups;
}

void evr_row_groups_destroy(evr_row_groups *groups)
{
    if (!groups)
        return;
    for (evr_record_table table = 0; table < EVR_RECORD_TABLES; table++)
        for (size_t i = 0; i < CACHED_GROUPS; i++)
            evr_row_group_free(&groups->tables[table].groups[i].group);
    evr_codec_free(&groups->codec);
    free(groups);
}

void evr_row_groups_forget(evr_row_groups *groups)
{
    for (evr_record_table table = 0; table < EVR_RECORD_TABLES; table++)
        for (size_t i = 0; i < CACHED_GROUPS; i++)
            groups->tables[table].groups[i].group.count = 0;
}

static evr_cell key_of(evr_record_table table, uint64_t id)
{
    return EVR_INT(table * EVR_ID_MAX + (id < EVR_ID_MAX ? id : EVR_ID_MAX - 1));
}

/* The lower half of a group's checksum. */
static uint32_t contents_sum(const evr_row_group *group, evr_bytes stored)
{
    const uint64_t sum = evr_checksum_four(group->table, group->first_id, group->kinds, 0);
    return (uint32_t)evr_checksum_fold(evr_checksum_bytes(sum, stored.data, stored.size));
}

/* The upper half, which lets a search trust a group's kinds without reading its data. */
static uint32_t label_sum(uint64_t first_id, uint64_t end_id, uint64_t kinds)
{
    return (uint32_t)evr_checksum_fold(evr_checksum_four(first_id, end_id, kinds, 0));
}

static uint64_t checksum_of(const evr_row_group *group, evr_bytes stored)
{
    const uint64_t label = label_sum(group->first_id, group->first_id + group->count, group->kinds);
    return label << 32 | contents_sum(group, stored);
}

static void fail_checksum(evr_row_groups *groups, evr_record_table table, uint64_t first_id)
{
    EVR_DAMAGED(groups->database, "rows of %s from %" PRIu64 " on do not match their checksum",
                evr_table_name(table), first_id);
}

/* The old row goes first, so that the new one can have its pages. */
static bool save(evr_row_groups *groups, cached_group *cached)
{
    const evr_row_group *group = &cached->group;
    const evr_cell key = key_of(group->table, group->first_id);
    evr_bytes stored;
    if (!cached->is_changed)
        return true;
    if (!evr_row_group_encode(&groups->codec, group, &stored))
        return EVR_NO_MEMORY(groups->database);
    cached->is_changed = false;
    cached->stored_bytes = stored.size;
    return evr_database_run(groups->database, "DELETE FROM _row_group WHERE id = ?",
                            EVR_CELLS(key)) &&
           evr_database_run(groups->database, "INSERT OR FAIL INTO _row_group VALUES (?, ?, ?, ?)",
                            EVR_CELLS(key, EVR_INT(group->kinds),
                                      EVR_INT(checksum_of(group, stored)), EVR_BLOB_CELL(stored)));
}

static cached_group *move_to_front(table_cache *cache, size_t at)
{
    if (at) {
        const cached_group moved = cache->groups[at];
        memmove(cache->groups + 1, cache->groups, at * sizeof moved);
        cache->groups[0] = moved;
    }
    return cache->groups;
}

static cached_group *find_cached(table_cache *cache, uint64_t id)
{
    for (size_t i = 0; i < CACHED_GROUPS; i++)
        if (evr_row_group_spans(&cache->groups[i].group, id))
            return move_to_front(cache, i);
    return NULL;
}

static cached_group *start_group(evr_row_groups *groups, evr_record_table table, uint64_t first_id)
{
    cached_group *cached = move_to_front(&groups->tables[table], CACHED_GROUPS - 1);
    if (!save(groups, cached))
        return NULL;
    cached->stored_bytes = 0;
    return evr_row_group_reset(&cached->group, table, first_id) || EVR_NO_MEMORY(groups->database)
               ? cached
               : NULL;
}

static cached_group *load(evr_row_groups *groups, evr_record_table table, uint64_t first_id)
{
    evr_database *database = groups->database;
    cached_group *cached = find_cached(&groups->tables[table], first_id);
    if (cached || !(cached = start_group(groups, table, first_id)))
        return cached;
    evr_row_reader columns = evr_columns_of(
        evr_database_query(database, "SELECT kinds, checksum, data FROM _row_group WHERE id = ?",
                           EVR_CELLS(key_of(table, first_id))));
    evr_row_group *group = &cached->group;
    group->kinds = evr_column_bits(&columns);
    const uint64_t checksum = evr_column_bits(&columns);
    const evr_bytes stored = evr_column_bytes(&columns);
    cached->stored_bytes = stored.size;
    if ((uint32_t)checksum != contents_sum(group, stored) ||
        (evr_database_decoded(database, evr_row_group_decode(&groups->codec, stored, group),
                              "a group of rows") &&
         checksum >> 32 != label_sum(first_id, first_id + group->count, group->kinds)))
        fail_checksum(groups, table, first_id);
    sqlite3_reset(columns.statement);
    if (!database->failed)
        return cached;
    group->count = 0;
    return NULL;
}

/* The last group that begins by `id`. */
static cached_group *find(evr_row_groups *groups, evr_record_table table, uint64_t id)
{
    cached_group *cached = find_cached(&groups->tables[table], id);
    if (cached)
        return cached;
    sqlite3_stmt *row = evr_database_query(
        groups->database,
        "SELECT id FROM _row_group WHERE id BETWEEN ? AND ? ORDER BY id DESC LIMIT 1",
        EVR_CELLS(key_of(table, 0), key_of(table, id)));
    const uint64_t key = row ? (uint64_t)sqlite3_column_int64(row, 0) : 0;
    sqlite3_reset(row);
    return row ? load(groups, table, key % EVR_ID_MAX) : NULL;
}

static evr_row_reader row_at(const cached_group *cached, uint64_t id)
{
    if (!cached || !evr_row_group_spans(&cached->group, id))
        return evr_columns_of(NULL);
    const evr_row_group *group = &cached->group;
    const uint64_t *words = evr_row_group_row(group, id - group->first_id);
    return (evr_row_reader){
        .valid = words[0] & 1, .id = id, .words = words, .blobs = group->blobs.items};
}

evr_row_reader evr_row_groups_get(evr_row_groups *groups, evr_record_table table, uint64_t id)
{
    return row_at(groups->database->failed ? NULL : find(groups, table, id), id);
}

static evr_row_reader find_mark_in(const cached_group *cached, uint64_t kind, uint64_t after)
{
    const evr_row_group *group = &cached->group;
    if (!(group->kinds & evr_kind_bit(kind)))
        return evr_columns_of(NULL);
    for (uint64_t id = after < group->first_id ? group->first_id : after + 1;
         evr_row_group_spans(group, id); id++) {
        const evr_row_reader row = row_at(cached, id);
        if (row.valid && row.words[EVR_KIND_COLUMN] == kind)
            return row;
    }
    return evr_columns_of(NULL);
}

typedef struct group_label {
    uint64_t first_id, kinds, checksum;
} group_label;

static group_label read_label(sqlite3_stmt *row)
{
    return (group_label){(uint64_t)sqlite3_column_int64(row, 0) % EVR_ID_MAX,
                         (uint64_t)sqlite3_column_int64(row, 1),
                         (uint64_t)sqlite3_column_int64(row, 2)};
}

/* The first group after `searched` that may have the kind. A group is passed over only if its label
 * holds with the next one's first id, so a missing one shows too. The last has no next to tell
 * where it ends, and is always loaded. */
static const cached_group *next_with_kind(evr_row_groups *groups, uint64_t kind,
                                          const cached_group *searched)
{
    evr_database *database = groups->database;
    const uint64_t from = searched ? searched->group.first_id : 0;
    sqlite3_stmt *row = evr_database_query(
        database, "SELECT id, kinds, checksum FROM _row_group WHERE id BETWEEN ? AND ? ORDER BY id",
        EVR_CELLS(key_of(EVR_TABLE_MARK, from), key_of(EVR_TABLE_MARK, EVR_ID_MAX)));
    if (!row)
        return NULL;
    group_label label = read_label(row);
    bool is_sound = label.first_id == from, is_new = !searched;
    while (is_sound && !(is_new && label.kinds & evr_kind_bit(kind)) &&
           evr_database_next(database, row)) {
        const group_label next = read_label(row);
        is_sound = label.checksum >> 32 == label_sum(label.first_id, next.first_id, label.kinds);
        label = next;
        is_new = true;
    }
    sqlite3_reset(row);
    if (!is_sound)
        fail_checksum(groups, EVR_TABLE_MARK, from);
    return is_new && !database->failed ? load(groups, EVR_TABLE_MARK, label.first_id) : NULL;
}

evr_row_reader evr_row_groups_find_mark(evr_row_groups *groups, uint64_t kind, uint64_t after)
{
    const cached_group *cached = after ? find(groups, EVR_TABLE_MARK, after) : NULL;
    for (cached = cached ? cached : next_with_kind(groups, kind, NULL); cached;
         cached = next_with_kind(groups, kind, cached)) {
        const evr_row_reader row = find_mark_in(cached, kind, after);
        if (row.valid)
            return row;
    }
    return evr_columns_of(NULL);
}

static bool is_full(const cached_group *cached)
{
    return cached->group.count == EVR_GROUP_ROWS || cached->stored_bytes >= FULL_STORED_BYTES ||
           cached->group.blobs.count * sizeof(uint64_t) >= FULL_BLOB_BYTES;
}

/* Makes the table's groups reach `id`, which is past their end. */
static cached_group *extend_to(evr_row_groups *groups, evr_record_table table, uint64_t id)
{
    table_cache *cache = &groups->tables[table];
    cached_group *last = cache->end_id ? find(groups, table, cache->end_id - 1) : NULL;
    while (cache->end_id <= id) {
        if ((!last || is_full(last)) && !(last = start_group(groups, table, cache->end_id)))
            return NULL;
        const uint64_t count = id + 1 - last->group.first_id;
        last->is_changed = true;
        if (!evr_row_group_extend(&last->group, count < EVR_GROUP_ROWS ? count : EVR_GROUP_ROWS)) {
            EVR_NO_MEMORY(groups->database);
            return NULL;
        }
        cache->end_id = last->group.first_id + last->group.count;
    }
    return last;
}

EVR_NOINLINE cached_group *find_or_extend(evr_row_groups *groups, evr_record_table table,
                                          uint64_t id)
{
    table_cache *cache = &groups->tables[table];
    if (!cache->knows_end) {
        const cached_group *last = find(groups, table, EVR_ID_MAX);
        /* Only frames may begin with a large id. */
        const uint64_t first_id = table == EVR_TABLE_FRAME ? id : 0;
        cache->end_id = last ? last->group.first_id + last->group.count : first_id;
        cache->knows_end = true;
    }
    if (groups->database->failed)
        return NULL;
    cached_group *cached =
        id < cache->end_id ? find(groups, table, id) : extend_to(groups, table, id);
    if (cached && evr_row_group_spans(&cached->group, id))
        return cached;
    EVR_DAMAGED(groups->database, "rows of %s are missing", evr_table_name(table));
    return NULL;
}

evr_row_group *evr_row_groups_make_room(evr_row_groups *groups, evr_record_table table, uint64_t id)
{
    table_cache *cache = &groups->tables[table];
    cached_group *cached = cache->groups;
    evr_row_group *latest = &cached->group;
    const bool is_next =
        id == cache->end_id && latest->count && id == latest->first_id + latest->count;
    if (is_next && !is_full(cached) && evr_row_group_extend(latest, latest->count + 1))
        cache->end_id++;
    else if (!(cached = find_or_extend(groups, table, id)))
        return NULL;
    cached->is_changed = true;
    return &cached->group;
}

bool evr_row_groups_write(evr_row_groups *groups)
{
    for (evr_record_table table = 0; table < EVR_RECORD_TABLES; table++)
        for (size_t i = CACHED_GROUPS; i--;)
            save(groups, &groups->tables[table].groups[i]);
    return !groups->database->failed;
}
