/* Each allocation fails in turn, and the answer is then either right or an error. */
#include "tests/support/allocations.h"
#include "tests/support/fixture.h"
#include "tests/support/testing.h"
#include "tools/analysis/cause/cause.h"
#include "tools/analysis/cause/why_not.h"
#include "tools/analysis/diff/diff.h"
#include "tools/analysis/filter/filter.h"
#include "tools/analysis/query.h"

static const char *write_run(int32_t damage)
{
    const char *path = fresh_path(".evr");
    fixture *f = fixture_create(path);
    fixture_unsubscribe(f, "gone", "Hit", fixture_subscribe(f, "gone", "Hit"));
    fixture_publish(f, "Key", 1);
    fixture_call(f, "on_key", 10);
    fixture_handled(f, "Hit", damage, "on_hit", 10);
    fixture_done(f);
    fixture_frame(f);
    fixture_finish(f);
    return path;
}

static bool ask_filter(evr_recording *const recordings[2], evr_error *error)
{
    evr_filter *filter =
        evr_filter_from_line(recordings[0], "Hit,Key value=2..4 handler=on_* kind=i*", error);
    evr_stored_event event;
    if (filter && evr_recording_event(recordings[0], 2, &event))
        assert_true(evr_filter_event(filter, &event));
    evr_filter_destroy(filter);
    return filter;
}

static bool ask_why(evr_recording *const recordings[2], evr_error *error)
{
    evr_chain chain = {0};
    evr_why_not why_not;
    const bool answered = evr_chain_find(recordings[0], 2, 10, &chain, error) &&
                          evr_why_not_find(recordings[0], 2, "gone", &why_not, error);
    if (answered) {
        assert_int_equal(chain.ids.count, 2);
        assert_int_equal(why_not.reason, EVR_WHY_NOT_REMOVED);
    }
    evr_chain_free(&chain);
    return answered;
}

static bool ask_sql(evr_recording *const recordings[2], evr_error *error)
{
    evr_query *query =
        evr_query_open(recordings[0], "SELECT value FROM event_Hit", (evr_monitor){0}, error);
    if (query) {
        assert_true(evr_query_next(query));
        assert_int_equal(evr_query_cell(query, 0).integer, 3);
    }
    evr_query_close(query);
    return query;
}

static bool ask_diff(evr_recording *const recordings[2], evr_error *error)
{
    evr_diff diff = {0};
    const bool answered =
        evr_diff_compute(recordings, &(evr_diff_options){.ratio = 1}, &diff, error);
    if (answered) {
        assert_int_equal(diff.behaviour, EVR_BEHAVIOUR_DIFFERENT);
        assert_int_equal(diff.first.fields[0].name.size, strlen("value"));
        assert_int_equal(diff.first.fields[0].values[1].size, 1);
    }
    evr_diff_free(&diff);
    return answered;
}

static void fail_each_allocation_of(bool (*ask)(evr_recording *const[2], evr_error *))
{
    const char *const paths[] = {write_run(3), write_run(4)};
    for (size_t skipped = 0, failed = 1; failed; skipped++) {
        evr_recording *recordings[] = {evr_recording_open(paths[0], NULL),
                                       evr_recording_open(paths[1], NULL)};
        evr_error error = {0};
        fail_allocation_after(skipped);
        const bool answered = ask(recordings, &error);
        failed = stop_failing_allocations();
        assert_true(failed || (answered && skipped));
        if (!answered)
            assert_contains(error.message, "out of memory");
        evr_recording_close(recordings[0]);
        evr_recording_close(recordings[1]);
    }
}

static void filters_survive_failed_allocations(void **state)
{
    (void)state;
    fail_each_allocation_of(ask_filter);
}

static void causes_survive_failed_allocations(void **state)
{
    (void)state;
    fail_each_allocation_of(ask_why);
}

static void queries_survive_failed_allocations(void **state)
{
    (void)state;
    fail_each_allocation_of(ask_sql);
}

static void diffs_survive_failed_allocations(void **state)
{
    (void)state;
    fail_each_allocation_of(ask_diff);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(filters_survive_failed_allocations),
        cmocka_unit_test(causes_survive_failed_allocations),
        cmocka_unit_test(queries_survive_failed_allocations),
        cmocka_unit_test(diffs_survive_failed_allocations),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
