/* Tracked state against an observer that writes down its checks and frames. */
#include "bus/thread.h"
#include "stream/hooks.h"
#include "tests/support/testing.h"

#include <evr.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

typedef struct Counter {
    int count;
} Counter;
EVR_DESCRIBE(Counter, count);

static evr_buffer told;
static atomic_int checks;

static void tell(evr_record *record)
{
    if (record->kind == EVR_RECORD_CHECK) {
        evr_buffer_printf(&told, "%s=%d ", record->names.name->text,
                          ((const Counter *)record->native)->count);
        checks++;
    } else if (record->kind == EVR_RECORD_FRAME) {
        evr_buffer_add_text(&told, "| ");
    }
}

static void begin_session(void)
{
    static const evr_hook_table hooks = {
        .observer = tell, .event = tell, .deliver = tell, .call = tell, .delivery_end = tell};
    evr_this_thread.logic_of = ++evr_session_number;
    evr_this_thread.calls_frame = false;
    evr_hooks = &hooks;
}

static void assert_session_told(const char *expected)
{
    evr_hooks = NULL;
    if (expected)
        assert_string_equal(evr_buffer_text(&told), expected);
    evr_buffer_free(&told);
}

static void run_on_thread(void *(*function)(void *), void *argument)
{
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, function, argument), 0);
    pthread_join(thread, NULL);
}

static void it_is_checked_in_order_as_each_frame_ends_until_it_is_untracked(void **state)
{
    (void)state;
    Counter a = {1}, b = {2}, c = {3};
    assert_int_equal(EVR_TRACK("a", Counter, &a), EVR_OK);
    evr_frame();
    begin_session();
    evr_bus *bus = evr_bus_create("main");
    EVR_TRACK("b", Counter, &b);
    evr_dispatch(bus);
    a.count++;
    evr_frame();
    evr_dispatch(bus);
    EVR_TRACK("a", Counter, &c);
    evr_frame();
    evr_untrack(&c);
    {
        EVR_TRACK_IN_BLOCK("inner", Counter, &a);
        evr_frame();
    }
    evr_frame();
    evr_untrack(&b);
    evr_frame();
    evr_bus_destroy(bus);
    assert_session_told("a=1 b=2 | a=2 b=2 | a=3 b=2 | b=2 inner=2 | b=2 | | ");
}

static void misuse_is_refused_and_tracks_nothing(void **state)
{
    (void)state;
    Counter a = {1};
    assert_int_equal(EVR_TRACK("a", Counter, (Counter *)NULL), EVR_ERROR_ARGUMENT);
    assert_int_equal(EVR_TRACK(NULL, Counter, &a), EVR_ERROR_ARGUMENT);
    assert_int_equal(EVR_VALUE("read", (int)EVR_TRACK("a", Counter, &a)), EVR_ERROR_IN_READ);
    {
        EVR_JOB("job", 1);
        assert_int_equal(EVR_TRACK("a", Counter, &a), EVR_ERROR_STATE);
    }
    begin_session();
    evr_frame();
    assert_session_told("| ");
}

static void *track_and_swap(void *counter)
{
    EVR_TRACK("aside", Counter, (Counter *)counter);
    evr_bus *bus = evr_bus_create("aside");
    evr_frame();
    evr_dispatch(bus);
    evr_bus_destroy(bus);
    return NULL;
}

static void *adopt_and_end_frame(void *unused)
{
    evr_logic_adopt();
    begin_session();
    evr_frame();
    return unused;
}

static void another_thread_checks_its_own_after_each_swap_until_it_ends(void **state)
{
    (void)state;
    Counter a = {1}, b = {2};
    EVR_TRACK_IN_BLOCK("a", Counter, &a);
    begin_session();
    run_on_thread(track_and_swap, &b);
    evr_frame();
    run_on_thread(adopt_and_end_frame, NULL);
    assert_session_told("| aside=2 a=1 | | ");
}

static void it_goes_with_the_role_of_the_logic(void **state)
{
    (void)state;
    Counter a = {1};
    EVR_TRACK_IN_BLOCK("a", Counter, &a);
    evr_logic_release();
    run_on_thread(adopt_and_end_frame, NULL);
    assert_session_told("a=1 | ");
}

static void *untrack_and_free(void *counter)
{
    while (!checks)
        sched_yield();
    evr_untrack(counter);
    ((Counter *)counter)->count = -1;
    free(counter);
    checks = -1;
    return NULL;
}

static void any_thread_may_untrack_it_and_then_free_it(void **state)
{
    (void)state;
    Counter *counter = calloc(1, sizeof *counter);
    EVR_TRACK("a", Counter, counter);
    checks = 0;
    begin_session();
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, untrack_and_free, counter), 0);
    while (checks >= 0) {
        evr_buffer_clear(&told);
        evr_frame();
        assert_null(strchr(evr_buffer_text(&told), '-'));
    }
    pthread_join(thread, NULL);
    evr_buffer_clear(&told);
    evr_frame();
    assert_session_told("| ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_is_checked_in_order_as_each_frame_ends_until_it_is_untracked),
        cmocka_unit_test(misuse_is_refused_and_tracks_nothing),
        cmocka_unit_test(another_thread_checks_its_own_after_each_swap_until_it_ends),
        cmocka_unit_test(it_goes_with_the_role_of_the_logic),
        cmocka_unit_test(any_thread_may_untrack_it_and_then_free_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
