#include "tests/support/fixture.h"
#include "tests/support/testing.h"
#include "tools/analysis/stats/percentiles.h"
#include "tools/analysis/stats/stats.h"

#include <stdlib.h>

typedef struct measured {
    evr_recording *recording;
    evr_stats stats;
} measured;

static evr_stats compute(evr_recording *recording, const char *terms, evr_stats_options options)
{
    evr_error error = {0};
    options.filter = evr_filter_from_line(recording, terms, &error);
    evr_stats stats = {0};
    if (!options.filter || !evr_stats_compute(recording, &options, &stats, &error)) {
        fail_msg("%s", error.message);
        abort();
    }
    evr_filter_destroy(options.filter);
    return stats;
}

static measured measure(fixture *f, const char *terms)
{
    evr_recording *recording = fixture_open(f);
    return (measured){recording,
                      compute(recording, terms, (evr_stats_options){.slowest_frames = 2})};
}

static void finish(measured *m)
{
    evr_stats_free(&m->stats);
    evr_recording_close(m->recording);
}

static const evr_stats_row *row(const evr_stats_table *table, const char *name)
{
    for (size_t i = 0; i < table->count; i++)
        if (strcmp(table->items[i].name, name) == 0)
            return &table->items[i];
    fail_msg("no row is named %s", name);
    abort();
}

static int ascending(const void *left, const void *right)
{
    const int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

static void percentiles_are_those_of_the_sorted_durations(void **state)
{
    (void)state;
    /* The last two crowd into one wide bucket, which takes several passes to look into. */
    static const struct {
        size_t count;
        int64_t base_ns;
        uint32_t spread_ns;
    } cases[] = {{1, 5000, 9},
                 {2, 0, 100000},
                 {100, 0, 300},
                 {101, 1000, 900000},
                 {5000, 1000000000, 4000000},
                 {5000, 1000000000, 3}};
    static int64_t durations[5000];
    uint64_t seed = 1;
    for (size_t c = 0; c < EVR_COUNT_OF(cases); c++) {
        const size_t count = cases[c].count;
        fixture *f = fixture_create(fresh_path(".evr"));
        for (size_t i = 0; i < count; i++) {
            durations[i] = cases[c].base_ns + random_below(&seed, cases[c].spread_ns);
            fixture_handled(f, "Tick", 0, "on_tick", durations[i]);
            fixture_frame(f);
        }
        qsort(durations, count, sizeof *durations, ascending);
        measured m = measure(f, "");
        evr_stats rescanned = compute(m.recording, "", (evr_stats_options){.budget_bytes = 100});
        assert_int_equal(rescanned.calls, count);
        const evr_timing *timings[] = {
            &row(&rescanned.handlers, "on_tick")->run, &row(&m.stats.handlers, "on_tick")->run,
            &row(&m.stats.types, "Tick")->run, &m.stats.frames, &rescanned.frames};
        assert_true(m.stats.exact);
        for (size_t i = 0; i < EVR_COUNT_OF(timings); i++) {
            assert_int_equal(timings[i]->p50_ns, durations[(count + 1) / 2 - 1]);
            assert_int_equal(timings[i]->p99_ns, durations[(count * 99 + 99) / 100 - 1]);
            assert_int_equal(timings[i]->sum.max_ns, durations[count - 1]);
        }
        evr_stats_free(&rescanned);
        finish(&m);
    }
}

typedef struct random_run {
    fixture *f;
    uint64_t seed;
    uint64_t waiting[64];
    size_t waiting_count;
} random_run;

static void run_handlers(random_run *r, unsigned depth)
{
    static const char *const handlers[] = {"a", "b", "c"}, *const types[] = {"X", "Y", "Z"};
    for (uint32_t calls = random_below(&r->seed, 3); calls; calls--) {
        fixture_call(r->f, handlers[random_below(&r->seed, 3)], random_below(&r->seed, 100000));
        const uint32_t action = random_below(&r->seed, 5);
        const char *type = types[random_below(&r->seed, 3)];
        if (action == 0 && depth < 3) {
            fixture_publish(r->f, type, 0);
            run_handlers(r, depth + 1);
        } else if (action < 3 && r->waiting_count < 32) {
            r->waiting[r->waiting_count++] = fixture_enqueue(r->f, type, 0);
        }
    }
    fixture_done(r->f);
}

static void run_random_frame(random_run *r)
{
    fixture_swap(r->f);
    for (uint32_t inputs = random_below(&r->seed, 3); inputs; inputs--) {
        r->f->waited_ns = random_below(&r->seed, 5000);
        r->waiting[r->waiting_count++] = fixture_input(r->f, inputs % 2 ? "Key" : "X", 0);
    }
    const random_run due = *r;
    r->waiting_count = 0;
    for (size_t i = 0; i < due.waiting_count; i++) {
        if (random_below(&r->seed, 20) == 0) {
            fixture_cancel(r->f, due.waiting[i]);
            continue;
        }
        fixture_deliver(r->f, due.waiting[i]);
        run_handlers(r, 0);
    }
    fixture_swap_end(r->f, 0);
    fixture_wait(r->f, 10000);
    fixture_frame(r->f);
}

static void assert_near(uint64_t estimate, uint64_t exact)
{
    assert_in_range(estimate, exact - exact / 125, exact + exact / 125);
}

static void assert_same_timing(const evr_timing *quick, const evr_timing *exact)
{
    assert_int_equal(quick->sum.count, exact->sum.count);
    assert_int_equal(quick->sum.total_ns, exact->sum.total_ns);
    assert_int_equal(quick->sum.max_ns, exact->sum.max_ns);
    assert_int_equal(quick->sum.max_event, exact->sum.max_event);
    assert_near(quick->p50_ns, exact->p50_ns);
    assert_near(quick->p99_ns, exact->p99_ns);
}

static void assert_same_table(const evr_stats_table *quick, const evr_stats_table *exact)
{
    assert_int_equal(quick->count, exact->count);
    for (size_t i = 0; i < exact->count; i++) {
        const evr_stats_row *a = &quick->items[i], *b = &exact->items[i];
        assert_string_equal(a->name, b->name);
        assert_int_equal(a->count, b->count);
        assert_int_equal(a->run.sum.self_ns, b->run.sum.self_ns);
        assert_same_timing(&a->run, &b->run);
        assert_same_timing(&a->wait, &b->wait);
        assert_same_timing(&a->latency, &b->latency);
    }
}

static void the_writers_summaries_agree_with_a_scan(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 4; seed++) {
        random_run r = {.f = fixture_create(fresh_path(".evr")), .seed = seed << 32};
        fixture_wait(r.f, 5000);
        for (int frame = 0; frame < 1500; frame++)
            run_random_frame(&r);
        if (seed % 2) {
            fixture_publish(r.f, "X", 0);
            fixture_call(r.f, "a", 700);
            fixture_call(r.f, "b", 0);
            fixture_handled(r.f, "Y", 0, "c", 900);
        }
        measured m = measure(r.f, "");
        evr_stats quick = compute(m.recording, "", (evr_stats_options){.quick = true});
        assert_false(quick.exact);
        assert_true(row(&m.stats.types, "Key")->latency.sum.count > 500);
        assert_same_table(&quick.handlers, &m.stats.handlers);
        assert_same_table(&quick.types, &m.stats.types);
        evr_stats_free(&quick);
        finish(&m);
    }
}

static void deliver_alone(fixture *f, uint64_t event, const char *handler, int64_t duration_ns)
{
    fixture_swap(f);
    fixture_deliver(f, event);
    fixture_call(f, handler, duration_ns);
    fixture_done(f);
    fixture_swap_end(f, 0);
}

static void latency_follows_effects_past_the_filter(void **state)
{
    (void)state;
    fixture *f = fixture_create(fresh_path(".evr"));
    fixture_swap(f);
    fixture_deliver(f, fixture_input(f, "Key", 0));
    fixture_call(f, "on_key", 100);
    const uint64_t sound = fixture_enqueue(f, "Sound", 0);
    fixture_done(f);
    fixture_swap_end(f, 0);
    fixture_frame(f);
    fixture_handled(f, "Other", 0, "on_other", 1000);
    deliver_alone(f, sound, "play", 20);
    fixture_handled(f, "Other", 0, "on_other", 1000);

    measured m = measure(f, "type=Key frame=0");
    assert_int_equal(m.stats.types.count, 1);
    assert_int_equal(m.stats.handlers.count, 1);
    assert_int_equal(row(&m.stats.types, "Key")->latency.sum.max_ns, 1120);
    finish(&m);
}

static fixture *frames_lasting(const int64_t *durations_ns, size_t count)
{
    fixture *f = fixture_create(fresh_path(".evr"));
    for (size_t i = 0; i < count; i++) {
        fixture_handled(f, "Tick", 0, "on_tick", durations_ns[i]);
        fixture_frame(f);
    }
    return f;
}

static void slow_frames_are_found_in_order_and_in_both_directions(void **state)
{
    (void)state;
    static const int64_t durations_ns[] = {100, 900, 100, 100, 140, 400, 100, 100, 400};
    measured m = measure(frames_lasting(durations_ns, EVR_COUNT_OF(durations_ns)), "");
    assert_int_equal(m.stats.slowest_frames.count, 2);
    assert_int_equal(m.stats.slowest_frames.items[0].frame.number, 1);
    assert_int_equal(m.stats.slowest_frames.items[1].frame.number, 5);

    assert_int_equal(evr_slow_frame_ns(m.stats.frames.p50_ns), 1000000);
    assert_int_equal(evr_slow_frame_ns(16000000), 24000000);
    const uint64_t slow_ns = 150;
    uint64_t frame = 0;
    assert_true(evr_next_slow_frame(m.recording, 1, false, slow_ns, (evr_monitor){0}, &frame));
    assert_int_equal(frame, 5);
    assert_true(evr_next_slow_frame(m.recording, 5, true, slow_ns, (evr_monitor){0}, &frame));
    assert_int_equal(frame, 1);
    assert_false(evr_next_slow_frame(m.recording, 1, true, slow_ns, (evr_monitor){0}, &frame));
    assert_false(evr_next_slow_frame(m.recording, 8, false, slow_ns, (evr_monitor){0}, &frame));
    finish(&m);
}

static void a_modal_loops_waiting_does_not_fill_its_frame(void **state)
{
    (void)state;
    fixture *f = fixture_create(fresh_path(".evr"));
    fixture_publish(f, "Open", 0);
    fixture_call(f, "run_dialog", 1000000);
    deliver_alone(f, fixture_enqueue(f, "Click", 0), "on_click", 30);
    fixture_done(f);
    fixture_handled(f, "Draw", 0, "draw", 500);
    fixture_frame(f);

    measured m = measure(f, "");
    const evr_frame_profile *profile = &m.stats.slowest_frames.items[0];
    assert_int_equal(profile->handlers_ns, 530);
    assert_int_equal(profile->share_count, 2);
    assert_string_equal(evr_recording_name(m.recording, profile->shares[0].name), "draw");
    assert_int_equal(profile->shares[0].event, 3);
    finish(&m);
}

static void each_duration_is_in_the_bin_that_covers_it(void **state)
{
    (void)state;
    uint64_t seed = 7;
    for (unsigned round = 0; round < 200; round++) {
        uint64_t durations[50];
        evr_percentiles percentiles = {0};
        for (size_t i = 0; i < EVR_COUNT_OF(durations); i++) {
            durations[i] = random_next(&seed) >> (63 - random_below(&seed, 1 + round % 50));
            assert_true(evr_percentiles_add(&percentiles, (int64_t)durations[i], 0, 1));
        }
        evr_timing timing = evr_percentiles_take(&percentiles);
        evr_histogram_bin bins[20];
        const size_t capacity = 1 + round % 20;
        const size_t used = evr_timing_histogram(&timing, bins, capacity);
        assert_in_range(used, 1, capacity);
        uint64_t total = 0;
        for (size_t bin = 0; bin < used; bin++) {
            uint64_t inside = 0;
            for (size_t i = 0; i < EVR_COUNT_OF(durations); i++)
                inside += durations[i] >= bins[bin].from_ns && durations[i] < bins[bin].to_ns;
            assert_int_equal(bins[bin].count, inside);
            total += inside;
        }
        assert_int_equal(total, EVR_COUNT_OF(durations));
        evr_summary_free(&timing.sum);
    }
}

static void tables_sort_by_any_key_either_way(void **state)
{
    (void)state;
    fixture *f = fixture_create(fresh_path(".evr"));
    fixture_handled(f, "Tick", 0, "once", 50);
    for (int i = 0; i < 3; i++)
        fixture_handled(f, "Tick", 0, "thrice", 20);
    measured m = measure(f, "");
    static const char *const first[EVR_STATS_KEYS] = {"once", "thrice", "thrice", "thrice",
                                                      "once", "once",   "once"};
    for (evr_stats_key key = 0; key < EVR_STATS_KEYS; key++) {
        evr_stats_sort(&m.stats.handlers, key, false);
        assert_string_equal(m.stats.handlers.items[0].name, first[key]);
        evr_stats_sort(&m.stats.handlers, key, true);
        assert_string_equal(m.stats.handlers.items[1].name, first[key]);
    }
    finish(&m);
}

static bool refuse(void *context, uint64_t done, uint64_t total)
{
    (void)context, (void)done, (void)total;
    return false;
}

static void cancelled_statistics_are_an_error_and_not_a_part(void **state)
{
    (void)state;
    evr_recording *recording = fixture_open(frames_lasting((int64_t[]){1, 2}, 2));
    evr_stats stats;
    evr_error error;
    assert_false(
        evr_stats_compute(recording, &(evr_stats_options){.monitor.tick = refuse}, &stats, &error));
    assert_int_equal(error.status, EVR_ERROR_STATE);
    evr_stats_free(&stats);
    evr_recording_close(recording);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(percentiles_are_those_of_the_sorted_durations),
        cmocka_unit_test(the_writers_summaries_agree_with_a_scan),
        cmocka_unit_test(latency_follows_effects_past_the_filter),
        cmocka_unit_test(slow_frames_are_found_in_order_and_in_both_directions),
        cmocka_unit_test(a_modal_loops_waiting_does_not_fill_its_frame),
        cmocka_unit_test(each_duration_is_in_the_bin_that_covers_it),
        cmocka_unit_test(tables_sort_by_any_key_either_way),
        cmocka_unit_test(cancelled_statistics_are_an_error_and_not_a_part),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
