/* The state at a frame, a field's changes and its plot, against a table of what was checked. */
#include "tests/support/allocations.h"
#include "tests/support/fixture.h"
#include "tests/support/testing.h"
#include "tools/analysis/filter/filter.h"
#include "tools/analysis/state/frame_state.h"
#include "tools/analysis/state/plot.h"
#include "tools/analysis/state/series.h"

#include <math.h>

enum {
    FRAMES = 5000,
    NAMES = 4,
    NONE = -1
};

static const char *const names[NAMES] = {"always", "often", "seldom", "rarely"};
static const uint32_t one_frame_in[NAMES] = {1, 20, 400, 1500};

/* Each name's value at the end of each frame. */
static int values[NAMES][FRAMES];

static int open_run(void **state)
{
    fixture *f = fixture_create(fresh_path(".evr"));
    uint64_t seed = 7;
    for (int frame = 0; frame < FRAMES; frame++) {
        for (int name = 0; name < NAMES; name++) {
            const int before = frame ? values[name][frame - 1] : NONE;
            values[name][frame] = before;
            if (random_below(&seed, one_frame_in[name]))
                continue;
            if (before == NONE || !random_below(&seed, name ? 2 : 300))
                values[name][frame] = (int)random_below(&seed, 1000);
            fixture_check(f, names[name], values[name][frame]);
        }
        fixture_frame(f);
    }
    *state = fixture_open(f);
    return 0;
}

static int close_run(void **state)
{
    evr_recording_close(*state);
    return 0;
}

static evr_state_key key_of(evr_recording *recording, int name)
{
    evr_name_id id = 0;
    while ((id = evr_recording_next_state_name(recording, id)) &&
           strcmp(evr_recording_name(recording, id), names[name]) != 0)
        continue;
    assert_true(id);
    return id;
}

static int number_of(const evr_part *value)
{
    uint64_t bits;
    return evr_part_number(value, &bits) ? (int)bits : NONE;
}

static void a_frame_has_the_latest_values_however_old_and_never_a_wrong_one(void **state)
{
    evr_frame_state found = {.marks.recording = *state};
    uint64_t seed = 1;
    int partial = 0;
    for (uint32_t turn = 0; turn < 150; turn++) {
        const uint32_t frame = 1 + random_below(&seed, FRAMES - 1);
        evr_frame_state_seek(&found, frame);
        if (turn >= 20)
            assert_true(evr_frame_state_complete(&found, (evr_monitor){0}));
        partial += !found.is_whole;
        for (int name = 0; name < NAMES; name++) {
            const evr_state_entry *entry = evr_frame_state_find(&found, key_of(*state, name));
            const int now = entry ? number_of(&entry->now.value) : NONE;
            if (found.is_whole || now != NONE || !name)
                assert_int_equal(now, values[name][frame]);
            if (found.is_whole && now != NONE)
                assert_int_equal(number_of(evr_frame_state_before(&found, entry)),
                                 values[name][frame - 1]);
        }
    }
    assert_true(partial > 0);
    evr_frame_state_free(&found);
}

static uint64_t nearest_change(int name, int frame, int step)
{
    for (frame += step; frame >= 0 && frame < FRAMES; frame += step)
        if (values[name][frame] != (frame ? values[name][frame - 1] : NONE))
            return (uint64_t)frame;
    return UINT64_MAX;
}

static void the_next_and_previous_change_are_found_at_any_distance(void **state)
{
    evr_frame_state found = {.marks.recording = *state};
    for (int frame = 0; frame < FRAMES; frame += 613)
        for (int name = 0; name < NAMES; name++) {
            evr_series series;
            assert_true(evr_series_init(&series, key_of(*state, name), ""));
            evr_change change =
                evr_series_previous_change(&series, *state, (uint64_t)frame, (evr_monitor){0});
            assert_int_equal(change.mark ? change.frame : UINT64_MAX,
                             nearest_change(name, frame, -1));
            evr_frame_state_seek(&found, (uint64_t)frame);
            evr_frame_state_complete(&found, (evr_monitor){0});
            const evr_state_entry *entry = evr_frame_state_find(&found, series.key);
            evr_series_take(&series, entry ? &entry->now.value : &(evr_part){0});
            change = evr_series_next_change(&series, *state, (uint64_t)frame, (evr_monitor){0});
            assert_int_equal(change.mark ? change.frame : UINT64_MAX,
                             nearest_change(name, frame, 1));
            evr_series_free(&series);
        }
    evr_frame_state_free(&found);
}

static double value_at(uint64_t frame)
{
    return frame == 77777 ? 1e6 : frame == 3 ? NAN : (double)(frame * 7919 % 1000) - 500;
}

static void a_column_spans_exactly_its_frames_values_as_the_plot_grows(void **state)
{
    (void)state;
    enum {
        LENGTH = 100000,
        WIDTH = 77
    };
    static evr_plot plot;
    evr_layout *layout = evr_layout_from_leaves(
        "double", false, &(evr_leaf){.name = "value", .kind = EVR_KIND_F64}, 1, NULL);
    for (uint64_t frame = 0; frame < LENGTH; frame++) {
        const double number = value_at(frame);
        const evr_part value =
            evr_part_of_scalar(layout, (evr_bytes){(const uint8_t *)&number, sizeof number});
        evr_plot_reach(&plot, frame);
        evr_plot_add(&plot, frame, &value, true);
    }
    evr_plot_column columns[WIDTH];
    evr_plot_columns(&plot, LENGTH / 2, columns, WIDTH);
    assert_true(columns[0].is_exact && !columns[WIDTH / 2 + 1].is_exact);
    evr_plot_columns(&plot, UINT64_MAX, columns, WIDTH);
    for (int x = 0; x < WIDTH; x++) {
        const uint64_t end = x + 1 < WIDTH ? columns[x + 1].first_frame : LENGTH;
        double low = INFINITY, high = -INFINITY;
        for (uint64_t frame = columns[x].first_frame - (x > 0); frame < end; frame++) {
            low = fmin(low, value_at(frame));
            high = fmax(high, value_at(frame));
        }
        assert_true(columns[x].span.low == low && columns[x].span.high == high);
        assert_int_equal(columns[x].span.has_oddity, x == 0);
        assert_int_equal(evr_plot_column_of(&plot, columns[x].first_frame, WIDTH), x);
        assert_int_equal(evr_plot_column_of(&plot, end - 1, WIDTH), x);
    }
    evr_layout_destroy(layout);
}

static bool count_matches(evr_recording *recording, size_t *count)
{
    evr_filter *filter = evr_filter_from_line(recording, "a=2 b>0", NULL);
    evr_mark_search search;
    evr_mark_search_begin(&search, recording, filter, (evr_monitor){0});
    while (filter && evr_mark_search_next(&search))
        ++*count;
    evr_mark_reader_free(&search.marks);
    evr_filter_destroy(filter);
    evr_frame_state found = {.marks.recording = recording};
    evr_frame_state_seek(&found, 1);
    for (size_t i = 0; i < found.entries.count; i++)
        *count += number_of(&found.entries.items[i].now.value) == 1;
    evr_frame_state_free(&found);
    return filter && !evr_recording_error(recording);
}

static void a_failed_allocation_gives_an_error_and_never_a_wrong_answer(void **state)
{
    (void)state;
    const char *path = fresh_path(".evr");
    fixture *f = fixture_create(path);
    for (int frame = 0; frame < 3; frame++) {
        fixture_check(f, "a", frame);
        fixture_check(f, "b", frame);
        fixture_frame(f);
    }
    fixture_finish(f);
    for (size_t skipped = 0, failed = 1; failed; skipped++) {
        evr_recording *recording = evr_recording_open(path, NULL);
        size_t count = 0;
        fail_allocation_after(skipped);
        const bool answered = count_matches(recording, &count);
        failed = stop_failing_allocations();
        assert_true(answered ? count == 4 : failed);
        evr_recording_close(recording);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_frame_has_the_latest_values_however_old_and_never_a_wrong_one),
        cmocka_unit_test(the_next_and_previous_change_are_found_at_any_distance),
        cmocka_unit_test(a_column_spans_exactly_its_frames_values_as_the_plot_grows),
        cmocka_unit_test(a_failed_allocation_gives_an_error_and_never_a_wrong_answer),
    };
    return cmocka_run_group_tests(tests, open_run, close_run);
}
