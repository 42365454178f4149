/* Very many events that wait for a long time, and are delivered in no order. */
#include "tests/support/fixture.h"
#include "tests/support/testing.h"

#include "store/resume.h"

#include <sqlite3.h>

enum {
    TIMERS = 5000,
    STRIDE = 1237, /* shares no factor with TIMERS */
    /* More than the reader's cache holds. */
    UNCACHED_EVENTS = 200000
};

static int64_t run_sql(const char *path, const char *sql)
{
    sqlite3 *database;
    sqlite3_stmt *row;
    assert_int_equal(sqlite3_open(path, &database), SQLITE_OK);
    assert_int_equal(sqlite3_prepare_v2(database, sql, -1, &row, NULL), SQLITE_OK);
    const int result = sqlite3_step(row);
    assert_true(result == SQLITE_ROW || result == SQLITE_DONE);
    const int64_t number = sqlite3_column_int64(row, 0);
    sqlite3_finalize(row);
    sqlite3_close(database);
    return number;
}

static void commit(const fixture *f)
{
    assert_true(evr_builder_commit(f->builder, (evr_ring_position){0}));
}

static void take_over(fixture *f)
{
    evr_ring_position position;
    evr_builder_abandon(f->builder);
    f->builder = evr_builder_resume(f->path, &position, NULL);
    assert_non_null(f->builder);
    f->types.items[0] = evr_builder_find_type(f->builder, 1);
}

static fixture *set_timers(int32_t count)
{
    fixture *f = fixture_create(fresh_path(".evr"));
    for (int32_t id = 1; id <= count; id++)
        fixture_timer(f, "Tick", id);
    commit(f);
    return f;
}

static int64_t state_bytes(const fixture *f)
{
    return run_sql(f->path,
                   "SELECT length(resume) + (SELECT sum(length(data)) FROM _waiting) FROM _run");
}

static void a_commit_stores_only_the_timers_that_changed(void **state)
{
    (void)state;
    fixture *f = set_timers(TIMERS);
    const int64_t bytes = state_bytes(f);
    fixture_cancel(f, 77);
    commit(f);
    assert_in_range(state_bytes(f), bytes, bytes + 20);
    assert_in_range(run_sql(f->path, "SELECT length(resume) FROM _run"), 1, 100);

    for (uint64_t round = 0; round < 12; round++) {
        for (uint64_t id = 1; id <= TIMERS; id++) {
            if (round || id != 77)
                fixture_cancel(f, round * TIMERS + id);
            fixture_timer(f, "Tick", 0);
        }
        commit(f);
    }
    assert_in_range(state_bytes(f), bytes, 4 * bytes);
    const char *path = f->path;
    fixture_finish(f);
    assert_int_equal(run_sql(path, "SELECT count(*) FROM sqlite_master WHERE name = '_waiting'"),
                     0);
}

static void another_builder_goes_on_from_any_commit(void **state)
{
    (void)state;
    fixture *f = set_timers(TIMERS);
    fixture_swap(f);
    for (uint64_t turn = 0; turn < TIMERS; turn++) {
        fixture_deliver(f, turn * STRIDE % TIMERS + 1);
        fixture_call(f, "on_tick", 10);
        fixture_timer(f, "Tick", 0);
        if (turn % 300 == 0)
            commit(f);
        if (turn % 900 == 0)
            take_over(f);
        fixture_done(f);
    }
    commit(f);
    take_over(f);
    for (uint64_t id = TIMERS + 1; id <= TIMERS + TIMERS; id++)
        fixture_cancel(f, id);
    fixture_swap_end(f, 0);
    evr_recording *recording = fixture_open(f);
    for (uint64_t turn = 0; turn < TIMERS; turn++) {
        evr_stored_event event;
        assert_true(evr_recording_event(recording, turn * STRIDE % TIMERS + 1, &event));
        assert_int_equal(event.outcome, EVR_OUTCOME_DELIVERED);
        assert_int_equal(event.delivery, turn + 1);
        assert_int_equal(event.first_effect, TIMERS + turn + 1);
        assert_true(evr_recording_event(recording, TIMERS + turn + 1, &event));
        assert_int_equal(event.outcome, EVR_OUTCOME_CANCELLED);
    }
    evr_recording_close(recording);
}

static void an_altered_log_is_refused(void **state)
{
    (void)state;
    static const char *const alterations[] = {"DELETE FROM _waiting WHERE id = 2",
                                              "UPDATE _waiting SET data = x'0100' WHERE id = 2",
                                              "DROP TABLE _waiting"};
    for (size_t i = 0; i < EVR_COUNT_OF(alterations); i++) {
        fixture *f = set_timers(TIMERS);
        fixture_cancel(f, 77);
        commit(f);
        evr_builder_abandon(f->builder);
        run_sql(f->path, alterations[i]);
        evr_ring_position position;
        evr_error error;
        assert_null(evr_builder_resume(f->path, &position, &error));
        assert_contains(error.message, "its writer's state is not valid");
        /* The fixture needs a builder to finish. */
        f->builder = evr_builder_create(fresh_path(".evr"), &(evr_setup){0}, NULL);
        fixture_finish(f);
    }
}

static void read_in_no_order(evr_recording *recording)
{
    for (uint64_t turn = 0; turn < 2000; turn++) {
        const uint64_t id = turn * 7919 % UNCACHED_EVENTS + 1;
        evr_stored_event event;
        assert_true(evr_recording_event(recording, id, &event));
        assert_memory_equal(event.payload.data, &(int32_t){(int32_t)id}, sizeof(int32_t));
    }
}

static void a_row_that_is_read_alone_is_tested(void **state)
{
    (void)state;
    fixture *f = set_timers(UNCACHED_EVENTS);
    const char *path = f->path;
    evr_recording *recording = fixture_open(f);
    read_in_no_order(recording);
    run_sql(path, "UPDATE _event SET time = 1 WHERE id = 100");
    /* Pushes the old row out of both evr's cache and SQLite's. */
    evr_stored_event event;
    for (uint64_t id = 1000; id <= UNCACHED_EVENTS; id++)
        assert_true(evr_recording_event(recording, id, &event));
    assert_true(evr_recording_event(recording, 50, &event));
    assert_false(evr_recording_event(recording, 100, &event));
    assert_contains(evr_recording_error(recording)->message, "do not match their checksum");
    evr_recording_close(recording);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_commit_stores_only_the_timers_that_changed),
        cmocka_unit_test(another_builder_goes_on_from_any_commit),
        cmocka_unit_test(an_altered_log_is_refused),
        cmocka_unit_test(a_row_that_is_read_alone_is_tested),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
