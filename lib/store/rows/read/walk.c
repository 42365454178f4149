#include "store/rows/read/walk.h"

#include "base/compiler.h"
#include "store/rows/compressed/row_groups.h"
#include "store/rows/read/recording_internal.h"

#include <inttypes.h>

static const char *const definition_names[] = {"_name",  "_type",  "_origin",
                                               "_route", "_shape", "_block"};

evr_pages *evr_recording_pages(evr_recording *recording, unsigned table)
{
    if (EVR_UNLIKELY(!(recording->opened_pages >> table & 1))) {
        recording->opened_pages |= 1u << table;
        recording->pages[table] =
            evr_pages_open(&recording->database, table < EVR_RECORD_TABLES
                                                     ? evr_record_table_name(table)
                                                     : definition_names[table - EVR_CATALOG_NAME]);
    }
    return recording->database.failed ? NULL : recording->pages[table];
}

void evr_recording_close_pages(evr_recording *recording)
{
    for (size_t table = 0; table < EVR_TABLES_BY_ID; table++) {
        evr_pages_close(recording->pages[table]);
        recording->pages[table] = NULL;
    }
    recording->opened_pages = 0;
}

evr_row_reader evr_catalog_row(evr_recording *recording, evr_catalog_table table, uint64_t id)
{
    static const char *const by_id[] = {
        "SELECT * FROM _name WHERE id = ?", "SELECT * FROM _type WHERE id = ?",
        "SELECT * FROM _origin WHERE id = ?", "SELECT * FROM _route WHERE id = ?",
        "SELECT * FROM _shape WHERE id = ?"};
    const evr_row_reader paged = evr_pages_row(evr_recording_pages(recording, table), id);
    if (paged.valid)
        return paged;
    return evr_columns_of(evr_database_query(&recording->database, by_id[table - EVR_CATALOG_NAME],
                                             EVR_CELLS(EVR_INT(id))));
}

evr_row_reader evr_walk_to(evr_recording *recording, evr_walk *walk, evr_record_table table,
                           uint64_t id)
{
    static const char *const from_id[] = {"SELECT * FROM _event WHERE id >= ? ORDER BY id",
                                          "SELECT * FROM _frame WHERE frame >= ? ORDER BY frame",
                                          "SELECT * FROM _swap WHERE id >= ? ORDER BY id",
                                          "SELECT * FROM _mark WHERE id >= ? ORDER BY id"};
    if (recording->row_groups)
        return evr_row_groups_get(recording->row_groups, table, id);
    const evr_row_reader paged = evr_pages_row(evr_recording_pages(recording, table), id);
    if (paged.valid)
        return paged;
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

/* 0 if there is none. Where nobody writes, the statement can be left open for the next. */
static uint64_t next_rare_id(evr_recording *recording, uint64_t kind, uint64_t after)
{
    evr_walk *walk = &recording->rare_walk;
    if (walk->row && recording->rare_kind == kind && walk->id == after) {
        walk->row = evr_database_next(&recording->database, walk->row) ? walk->row : NULL;
    } else {
        sqlite3_reset(walk->row);
        walk->row = evr_database_query(
            &recording->database,
            "SELECT id FROM _mark INDEXED BY _rare_marks "
            "WHERE kind >= 3 AND kind = ? AND id > ? AND id <= ? ORDER BY id",
            EVR_CELLS(EVR_INT(kind), EVR_INT(after), EVR_INT(recording->row.run.marks)));
    }
    recording->rare_kind = kind;
    return walk->id = walk->row ? (uint64_t)sqlite3_column_int64(walk->row, 0) : 0;
}

static evr_row_reader walk_to_rare(evr_recording *recording, evr_walk *walk, uint64_t kind)
{
    const uint64_t id = next_rare_id(recording, kind, walk->id);
    evr_walk_stop(walk);
    if (!id)
        return evr_columns_of(NULL);
    const evr_row_reader row = evr_walk_to(recording, walk, EVR_TABLE_MARK, id);
    walk->id = id;
    if (!row.valid)
        EVR_DAMAGED(&recording->database, "record %" PRIu64 " is missing", id);
    return row;
}

evr_row_reader evr_walk_to_kind(evr_recording *recording, evr_walk *walk, evr_record_kind kind)
{
    const uint64_t number = evr_mark_kind_number(kind), last_id = recording->row.run.marks;
    if (recording->row_groups) {
        const evr_row_reader found =
            evr_row_groups_find_mark(recording->row_groups, number, walk->id);
        walk->id = found.id;
        return found.id <= last_id ? found : evr_columns_of(NULL);
    }
    if (kind >= EVR_RECORD_CANCEL && evr_recording_pages(recording, EVR_TABLE_MARK))
        return walk_to_rare(recording, walk, number);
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
