#include "tests/support/fixture.h"
#include "tests/support/testing.h"
#include "tools/analysis/lint/lint.h"

#include <inttypes.h>

static const int64_t ms = 1000000;

static fixture *checked_program(void)
{
    fixture *f = fixture_create(fresh_path(".evr"));
    fixture_check(f, "state", 1);
    return f;
}

static evr_lint_findings lint(fixture *f, evr_lint_options options)
{
    evr_recording *recording = fixture_open(f);
    evr_lint_findings findings;
    evr_error error;
    if (!evr_lint(recording, &options, &findings, &error))
        fail_msg("%s", error.message);
    evr_recording_close(recording);
    return findings;
}

/* `expected` has a line for each finding: "RULE #EVENT xCOUNT: MESSAGE". */
static void expect_with(fixture *f, evr_lint_options options, const char *expected)
{
    evr_lint_findings findings = lint(f, options);
    evr_buffer lines = {0};
    for (size_t i = 0; i < findings.list.count; i++) {
        const evr_lint_finding *finding = &findings.list.items[i];
        evr_buffer_printf(&lines, "%s%s #%" PRIu64 " x%" PRIu64 ": %s", i ? "\n" : "",
                          evr_lint_rule_name(finding->rule), finding->event, finding->count,
                          finding->message);
    }
    assert_string_equal(evr_buffer_text(&lines), expected);
    evr_buffer_free(&lines);
    evr_lint_findings_free(&findings);
}

static void expect(fixture *f, const char *expected)
{
    expect_with(f, (evr_lint_options){0}, expected);
}

static fixture *rally(int hops, uint64_t (*send)(fixture *, const char *, int32_t))
{
    fixture *f = checked_program();
    uint64_t ball = send(f, "Ping", 0);
    for (int hop = 0; hop < hops; hop++) {
        fixture_swap(f);
        fixture_deliver(f, ball);
        fixture_call(f, hop % 2 ? "on_pong" : "on_ping", 10);
        ball = send(f, hop % 2 ? "Ping" : "Pong", 0);
        fixture_done(f);
        fixture_swap_end(f, 0);
        fixture_frame(f);
    }
    return f;
}

static void a_long_chain_that_repeats_is_a_loop_unless_timers_pace_it(void **state)
{
    (void)state;
    expect(rally(100, fixture_enqueue), "");
    expect(
        rally(300, fixture_enqueue),
        "loop #102 x1: Pong -> on_pong -> Ping -> on_ping -> Pong went on for more than 100 hops");
    expect_with(rally(300, fixture_enqueue), (evr_lint_options){.loop_hops = 300}, "");
    expect(rally(300, fixture_timer), "");
}

static void reaching_the_depth_limit_is_one_loop_and_no_failed_call(void **state)
{
    (void)state;
    fixture *f = checked_program();
    for (int round = 0; round < 2; round++) {
        for (int depth = 0; depth < 4; depth++) {
            fixture_publish(f, "Changed", 0);
            fixture_call(f, "on_change", 10);
        }
        fixture_failure(f, EVR_ERROR_DEPTH, "Changed");
        for (int depth = 0; depth < 4; depth++)
            fixture_done(f);
    }
    expect(f, "loop #4 x2: Changed -> on_change -> Changed nested to the bus's depth limit");
}

static fixture *sparks(int per_frame, bool has_frames)
{
    fixture *f = checked_program();
    for (int frame = 0; frame < 2; frame++) {
        fixture_publish(f, "Blast", 0);
        fixture_call(f, "on_blast", 1);
        for (int i = 1; i < per_frame; i++)
            fixture_handled(f, "Spark", i, "on_spark", 1);
        fixture_done(f);
        if (has_frames)
            fixture_frame(f);
    }
    return f;
}

static void too_many_events_at_once_are_a_storm(void **state)
{
    (void)state;
    expect(sparks(2000, true), "");
    expect(sparks(2001, true), "storm #2 x2: 2,001 events in one frame, 2,000 of them Spark");
    const evr_lint_options strict = {.storm_events = 10};
    expect_with(sparks(10, false), strict, "");
    expect_with(sparks(11, false), strict, "storm #2 x2: 11 events in one burst, 10 of them Spark");
}

static void publish_unheard(fixture *f, const char *type)
{
    fixture_publish(f, type, 0);
    fixture_done(f);
}

static void unheard_events_are_reported_by_type(void **state)
{
    (void)state;
    fixture *f = checked_program();
    publish_unheard(f, "Early");
    fixture_handled(f, "Early", 0, "on_early", 1);
    publish_unheard(f, "Lost");
    publish_unheard(f, "Lost");
    f->source = fixture_name(f, EVR_ROLE_SOURCE, "label");
    publish_unheard(f, "Click");
    fixture_handled(f, "Click", 0, "on_click", 1);
    expect(f, "unheard #1 x1: nobody heard this Early, though others were heard\n"
              "unheard #3 x2: nobody ever heard Lost");
}

static void a_listener_that_nothing_reaches_is_reported(void **state)
{
    (void)state;
    fixture *f = checked_program();
    fixture_subscribe(f, "menu", "Key");
    fixture_subscribe(f, "player", "Key");
    fixture_subscribe(f, "menu", "Quit");
    fixture_subscribe(f, "menu", NULL);
    fixture_handled(f, "Tick", 0, "player", 1);
    f->outcome = EVR_CALL_CONSUMED;
    fixture_handled(f, "Key", 0, "menu", 1);
    expect(f, "never-called #1 x1: menu listens to Quit, which was never published\n"
              "never-called #2 x1: player listens to Key, but none reached it");
}

static fixture *queue_of_depths(const int *depths, size_t count)
{
    fixture *f = checked_program();
    for (size_t swap = 0; swap < count; swap++) {
        const uint64_t first = f->events + 1;
        for (int i = 0; i < depths[swap]; i++)
            fixture_enqueue(f, "Job", i);
        fixture_swap(f);
        for (uint64_t id = first; id <= f->events; id++) {
            fixture_deliver(f, id);
            fixture_call(f, "work", 1);
            fixture_done(f);
        }
        fixture_swap_end(f, 0);
        fixture_frame(f);
    }
    return f;
}

static void a_queue_that_keeps_growing_is_reported_but_bursts_and_noise_are_not(void **state)
{
    (void)state;
    static const int growing[] = {1, 2, 4, 8, 16, 32, 64, 128, 256, 512};
    static const int bursts[] = {1,   200, 1,   250, 1,   300, 1,   350, 1,
                                 400, 1,   450, 1,   500, 1,   550, 1,   600};
    static const int noise[] = {0, 200, 201, 202, 203, 204, 205, 206, 207, 208, 209, 210, 211};
    expect(queue_of_depths(growing, EVR_COUNT_OF(growing)),
           "growing-queue #511 x1: the queue of main grew from 1 to 256 events over 9 swaps");
    expect_with(queue_of_depths(growing, EVR_COUNT_OF(growing)),
                (evr_lint_options){.queue_depth = 512}, "");
    expect(queue_of_depths(bursts, EVR_COUNT_OF(bursts)), "");
    expect(queue_of_depths(noise, EVR_COUNT_OF(noise)), "");
}

static void a_bus_that_is_never_dispatched_is_a_growing_queue(void **state)
{
    (void)state;
    fixture *f = checked_program();
    for (int frame = 0; frame < 101; frame++) {
        fixture_enqueue(f, "Job", frame);
        fixture_frame(f);
    }
    expect(f, "growing-queue #1 x1: 101 events piled up on main, and no dispatch delivered them");
}

static fixture *sleepy_frames(int64_t work_ns)
{
    fixture *f = checked_program();
    for (int frame = 0; frame < 3; frame++) {
        fixture_handled(f, "Tick", 0, "step", ms);
        fixture_handled(f, "Draw", 0, "draw", frame ? work_ns : ms);
        fixture_wait(f, 100 * ms);
        fixture_frame(f);
    }
    return f;
}

static void sleeping_counts_only_against_a_budget_for_the_whole_frame(void **state)
{
    (void)state;
    expect(sleepy_frames(49 * ms), "");
    expect(sleepy_frames(59 * ms),
           "slow-frame #4 x2: handlers took 60.0 ms of a budget of 50.0 ms, 59.0 ms in draw");
    expect_with(sleepy_frames(9 * ms), (evr_lint_options){.frame_budget_ns = 105 * ms},
                "slow-frame #4 x2: the frame took 110 ms of a budget of 105 ms, 9.00 ms in draw");
    expect_with(sleepy_frames(59 * ms), (evr_lint_options){.frame_budget_ns = 200 * ms}, "");
}

static void a_failed_call_names_the_event_being_handled(void **state)
{
    (void)state;
    fixture *f = checked_program();
    fixture_publish(f, "Key", 0);
    fixture_call(f, "on_key", 1);
    fixture_handled(f, "Jump", 0, "on_jump", 1);
    fixture_failure(f, EVR_ERROR_UNREGISTERED, "Fi\x1bre is not registered");
    fixture_failure(f, EVR_ERROR_UNREGISTERED, "Fi\x1bre is not registered");
    fixture_done(f);
    fixture_failure(f, EVR_ERROR_QUEUE_FULL, "");
    expect(f, "failed-call #1 x2: Fi\\x1bre is not registered\n"
              "failed-call #2 x1: the queue is at its limit");
}

static void a_recording_with_no_checks_is_reported_unless_that_rule_is_skipped(void **state)
{
    (void)state;
    fixture *f = fixture_create(fresh_path(".evr"));
    fixture_handled(f, "Key", 0, "on_key", 1);
    expect(f, "no-checks #1 x1: the recording has no checks, so replay cannot see state drift");
    expect_with(fixture_create(fresh_path(".evr")),
                (evr_lint_options){.skipped = 1u << EVR_LINT_NO_CHECKS}, "");
}

static void a_lean_recording_says_what_it_cannot_show(void **state)
{
    (void)state;
    fixture *f = fixture_create_from(fresh_path(".evr"), (evr_setup){.lean = true});
    fixture_check(f, "state", 1);
    fixture_subscribe(f, "on_key", "Key");
    evr_builder_digests(f->builder, (evr_digests){1, 2}, 5000);
    fixture_frame(f);
    evr_lint_findings findings = lint(f, (evr_lint_options){0});
    assert_int_equal(findings.list.count, 1);
    assert_string_equal(findings.list.items[0].message, "5,000 events in one frame");
    assert_true(findings.unchecked & 1u << EVR_LINT_NEVER_CALLED);
    evr_lint_findings_free(&findings);
}

static void findings_are_in_order_of_event(void **state)
{
    (void)state;
    fixture *f = checked_program();
    publish_unheard(f, "A");
    fixture_handled(f, "B", 0, "on_b", 1);
    publish_unheard(f, "C");
    evr_lint_findings findings = lint(f, (evr_lint_options){0});
    assert_int_equal(findings.list.count, 2);
    assert_int_equal(findings.list.items[0].event, 1);
    assert_int_equal(findings.list.items[1].event, 3);
    evr_lint_findings_free(&findings);
}

static void work_that_no_stream_holds_is_reported_but_posts_are_not(void **state)
{
    (void)state;
    fixture *f = checked_program();
    f->thread = 1;
    const uint64_t post = fixture_post(f, "Done", 0);
    fixture_job(f, "route", 1, 0);
    fixture_check(f, "cost", 1);
    fixture_handled(f, "Step", 0, "on_step", 0);
    fixture_job_end(f, "route", 1);
    for (int i = 0; i < 2; i++)
        fixture_check(f, "cost", 2);
    fixture_handled(f, "Step", 0, "on_step", 0);
    f->thread = 0;
    fixture_receive(f, post, true);
    expect(f, "unnamed-thread #2 x2: a replay does not compare check cost, since its thread had no "
              "name and was in no job\n"
              "unnamed-thread #3 x1: a replay does not compare Step, since its thread had no name "
              "and was in no job");
}

static void two_threads_may_have_one_name_only_in_turn(void **state)
{
    (void)state;
    for (int overlaps = 0; overlaps <= 1; overlaps++) {
        fixture *f = fixture_create(fresh_path(".evr"));
        f->thread = 1;
        fixture_thread(f, "loader", EVR_EDGE_BEGIN);
        fixture_check(f, "loaded", 1);
        if (!overlaps)
            fixture_thread(f, "loader", EVR_EDGE_END);
        f->thread = 2;
        fixture_thread(f, "loader", EVR_EDGE_BEGIN);
        expect(f, overlaps ? "shared-name #0 x1: several threads were called loader at once, so a "
                             "replay compares none of them"
                           : "");
    }
}

static void a_threads_queue_does_not_grow_across_its_idle_swaps(void **state)
{
    (void)state;
    for (uint64_t idle_swaps = 0; idle_swaps <= 1; idle_swaps++) {
        fixture *f = checked_program();
        f->thread = 1;
        fixture_thread(f, "ai", EVR_EDGE_BEGIN);
        for (uint64_t depth = 1; depth <= 512; depth *= 2) {
            fixture_turn(f, idle_swaps);
            fixture_swap(f);
            fixture_swap_end(f, depth);
        }
        expect(
            f,
            idle_swaps
                ? ""
                : "growing-queue #0 x1: the queue of main grew from 1 to 256 events over 9 swaps");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_chain_that_repeats_is_a_loop_unless_timers_pace_it),
        cmocka_unit_test(reaching_the_depth_limit_is_one_loop_and_no_failed_call),
        cmocka_unit_test(too_many_events_at_once_are_a_storm),
        cmocka_unit_test(unheard_events_are_reported_by_type),
        cmocka_unit_test(a_listener_that_nothing_reaches_is_reported),
        cmocka_unit_test(a_queue_that_keeps_growing_is_reported_but_bursts_and_noise_are_not),
        cmocka_unit_test(a_bus_that_is_never_dispatched_is_a_growing_queue),
        cmocka_unit_test(sleeping_counts_only_against_a_budget_for_the_whole_frame),
        cmocka_unit_test(a_failed_call_names_the_event_being_handled),
        cmocka_unit_test(a_recording_with_no_checks_is_reported_unless_that_rule_is_skipped),
        cmocka_unit_test(a_lean_recording_says_what_it_cannot_show),
        cmocka_unit_test(work_that_no_stream_holds_is_reported_but_posts_are_not),
        cmocka_unit_test(two_threads_may_have_one_name_only_in_turn),
        cmocka_unit_test(a_threads_queue_does_not_grow_across_its_idle_swaps),
        cmocka_unit_test(findings_are_in_order_of_event),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
