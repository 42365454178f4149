#include "store/rows/read/walk.h"

#include "store/rows/compressed/row_groups.h"
#include "store/rows/read/recording_internal.h"

#include <inttypes.h>

evr_row_reader evr_walk_to(evr_recording *recording, evr_walk *walk, unsigned table, uint64_t id)
{
    static const char *const from_id[] = {
        [EVR_TABLE_EVENT] = "SELECT * FROM _event WHERE id >= ? ORDER BY id",
        [EVR_TABLE_FRAME] = "SELECT * FROM _frame WHERE frame >= ? ORDER BY frame",
        [EVR_TABLE_SWAP] = "SELECT * FROM _swap WHERE id >= ? ORDER BY id",
        [EVR_TABLE_MARK] = "SELECT * FROM _mark WHERE id >= ? ORDER BY id",
        [EVR_TABLE_NAME] = "SELECT * FROM _name WHERE id >= ? ORDER BY id",
        [EVR_TABLE_ORIGIN] = "SELECT * FROM _origin WHERE id >= ? ORDER BY id",
        [EVR_TABLE_ROUTE] = "SELECT * FROM _route WHERE id >= ? ORDER BY id",
        [EVR_TABLE_SHAPE] = "SELECT * FROM _shape WHERE id >= ? ORDER BY id",
        [EVR_TABLE_TYPE] = "SELECT * FROM _type WHERE id >= ? ORDER BY id"};
    if (recording->row_groups && table < EVR_RECORD_TABLES)
        return evr_row_groups_get(recording->row_groups, table, id);
    if (walk->row && walk->id + 1 == id) {
        walk->row = evr_database_next(&recording->database, walk->row) ? walk->row : NULL;
    } else if (!walk->row || walk->id != id) {
        sqlite3_reset(walk->row);
        walk->row =
            evr_database_query(&recording->database, from_id[table], EVR_CELLS(EVR_INT(id)));
    }
    walk->id = id;
    return evr_columns_of(
        walk->row && (uint64_t)sqlite3_column_int64(walk->row, 0) == id ? walk->row : NULL);
}

evr_row_reader evr_row_find(evr_recording *recording, unsigned table, uint64_t id)
{
    return evr_walk_to(recording, &recording->walks[table], table, id);
}

void evr_row_release(evr_recording *recording, unsigned table)
{
    if (recording->database.access != EVR_ACCESS_FINISHED)
        evr_walk_stop(&recording->walks[table]);
}

evr_row_reader evr_walk_to_kind(evr_recording *recording, evr_walk *walk, evr_record_kind kind)
{
    const uint64_t number = evr_mark_kind_number(kind), last_id = recording->row.run.marks;
    if (recording->row_groups) {
        const evr_row_reader found =
            evr_row_groups_find_mark(recording->row_groups, number, walk->id);
        walk->id = found.id;
        if (found.valid && found.id <= last_id)
            return found;
        /* A search notices a group that is missing from the middle, but not from the end. */
        if (last_id && !evr_row_groups_get(recording->row_groups, EVR_TABLE_MARK, last_id).valid)
            EVR_DAMAGED(&recording->database, "record %" PRIu64 " is missing", last_id);
        return evr_columns_of(NULL);
    }
    const char *const sql =
        kind >= EVR_RECORD_CANCEL
            ? "SELECT * FROM _mark INDEXED BY _rare_marks "
              "WHERE kind >= 3 AND kind = ? AND id > ? AND id <= ? ORDER BY id"
            : "SELECT * FROM _mark WHERE kind = ? AND id > ? AND id <= ? ORDER BY id";
    if (!walk->row)
        walk->row =
            evr_database_query(&recording->database, sql,
                               EVR_CELLS(EVR_INT(number), EVR_INT(walk->id), EVR_INT(last_id)));
    else if (!evr_database_next(&recording->database, walk->row))
        walk->row = NULL;
    return evr_columns_of(walk->row);
}

void evr_walk_stop(evr_walk *walk)
{
    sqlite3_reset(walk->row);
    walk->row = NULL;
}
