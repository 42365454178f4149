/* SQL may read any row, so every row is first put through the reader, which tests its checksums.
 * That leaves what only SQL sees, which is tested here:
 *
 * - the columns that repeat others for the views, against what they repeat;
 * - each cell's type, since the reader takes NULL for 0 and text for a blob, and SQL does not;
 * - rows that the run does not count;
 * - the order of each table's pages, and the index, by which SQL finds rows.
 *
 * A live recording has rows that are newer than its counts. Those are left alone. */
#include "store/rows/audit.h"

#include "store/rows/mark_value.h"
#include "store/rows/read/verify.h"

#include <math.h>

enum {
    IDS_PER_TICK = 4096
};

typedef struct audited_table {
    const char *name;
    const char *check_pages;
    const char *select_all;
} audited_table;

#define TABLE(name)                                                                                \
    {                                                                                              \
        name, "PRAGMA integrity_check(" name ")", "SELECT * FROM " name                            \
    }

static const audited_table definition_tables[] = {
    TABLE("_run"),    TABLE("_name"),  TABLE("_type"), TABLE("_field"),
    TABLE("_origin"), TABLE("_route"), TABLE("_step"), TABLE("_shape")};

static const audited_table extra_table = TABLE("_run_extra");
static const audited_table unrecorded_table = TABLE("_unrecorded");

/* The reader itself tests the types of _event's cells. */
static const audited_table record_tables[] = {TABLE("_frame"),
                                              TABLE("_swap"),
                                              TABLE("_mark"),
                                              {"_event", "PRAGMA integrity_check(_event)", NULL}};

static bool was_altered(evr_database *database, const char *table)
{
    return EVR_DAMAGED(database, "its table %s was altered", table);
}

static bool finds_row(evr_database *database, const char *sql, const evr_cell *cells, size_t count)
{
    sqlite3_stmt *row = evr_database_query(database, sql, cells, count);
    sqlite3_reset(row);
    return row != NULL;
}

/* A bit for each of SQLite's types that the column may hold. */
static unsigned allowed_types(sqlite3_stmt *row, int column)
{
    static const char *const declarations[] = {[SQLITE_INTEGER] = "INTEGER",
                                               [SQLITE_FLOAT] = "REAL",
                                               [SQLITE_TEXT] = "TEXT",
                                               [SQLITE_BLOB] = "BLOB"};
    static const char *const optional[] = {"duration_ns", "digests", "cause_event", "tolerance"};
    const char *declared = sqlite3_column_decltype(row, column);
    unsigned allowed = declared ? 0 : ~0u;
    for (unsigned type = SQLITE_INTEGER; type <= SQLITE_BLOB; type++)
        if (!sqlite3_stricmp(declared, declarations[type]))
            allowed |= 1u << type;
    for (size_t i = 0; i < EVR_COUNT_OF(optional); i++)
        if (!sqlite3_stricmp(sqlite3_column_name(row, column), optional[i]))
            allowed |= 1u << SQLITE_NULL;
    return allowed;
}

static bool cells_have_their_types(evr_database *database, const char *select_all)
{
    unsigned allowed[64];
    sqlite3_stmt *row = evr_database_query(database, select_all, NULL, 0);
    const int count = sqlite3_column_count(row);
    bool fits = count <= (int)EVR_COUNT_OF(allowed);
    for (int i = 0; fits && i < count; i++)
        allowed[i] = allowed_types(row, i);
    for (bool more = row != NULL; more && fits; more = evr_database_next(database, row))
        for (int i = 0; i < count; i++)
            fits &= allowed[i] >> sqlite3_column_type(row, i) & 1;
    sqlite3_reset(row);
    return fits;
}

static bool audit_tables(evr_database *database, const audited_table *tables, size_t count)
{
    for (const audited_table *table = tables; table < tables + count; table++) {
        sqlite3_stmt *row = evr_database_query(database, table->check_pages, NULL, 0);
        const bool in_order =
            row && !sqlite3_stricmp((const char *)sqlite3_column_text(row, 0), "ok");
        sqlite3_reset(row);
        if (!in_order ||
            (table->select_all && !cells_have_their_types(database, table->select_all)))
            return was_altered(database, table->name);
    }
    return !database->failed;
}

static bool audit_fields(evr_database *database, const evr_type_info *type)
{
    for (uint32_t i = 0; i < type->layout->leaf_count; i++) {
        const evr_leaf *leaf = &type->layout->leaves[i];
        if (!finds_row(
                database,
                "SELECT 1 FROM _field WHERE type = ? AND position = ? AND name = ? AND "
                "kind = ? AND count = ? AND flags = ? AND tolerance IS ?",
                EVR_CELLS(EVR_INT(type->id), EVR_INT(i), EVR_TEXT_CELL(evr_text_bytes(leaf->name)),
                          EVR_TEXT_CELL(evr_text_bytes(evr_kind_name(leaf->kind))),
                          EVR_INT(leaf->count), EVR_INT(leaf->flags), EVR_REAL(leaf->tolerance))))
            return was_altered(database, "_field");
    }
    return !finds_row(database,
                      "SELECT 1 FROM _field WHERE type = ? AND position NOT BETWEEN 0 AND ? - 1",
                      EVR_CELLS(EVR_INT(type->id), EVR_INT(type->layout->leaf_count))) ||
           was_altered(database, "_field");
}

/* A view is named for its type, with the first number that no earlier type's view has. */
static bool audit_type(evr_database *database, const evr_type_info *type)
{
    evr_buffer view = {0};
    if (type->use != EVR_TYPE_OF_SCALAR)
        evr_buffer_printf(&view, "%s_%s", type->use == EVR_TYPE_OF_CHECK ? "check" : "event",
                          type->layout->name);
    const size_t plain_size = view.size;
    bool agrees = false, is_taken = true;
    for (unsigned number = 2; !agrees && is_taken && !view.failed; number++) {
        const evr_cell id = EVR_INT(type->id), name = EVR_TEXT_CELL(evr_buffer_bytes(&view));
        agrees = finds_row(database,
                           "SELECT 1 FROM _type WHERE id = ? AND view = ? AND name = ? AND "
                           "partial = ?",
                           EVR_CELLS(id, name, EVR_TEXT_CELL(evr_text_bytes(type->layout->name)),
                                     EVR_INT(type->layout->partial)));
        is_taken =
            !agrees && plain_size &&
            finds_row(database, "SELECT 1 FROM _type WHERE id < ? AND view = ? COLLATE NOCASE",
                      EVR_CELLS(id, name));
        view.size = plain_size;
        evr_buffer_printf(&view, "_%u", number);
    }
    if (view.failed)
        EVR_NO_MEMORY(database);
    evr_buffer_free(&view);
    return agrees ? audit_fields(database, type) : was_altered(database, "_type");
}

/* Loading a shape tests its origin and its route too. */
static bool audit_shapes(evr_recording *recording, evr_database *database)
{
    bool agrees = true;
    sqlite3_stmt *row = evr_database_query(database, "SELECT id, type FROM _shape", NULL, 0);
    for (bool more = row != NULL; more && agrees; more = evr_database_next(database, row)) {
        const evr_loaded_shape *shape =
            evr_catalog_shape(recording, (uint64_t)sqlite3_column_int64(row, 0));
        agrees = shape && shape->origin.type == sqlite3_column_int64(row, 1);
    }
    sqlite3_reset(row);
    if (!agrees)
        return was_altered(database, "_shape");
    return !finds_row(database,
                      "SELECT 1 FROM _step LEFT JOIN _route ON id = route "
                      "WHERE (position BETWEEN 0 AND calls - 1) IS NOT 1",
                      NULL, 0) ||
           was_altered(database, "_step");
}

static bool are_sound(const evr_recording *recording, const evr_database *database)
{
    return !recording->database.failed && !database->failed;
}

/* The run's checksum covers the first row. */
static bool audit_ending(evr_database *database)
{
    return audit_tables(database, &extra_table, 1) &&
           (evr_database_number(database, "SELECT count(*) FROM _run_extra") == 1 ||
            was_altered(database, extra_table.name));
}

static void audit_unrecorded(evr_recording *recording, evr_database *database)
{
    evr_unrecorded_list list = {0};
    if (audit_tables(database, &unrecorded_table, 1))
        evr_recording_unrecorded(recording, &list);
    evr_unrecorded_free(&list);
}

bool evr_audit_definitions(evr_recording *recording, evr_database *database)
{
    const evr_run *run = &recording->row.run;
    audit_tables(database, definition_tables, EVR_COUNT_OF(definition_tables));
    if (run->setup.format > 1 && audit_ending(database))
        audit_unrecorded(recording, database);
    for (evr_name_id id = 1; id <= run->names && are_sound(recording, database); id++)
        evr_recording_name(recording, id);
    for (evr_type_id id = 1; id <= run->types && are_sound(recording, database); id++) {
        const evr_type_info *type = evr_recording_type(recording, id);
        if (type)
            audit_type(database, type);
    }
    audit_shapes(recording, database);
    if (!run->live &&
        !finds_row(database,
                   "SELECT 1 FROM _run WHERE end_code = ? AND (SELECT count(*) FROM _run) = 1 AND "
                   "(SELECT count(*) FROM _name) = names AND (SELECT count(*) FROM _type) = types",
                   EVR_CELLS(EVR_INT(run->ending.code))))
        EVR_DAMAGED(database, "it has rows that its description of the run does not count");
    return are_sound(recording, database);
}

static bool column_holds(sqlite3_stmt *row, int column, evr_cell cell)
{
    /* SQLite stores a NaN as NULL. */
    const int type = cell.type == SQLITE_FLOAT && isnan(cell.real) ? SQLITE_NULL : cell.type;
    if (sqlite3_column_type(row, column) != type)
        return false;
    if (type == SQLITE_INTEGER)
        return sqlite3_column_int64(row, column) == cell.integer;
    if (type == SQLITE_FLOAT) {
        const double real = sqlite3_column_double(row, column);
        return evr_bits_load(EVR_KIND_F64, &real) == evr_bits_load(EVR_KIND_F64, &cell.real);
    }
    const evr_bytes text = evr_column_bytes(&(evr_row_reader){.statement = row, .next = column});
    return text.size == cell.bytes.size &&
           (!text.size || !memcmp(text.data, cell.bytes.data, text.size));
}

/* A mark's checksum is over what was unpacked from a, b and c, so it misses their spare bits. */
static bool audit_marks(evr_recording *recording, evr_database *database)
{
    sqlite3_stmt *row = evr_database_query(
        database, "SELECT *, cause_event, a, b, c, value FROM _mark WHERE id <= ?",
        EVR_CELLS(EVR_INT(recording->row.run.marks)));
    bool agrees = true;
    for (bool more = row != NULL; more && agrees; more = evr_database_next(database, row)) {
        evr_record mark;
        evr_place place;
        if (!evr_mark_from_row(recording, evr_columns_of(row), &mark, &place) ||
            !evr_verify_mark(recording, &mark))
            break;
        const evr_mark_details details = evr_mark_pack(&mark);
        const evr_cell cells[] = {EVR_INT_IF(place.event, place.event), EVR_INT(details.a),
                                  EVR_INT(details.b), EVR_INT(details.c), evr_mark_value(&mark)};
        const int first = sqlite3_column_count(row) - (int)EVR_COUNT_OF(cells);
        for (int i = 0; i < (int)EVR_COUNT_OF(cells); i++)
            agrees &= column_holds(row, first + i, cells[i]);
    }
    sqlite3_reset(row);
    return agrees || was_altered(database, "_mark");
}

/* The reader takes the last frame's end from the run, but the views take it from its row. */
static bool audit_counts(const evr_run *run, evr_database *database)
{
    return finds_row(
               database,
               "SELECT 1 FROM _frame WHERE frame = ?1 AND duration_ns IS NULL AND last_mark = ?2 "
               "AND last_event = ?3 AND (SELECT count(*) FROM _frame) = ?1 + 1 "
               "AND (SELECT count(*) FROM _frame WHERE duration_ns IS NULL) = 1 "
               "AND (SELECT count(*) FROM _mark) = ?2 AND (SELECT count(*) FROM _swap) = ?4 "
               "AND NOT EXISTS (SELECT 1 FROM _event WHERE id < 1) "
               "AND NOT EXISTS (SELECT 1 FROM _event WHERE id > ?3)",
               EVR_CELLS(EVR_INT(run->frames), EVR_INT(run->marks), EVR_INT(run->events),
                         EVR_INT(run->swaps))) ||
           EVR_DAMAGED(database, "it has rows that its description of the run does not count");
}

/* In format 1, what is left after the frames is the events and swaps that never ended. In later
 * formats, loading an event tests its whole block. */
static bool verify_rows(evr_recording *recording, evr_recording_tick *tick, void *context)
{
    const evr_run *run = &recording->row.run;
    const evr_verified *verified = &recording->verified;
    evr_stored_event event;
    evr_stored_swap swap;
    evr_stored_frame frame;
    const uint64_t step = evr_sums_by_frame(run) ? 1 : EVR_BLOCK_EVENTS;
    bool going = true;
    for (uint64_t number = 0; going && number <= run->frames; number++)
        going =
            evr_recording_frame(recording, number, &frame) && tick(context, number, run->frames);
    for (uint64_t id = 1; going && id <= run->events; id += step)
        going = (evr_id_set_has(&verified->outcomes, id) ||
                 evr_recording_event(recording, id, &event)) &&
                (id % IDS_PER_TICK != 1 || tick(context, id, run->events));
    for (uint64_t id = 1; going && id <= run->swaps; id++)
        going =
            evr_id_set_has(&verified->swap_ends, id) || evr_recording_swap(recording, id, &swap);
    return going;
}

bool evr_audit_records(evr_recording *recording, evr_database *database, evr_recording_tick *tick,
                       void *context)
{
    const evr_run *run = &recording->row.run;
    if (recording->verified.records_audited)
        return are_sound(recording, database);
    const bool passed = verify_rows(recording, tick, context) &&
                        audit_tables(database, record_tables, EVR_COUNT_OF(record_tables)) &&
                        audit_marks(recording, database) &&
                        (run->live || audit_counts(run, database)) &&
                        are_sound(recording, database);
    recording->verified.records_audited = passed && !run->live;
    return passed;
}
