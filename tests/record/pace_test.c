/* When the writer commits, and what wakes it. Its clock moves only when the test says so. */
#include "tests/support/testing.h"

#include "platform/ticks.h"
#include "record/recorder_internal.h"
#include "store/recording.h"
#include "tests/support/clock.h"

#include <evr.h>
#include <signal.h>
#include <unistd.h>

enum {
    MILLISECOND_NS = 1000000,
    ROUNDS_OF_A_LONG_RUN = 1000
};

static evr_writer *const writer = &evr_the_recorder.writer;

static int start(void **state)
{
    (void)state;
    unlink(scratch_path("pace.evr"));
    hold_clock_of_other_threads();
    assert_int_equal(evr_record_start(scratch_path("pace.evr"), NULL, NULL), EVR_OK);
    writer->link->rounds += ROUNDS_OF_A_LONG_RUN;
    return 0;
}

static int stop(void **state)
{
    (void)state;
    release_clock();
    return evr_record_stop(NULL) != EVR_OK;
}

static void play_frame(void)
{
    EVR_CHECK("score", 1);
    evr_frame();
}

/* The round that is under way may have looked already, so this waits for the end of the next. */
static void await_round(void)
{
    for (const uint64_t first = writer->link->rounds; writer->link->rounds < first + 2;) {
        evr_bell_ring(&writer->link->to_writer);
        evr_sleep_ns(MILLISECOND_NS);
    }
}

static bool has_committed_all_after(uint64_t step_ms)
{
    await_round();
    advance_held_clock(step_ms * MILLISECOND_NS);
    await_round();
    return writer->link->tails[EVR_LANE_MAIN] == evr_the_recorder.main.own.head;
}

static void little_is_committed_seldom(void **state)
{
    (void)state;
    play_frame();
    assert_false(has_committed_all_after(1999));
    assert_true(has_committed_all_after(1));
}

static void a_reader_gets_it_within_a_fifth_of_a_second_until_it_leaves(void **state)
{
    (void)state;
    evr_recording *recording = evr_recording_open(writer->path.text, NULL);
    assert_non_null(recording);
    play_frame();
    assert_true(has_committed_all_after(200));

    evr_recording_close(recording);
    play_frame();
    assert_false(has_committed_all_after(200));
}

static void a_burst_wakes_a_dozing_writer_long_before_the_ring_is_full(void **state)
{
    (void)state;
    const uint64_t lane_bytes = writer->ring.settings.lane_bytes[EVR_LANE_MAIN];
    /* Past the steps in which a lane gets its pages. */
    while (evr_the_recorder.main.own.head < lane_bytes / 2)
        play_frame();

    /* Stopped, it cannot wake by itself. */
    assert_int_equal(kill(writer->service.pid, SIGSTOP), 0);
    const uint32_t seen = writer->link->to_writer;
    const uint64_t end = evr_the_recorder.main.own.head + lane_bytes / 8;
    while (evr_the_recorder.main.own.head < end) {
        writer->link->is_asleep = true;
        play_frame();
    }
    const uint32_t rings = writer->link->to_writer - seen;
    assert_int_equal(kill(writer->service.pid, SIGCONT), 0);
    assert_in_range(rings, 1, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(little_is_committed_seldom, start, stop),
        cmocka_unit_test_setup_teardown(a_reader_gets_it_within_a_fifth_of_a_second_until_it_leaves,
                                        start, stop),
        cmocka_unit_test_setup_teardown(a_burst_wakes_a_dozing_writer_long_before_the_ring_is_full,
                                        start, stop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
