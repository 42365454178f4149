#include "tests/support/fixture.h"
#include "tests/support/testing.h"
#include "tools/analysis/query.h"

#include <sqlite3.h>
#include <stdio.h>
#include <unistd.h>

#define ENDLESS                                                                                    \
    "WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n) SELECT max(id) AS id FROM " \
    "n"

/* Two events, after someone has run `tampering` on the file. */
static evr_recording *open_after(const char *tampering)
{
    const char *path = fresh_path(".evr");
    fixture *f = fixture_create(path);
    fixture_handled(f, "Hit", -3, "on_hit", 500);
    fixture_handled(f, "Hit", 10, "on_hit", 700);
    fixture_finish(f);
    sqlite3 *database;
    assert_int_equal(sqlite3_open(path, &database), SQLITE_OK);
    assert_int_equal(sqlite3_exec(database, tampering, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(database);
    evr_recording *recording = evr_recording_open(path, NULL);
    assert_non_null(recording);
    return recording;
}

static bool give_up_at_last(void *ticks, uint64_t done, uint64_t total)
{
    (void)done, (void)total;
    return ++*(int *)ticks < 50;
}

/* Every cell with a space after it, or the error. */
static const char *answer(evr_recording *recording, const char *sql)
{
    static evr_error result;
    int ticks = 0;
    evr_query *query =
        evr_query_open(recording, sql, (evr_monitor){give_up_at_last, &ticks}, &result);
    if (!query)
        return result.message;
    evr_buffer cells = {0};
    while (evr_query_next(query)) {
        for (size_t i = 0; i < evr_query_columns(query); i++) {
            evr_say_cell(&cells, evr_query_cell(query, i));
            evr_buffer_add_text(&cells, " ");
        }
    }
    const evr_error *error = evr_query_error(query);
    evr_error_set(&result, EVR_OK, "%s", error ? error->message : evr_buffer_text(&cells));
    evr_buffer_free(&cells);
    evr_query_close(query);
    return result.message;
}

static void the_public_views_answer(void **state)
{
    (void)state;
    evr_recording *recording = open_after("");
    assert_string_equal(answer(recording, "SELECT id, value FROM event_Hit; -- done"),
                        "1 -3 2 10 ");
    assert_string_equal(answer(recording, "SELECT sum(duration_ns) FROM calls"), "1200 ");
    assert_string_equal(answer(recording, "SELECT NULL, 0.5, 'a' || char(27), x'00ff', x''"),
                        "NULL 0.5 a\\x1b x'00ff' x'' ");
    assert_string_equal(answer(recording, "SELECT sum(value) FROM json_each('[1,2]')"), "3 ");
    assert_contains(answer(recording, "PRAGMA table_info(calls)"), "self_ns");
    assert_contains(answer(recording, "SELECT * FROM event_Hti"), "did you mean \"event_Hit\"");
    assert_contains(answer(recording, "SELECT \"typo\" FROM events"), "no such column: typo");
    assert_contains(answer(recording, " -- nothing"), "empty");
    evr_recording_close(recording);
}

static void nothing_is_written_attached_or_loaded(void **state)
{
    (void)state;
    evr_recording *recording = open_after("");
    const char *const writes[] = {"DELETE FROM _event",
                                  "DELETE FROM events",
                                  "DELETE FROM _event RETURNING id",
                                  "CREATE TEMP TABLE t (x)",
                                  "DROP VIEW events",
                                  "PRAGMA query_only = OFF",
                                  "PRAGMA journal_mode = WAL",
                                  "BEGIN"};
    for (size_t i = 0; i < EVR_COUNT_OF(writes); i++)
        assert_contains(answer(recording, writes[i]), "read-only");
    const char *copy = fresh_path(".db");
    char sql[512];
    snprintf(sql, sizeof sql, "VACUUM INTO '%s'", copy);
    assert_contains(answer(recording, sql), "read-only");
    snprintf(sql, sizeof sql, "ATTACH '%s' AS other", copy);
    assert_contains(answer(recording, sql), "read-only");
    assert_int_equal(access(copy, F_OK), -1);
    snprintf(sql, sizeof sql, "SELECT load_extension('%s')", copy);
    assert_contains(answer(recording, sql), "not authorized");
    assert_contains(answer(recording, "SELECT 1; DELETE FROM _event"), "one statement");
    assert_string_equal(answer(recording, "SELECT count(*) FROM events"), "2 ");
    evr_recording_close(recording);
}

static void views_that_were_altered_in_the_file_never_run(void **state)
{
    (void)state;
    evr_recording *recording =
        open_after("DROP VIEW events; CREATE VIEW events AS " ENDLESS ";"
                   "DROP VIEW event_Hit; CREATE VIEW event_Hit AS " ENDLESS ";"
                   "CREATE VIEW extra AS " ENDLESS);
    assert_string_equal(answer(recording, "SELECT id FROM events"), "1 2 ");
    assert_string_equal(answer(recording, "SELECT value FROM event_Hit"), "-3 10 ");
    assert_contains(answer(recording, "SELECT id FROM main.events"), "never SQL from a file");
    assert_contains(answer(recording, "SELECT id FROM extra"), "never SQL from a file");
    evr_recording_close(recording);
}

static void a_query_tests_the_tables_that_it_reads_and_no_others(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"UPDATE _event SET time = time + 1", "SELECT count(*) FROM checks",
         "SELECT * FROM events"},
        {"UPDATE _step SET phase = 1", "SELECT count(*) FROM swaps", "SELECT * FROM calls"},
        {"UPDATE _name SET text = 'x'", "SELECT count(*) FROM _swap", "SELECT * FROM swaps"},
        {"UPDATE _frame SET events = 9", "SELECT count(*) FROM swaps",
         "SELECT count(*) FROM _swap JOIN _frame USING (frame)"}};
    for (size_t i = 0; i < EVR_COUNT_OF(cases); i++) {
        evr_recording *recording = open_after(cases[i][0]);
        assert_string_equal(answer(recording, cases[i][1]), "0 ");
        assert_contains(answer(recording, cases[i][2]), "damaged");
        evr_recording_close(recording);
    }
}

static void an_endless_query_can_be_cancelled(void **state)
{
    (void)state;
    evr_recording *recording = open_after("");
    assert_string_equal(answer(recording, ENDLESS), "cancelled");
    evr_recording_close(recording);
}

static int stored_number(const char *path, const char *sql)
{
    sqlite3 *database;
    sqlite3_stmt *row;
    assert_int_equal(sqlite3_open(path, &database), SQLITE_OK);
    assert_int_equal(sqlite3_prepare_v2(database, sql, -1, &row, NULL), SQLITE_OK);
    assert_int_equal(sqlite3_step(row), SQLITE_ROW);
    const int number = sqlite3_column_int(row, 0);
    sqlite3_finalize(row);
    sqlite3_close(database);
    return number;
}

static void of_very_many_types_only_the_used_ones_have_stored_views(void **state)
{
    (void)state;
    const char *path = fresh_path(".evr");
    fixture *f = fixture_create(path);
    for (int i = 1; i <= 300; i++) {
        char name[16];
        snprintf(name, sizeof name, "T%d", i);
        fixture_type(f, name);
    }
    fixture_handled(f, "t200", 5, "on_late", 500);
    fixture_handled(f, "T250", 7, "on_late", 500);
    fixture_handled(f, "It's\"", 9, "on_late", 500);
    fixture_finish(f);
    assert_int_equal(
        stored_number(path, "SELECT count(*) FROM sqlite_master WHERE name GLOB 'event_*'"), 103);
    assert_int_equal(stored_number(path, "SELECT count(*) FROM event_T100"), 0);
    assert_int_equal(stored_number(path, "SELECT value FROM event_t200_2"), 5);
    assert_int_equal(stored_number(path, "SELECT value FROM event_T250"), 7);

    evr_recording *recording = evr_recording_open(path, NULL);
    assert_string_equal(answer(recording, "SELECT count(*) FROM event_T200"), "0 ");
    assert_string_equal(answer(recording, "SELECT value FROM EVENT_t250"), "7 ");
    assert_string_equal(answer(recording, "SELECT value FROM \"event_It's\"\"\""), "9 ");
    assert_string_equal(
        answer(recording, "SELECT count(*) FROM sqlite_temp_master WHERE name GLOB 'event_*'"),
        "302 ");
    assert_contains(answer(recording, "SELECT * FROM evnt_T299"), "event_T299");
    evr_recording_close(recording);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_public_views_answer),
        cmocka_unit_test(nothing_is_written_attached_or_loaded),
        cmocka_unit_test(views_that_were_altered_in_the_file_never_run),
        cmocka_unit_test(a_query_tests_the_tables_that_it_reads_and_no_others),
        cmocka_unit_test(an_endless_query_can_be_cancelled),
        cmocka_unit_test(of_very_many_types_only_the_used_ones_have_stored_views),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
