/* A recording is untrusted, and a view stored in it is SQL that its maker chose. So a query gets a
 * connection of its own that refuses stored views, and on it the public views are defined again as
 * temporary ones, from this version's schema and the recording's validated types. An authorizer
 * and SQLite's query_only mode then keep the user's statement from changing anything.
 *
 * The authorizer also learns which tables the statement reads, and those are audited before it
 * runs. If they are compressed, temporary plain ones take their place instead. */
#include "tools/analysis/query.h"

#include "base/escape.h"
#include "store/rows/audit.h"
#include "store/rows/format.h"
#include "store/rows/plain_copy.h"
#include "store/rows/record_table.h"
#include "store/rows/views.h"
#include "stream/site.h"
#include "tools/analysis/suggestion.h"
#include "types/print.h"

#include <stdio.h>
#include <stdlib.h>

#define CREATE_VIEW "CREATE VIEW "
#define CREATE_TEMP_VIEW "CREATE TEMP VIEW "

enum {
    STEPS_PER_TICK = 20000
};

struct evr_query {
    evr_database database;
    sqlite3_stmt *statement;
    evr_monitor monitor;
    uint64_t rows;
    unsigned tables_read; /* see evr_audited_table_bit */
    bool cancelled;
    bool has_ended;
    evr_error error;
};

/* A temporary view hides the stored view of the same name. Moves `*text` past the statement. */
static bool define_next_view(evr_database *database, const char **text)
{
    const char *definition = *text + strlen(CREATE_VIEW), *tail = NULL;
    char *sql = sqlite3_mprintf(CREATE_TEMP_VIEW "%s", definition);
    sqlite3_stmt *statement = NULL;
    const int result =
        sql ? sqlite3_prepare_v2(database->handle, sql, -1, &statement, &tail) : SQLITE_NOMEM;
    const bool defined = evr_database_check(database, result) &&
                         evr_database_check(database, sqlite3_step(statement));
    if (defined)
        *text = definition + ((size_t)(tail - sql) - strlen(CREATE_TEMP_VIEW));
    sqlite3_finalize(statement);
    sqlite3_free(sql);
    return defined;
}

static bool define_view(evr_database *database, const char *create_view)
{
    return define_next_view(database, &create_view);
}

/* A list's view starts with its type's, and a quote in a name may be doubled in the statement. */
static bool may_name(const char *statement, const char *view)
{
    const int size = (int)strcspn(view, "\"'`");
    for (const char *at = statement; *at; at++)
        if (!sqlite3_strnicmp(at, view, size))
            return true;
    return false;
}

/* These reach views that the statement does not name. */
static bool reads_schema(const char *statement)
{
    return may_name(statement, "sqlite_") || may_name(statement, "pragma_");
}

/* Each view costs a scan of all the others, so `statement` gets only those that it may need. NULL
 * needs all. */
static bool define_type_view(evr_database *database, const evr_type_info *type,
                             const char *statement)
{
    sqlite3_stmt *row =
        evr_database_query(database, "SELECT view FROM _type WHERE id = ? AND view != ''",
                           EVR_CELLS(EVR_INT(type->id)));
    if (!row)
        return !database->failed;
    const char *name = (const char *)sqlite3_column_text(row, 0);
    if (name && statement && !may_name(statement, name)) {
        sqlite3_reset(row);
        return true;
    }
    evr_buffer sql = {0};
    if (name && evr_view_drop(database, "temp", name))
        evr_views_sql(type->layout, type->id, type->use, name, &sql);
    const char *create_view = evr_buffer_text(&sql);
    const bool has_sql = sql.size && !sql.failed;
    sqlite3_reset(row);
    bool defined = has_sql || EVR_NO_MEMORY(database);
    for (; defined && *create_view; create_view += strspn(create_view, "\n"))
        defined = define_next_view(database, &create_view);
    evr_buffer_free(&sql);
    return defined;
}

static void say_site(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    evr_buffer said = {0};
    evr_site_say(&said, evr_text_bytes((const char *)sqlite3_value_text(arguments[0])));
    if (said.failed)
        sqlite3_result_error_nomem(context);
    else
        sqlite3_result_text(context, evr_buffer_text(&said), -1, SQLITE_TRANSIENT);
    evr_buffer_free(&said);
}

/* Where a site may still be an address, a view takes the place of the table that has it. */
static bool name_sites(evr_database *database)
{
    _Static_assert(EVR_ROLE_SITE == 3, "the SQL has this number");
    if (database->format < 2)
        return true;
    const int created =
        sqlite3_create_function(database->handle, "evr_site", 1, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                                NULL, say_site, NULL, NULL);
    return evr_database_check(database, created) &&
           define_view(database, CREATE_VIEW
                       "_unrecorded AS SELECT id, kind, other_thread, stamp, function, subject, "
                       "evr_site(site) AS site FROM main._unrecorded") &&
           (!evr_database_number(database, "SELECT 1 FROM _name WHERE instr(text, '+0x')") ||
            define_view(database, CREATE_VIEW
                        "_name AS SELECT id, role, iif(role = 3, evr_site(text), text) AS text, "
                        "checksum FROM main._name"));
}

static bool define_views(evr_database *database, evr_recording *recording, const char *sql)
{
    const char *statement = reads_schema(sql) ? NULL : sql;
    for (const char *at = evr_schema; (at = strstr(at, "\n" CREATE_VIEW));)
        if (!define_view(database, ++at))
            return false;
    for (evr_type_id id = 1; id <= evr_recording_run(recording)->types; id++) {
        const evr_type_info *type = evr_recording_type(recording, id);
        if (!type || !define_type_view(database, type, statement))
            return false;
    }
    return true;
}

/* Some pragmas change the whole process, and SQLite applies them while it prepares them. */
static int authorize(void *context, int action, const char *name, const char *argument,
                     const char *schema, const char *view)
{
    (void)argument, (void)schema, (void)view;
    evr_query *query = context;
    if (action == SQLITE_READ)
        query->tables_read |= evr_audited_table_bit(name);
    if (action == SQLITE_PRAGMA)
        return sqlite3_stricmp(name, "table_info") ? SQLITE_DENY : SQLITE_OK;
    return action == SQLITE_ATTACH || action == SQLITE_DETACH ? SQLITE_DENY : SQLITE_OK;
}

static bool goes_on(void *context, uint64_t done, uint64_t total)
{
    (void)done, (void)total;
    evr_query *query = context;
    query->cancelled |= !evr_monitor_tick(query->monitor, query->rows, 0);
    return !query->cancelled;
}

static int tick(void *context)
{
    return !goes_on(context, 0, 0);
}

static bool fail_to_read(evr_query *query, const evr_recording *recording)
{
    if (query->cancelled)
        return EVR_FAIL(&query->error, EVR_ERROR_STATE, "cancelled");
    const evr_error *damage = evr_recording_error(recording);
    query->error = damage ? *damage : query->database.error;
    return false;
}

/* A sort that outgrows the cache spills to a file with no name, so that memory stays flat. The
 * transaction saves locking the file for each of the audit's many statements. */
static bool connect(evr_query *query, evr_recording *recording, const char *sql)
{
    evr_database *database = &query->database;
    if (!evr_database_open(database, evr_recording_database_path(recording),
                           evr_recording_path(recording), EVR_ACCESS_READ) ||
        !evr_database_verify(database) ||
        !evr_database_script(database, "PRAGMA temp_store = FILE; BEGIN") ||
        !evr_audit_basics(recording, database) || !name_sites(database) ||
        (database->is_compressed && !evr_record_tables_create(database, "temp")) ||
        !define_views(database, recording, sql) ||
        !evr_database_script(database, "COMMIT; PRAGMA query_only = ON"))
        return fail_to_read(query, recording);
    sqlite3_limit(database->handle, SQLITE_LIMIT_ATTACHED, 0);
    sqlite3_set_authorizer(database->handle, authorize, query);
    sqlite3_progress_handler(database->handle, STEPS_PER_TICK, tick, query);
    return true;
}

static bool refuse_write(evr_query *query)
{
    return EVR_FAIL(&query->error, EVR_ERROR_ARGUMENT,
                    "a recording is read-only, so the query must be a SELECT");
}

static bool suggest_view(evr_query *query, const char *missing)
{
    char *wanted = sqlite3_mprintf("%s", missing);
    evr_buffer names = {0};
    sqlite3_stmt *row =
        evr_database_query(&query->database,
                           "SELECT name FROM temp.sqlite_master UNION ALL SELECT view FROM _type "
                           "WHERE view != '' AND view NOT IN (SELECT name FROM temp.sqlite_master)",
                           NULL, 0);
    for (bool more = row; more; more = evr_database_next(&query->database, row)) {
        const char *name = (const char *)sqlite3_column_text(row, 0);
        evr_buffer_add(&names, name, name ? strlen(name) + 1 : 0);
    }
    evr_suggestion suggestion = {.nearest.wanted = wanted};
    for (size_t at = 0; wanted && at < names.size; at += strlen((char *)names.data + at) + 1)
        evr_suggestion_offer(&suggestion, (char *)names.data + at);
    if (wanted)
        evr_suggestion_fail(&suggestion, "view", &query->error);
    else
        EVR_FAIL_MEMORY(&query->error);
    evr_buffer_free(&names);
    sqlite3_free(wanted);
    return false;
}

static bool fail(evr_query *query, int result_code)
{
    static const char no_table[] = "no such table: ";
    const int code = result_code & 0xff;
    const char *said = sqlite3_errmsg(query->database.handle);
    if (code == SQLITE_INTERRUPT)
        return EVR_FAIL(&query->error, EVR_ERROR_STATE, "cancelled");
    if (code == SQLITE_NOMEM)
        return EVR_FAIL_MEMORY(&query->error);
    if (code == SQLITE_AUTH || code == SQLITE_READONLY || strstr(said, "because it is a view"))
        return refuse_write(query);
    /* SQLite goes on into a view that it has refused, and may then blame one of its parts. */
    if (strstr(said, "access to view") == said || strstr(said, "no such table: main.") == said)
        return EVR_FAIL(&query->error, EVR_ERROR_ARGUMENT,
                        "the query uses a view as the file stores it; evr runs only its own views, "
                        "never SQL from a file");
    if (strstr(said, no_table) == said)
        return suggest_view(query, said + strlen(no_table));
    evr_buffer message = {0};
    if (code == SQLITE_CORRUPT)
        evr_buffer_add_text(&message, "the recording is damaged: ");
    evr_escape_text(&message, said);
    evr_error_set(&query->error, code == SQLITE_CORRUPT ? EVR_ERROR_FORMAT : EVR_ERROR_ARGUMENT,
                  "%s", evr_buffer_text(&message));
    evr_buffer_free(&message);
    return false;
}

static bool has_statement(sqlite3 *handle, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    const bool found = sqlite3_prepare_v2(handle, sql, -1, &statement, NULL) || statement;
    sqlite3_finalize(statement);
    return found;
}

static bool prepare(evr_query *query, const char *sql)
{
    sqlite3 *handle = query->database.handle;
    const char *rest;
    const int result = sqlite3_prepare_v2(handle, sql, -1, &query->statement, &rest);
    if (result != SQLITE_OK)
        return fail(query, result);
    if (!query->statement)
        return EVR_FAIL(&query->error, EVR_ERROR_ARGUMENT, "the query is empty");
    if (!sqlite3_stmt_readonly(query->statement) || !sqlite3_column_count(query->statement))
        return refuse_write(query);
    return !has_statement(handle, rest) ||
           EVR_FAIL(&query->error, EVR_ERROR_ARGUMENT, "give one statement at a time");
}

static bool decompress(evr_query *query, evr_recording *recording, unsigned tables)
{
    evr_database *database = &query->database;
    if (evr_database_script(database, "PRAGMA query_only = OFF; BEGIN") &&
        evr_plain_tables_fill(recording, database, tables, goes_on, query) &&
        evr_database_script(database, "COMMIT; PRAGMA query_only = ON"))
        return true;
    if (database->error.status == EVR_ERROR_TOO_LARGE)
        evr_error_set(&database->error, EVR_ERROR_IO,
                      "%s: there is no room to unpack it; set TMPDIR to a folder that has more",
                      database->shown_path);
    return false;
}

/* The authorizer is not told of a table that only USING or NATURAL takes columns from. */
static unsigned tables_named_in(const char *sql)
{
    static const char letters[] = "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    unsigned tables = 0;
    for (size_t size; *sql; sql += size ? size : 1) {
        char word[16];
        size = strspn(sql, letters);
        if (*sql == '_' && size < sizeof word) {
            snprintf(word, sizeof word, "%.*s", (int)size, sql);
            tables |= evr_audited_table_bit(word);
        }
    }
    return tables;
}

/* This uses pragmas that the user's statement may not. */
static bool ready_tables(evr_query *query, evr_recording *recording, const char *sql)
{
    evr_database *database = &query->database;
    const unsigned tables = query->tables_read | tables_named_in(sql);
    const unsigned compressed = database->is_compressed ? tables & EVR_ALL_RECORD_TABLES : 0;
    sqlite3_set_authorizer(database->handle, NULL, NULL);
    const bool passed =
        evr_audit_tables(recording, database, tables & ~compressed, goes_on, query) &&
        (!compressed || decompress(query, recording, compressed));
    sqlite3_set_authorizer(query->database.handle, authorize, query);
    return passed || fail_to_read(query, recording);
}

evr_query *evr_query_open(evr_recording *recording, const char *sql, evr_monitor monitor,
                          evr_error *error)
{
    evr_query *query = calloc(1, sizeof *query);
    if (!query) {
        EVR_FAIL_MEMORY(error);
        return NULL;
    }
    query->monitor = monitor;
    const evr_run *run = evr_recording_run(recording);
    /* A live lean recording would move on while its rows were unpacked, and the query would then
     * mix two commits. */
    evr_recording *source =
        run->live && run->setup.lean ? evr_recording_freeze(recording, &query->error) : recording;
    const bool is_connected = source && connect(query, source, sql);
    if (source && source != recording)
        evr_recording_unlink_copy(source);
    const bool is_ready = is_connected && prepare(query, sql) && ready_tables(query, source, sql);
    if (source != recording) {
        query->database.shown_path = evr_recording_path(recording);
        evr_recording_close(source);
    }
    if (is_ready)
        return query;
    evr_error_set(error, query->error.status, "%s", query->error.message);
    evr_query_close(query);
    return NULL;
}

void evr_query_close(evr_query *query)
{
    if (!query)
        return;
    sqlite3_finalize(query->statement);
    evr_database_close(&query->database);
    free(query);
}

size_t evr_query_columns(const evr_query *query)
{
    return (size_t)sqlite3_column_count(query->statement);
}

const char *evr_query_column_name(const evr_query *query, size_t column)
{
    const char *name = sqlite3_column_name(query->statement, (int)column);
    return name ? name : "";
}

bool evr_query_next(evr_query *query)
{
    if (query->has_ended)
        return false;
    const int result = sqlite3_step(query->statement);
    if (result == SQLITE_ROW) {
        query->rows++;
        return true;
    }
    query->has_ended = true;
    if (result != SQLITE_DONE)
        fail(query, result);
    sqlite3_reset(query->statement);
    return false;
}

evr_result_cell evr_query_cell(const evr_query *query, size_t column)
{
    sqlite3_stmt *row = query->statement;
    const int index = (int)column;
    const int type = sqlite3_column_type(row, index);
    if (type == SQLITE_INTEGER)
        return (evr_result_cell){.kind = EVR_CELL_INTEGER,
                                 .integer = sqlite3_column_int64(row, index)};
    if (type == SQLITE_FLOAT)
        return (evr_result_cell){.kind = EVR_CELL_REAL, .real = sqlite3_column_double(row, index)};
    if (type == SQLITE_NULL)
        return (evr_result_cell){.kind = EVR_CELL_NULL};
    return (evr_result_cell){.kind = type == SQLITE_TEXT ? EVR_CELL_TEXT : EVR_CELL_BLOB,
                             .bytes = evr_statement_bytes(row, index)};
}

const evr_error *evr_query_error(const evr_query *query)
{
    return query->error.status ? &query->error : NULL;
}

void evr_say_cell(evr_buffer *out, evr_result_cell cell)
{
    switch (cell.kind) {
    case EVR_CELL_NULL:
        evr_buffer_add_text(out, "NULL");
        return;
    case EVR_CELL_INTEGER:
        evr_print_number(out, EVR_KIND_I64, (uint64_t)cell.integer);
        return;
    case EVR_CELL_REAL:
        evr_print_number(out, EVR_KIND_F64, evr_bits_load(EVR_KIND_F64, &cell.real));
        return;
    case EVR_CELL_TEXT:
        evr_escape(out, cell.bytes);
        return;
    case EVR_CELL_BLOB:
        evr_buffer_add_text(out, "x'");
        evr_escape_hex(out, cell.bytes);
        evr_buffer_add_text(out, "'");
        return;
    }
}
