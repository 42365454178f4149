/* The timeline, from one call to the whole run. */
#include "store/rows/write/stretch.h"
#include "tests/support/crew.h"
#include "tests/viewer/harness.h"

enum {
    MS = 1000000,
    AXIS_ROW = 5, /* at 80 by 24 */
    FRAME_ROW,
    FIRST_LEVEL_ROW
};

static wchar_t sign_at(const harness *shown, int x, int y)
{
    return grid_cell(&shown->screen, x, y)->characters[0];
}

static cell_style colour_at(const harness *shown, int x, int y)
{
    return grid_cell(&shown->screen, x, y)->style & STYLE_COLOUR_MASK;
}

static void finish_reading(harness *shown)
{
    while (!viewer_timeout_ms(shown->model))
        viewer_update(shown->model, 0);
    harness_draw(shown);
}

static void it_zooms_from_one_call_to_the_whole_run_and_back(void **state)
{
    harness *const shown = *state;
    assert_contains(harness_type(shown, "2jjjlz"), "›log_key 2.00 us");
    assert_contains(harness_type(shown, "--------------------"), "frames 0 to 4");
    assert_contains(harness_draw(shown), "▏on_jump 40.0 ms");
    assert_contains(harness_draw(shown), "▏0.000000 s");
    assert_contains(harness_type(shown, "]]"), "frames 0 to 4");
    assert_contains(harness_point(shown, PRESS_CLICK, "on_jump 40"), "›on_jump 40.0 ms");
    assert_lacks(harness_type(shown, "++"), " to ");
    assert_contains(harness_type(shown, "Z"), "frames 0 to 4");
    assert_contains(harness_type(shown, "0"), "▏frame 2 50.0 ms");
}

/* Each column is 100 frames of 1 ms. Handlers fill 1% of the first half and 50% of the second, and
 * one call in column 20 is longer than those around it. */
static evr_recording *long_run(void)
{
    fixture *const f = fixture_create(fresh_path(".evr"));
    for (int frame = 0; frame < 8000; frame++) {
        if (frame == 2050)
            fixture_handled(f, "Tick", frame, "spike", MS * 9 / 10);
        else if (frame < 4000)
            fixture_handled(f, "Tick", frame, "idle", MS / 100);
        else
            fixture_handled(f, "Tick", frame, "busy", MS / 2);
        fixture_wait(f, (frame + 1) * (int64_t)MS - f->now_ns);
        fixture_frame(f);
    }
    return fixture_open(f);
}

static void a_long_run_is_read_by_slices_and_shows_how_busy_it_was(void **state)
{
    (void)state;
    const int calls = FIRST_LEVEL_ROW + 1;
    harness *const shown = harness_open(long_run());
    assert_contains(harness_type(shown, "2Z"), "% frames 0 to 7999");
    assert_int_equal(sign_at(shown, 1, calls), L'·');
    assert_int_equal(sign_at(shown, 60, calls), L'░');
    finish_reading(shown);
    assert_lacks(harness_draw(shown), "░");
    assert_contains(harness_draw(shown), "\n frames 0 to 7999  ■ idle ■ spike ■ busy\n");
    for (int x = 0; x < 80; x++)
        assert_int_equal(sign_at(shown, x, calls), x < 40 ? L'·' : L'▄');
    assert_int_not_equal(colour_at(shown, 19, calls), colour_at(shown, 20, calls));
    assert_int_not_equal(colour_at(shown, 19, calls), colour_at(shown, 60, calls));
    assert_int_equal(colour_at(shown, 19, calls), colour_at(shown, 21, calls));
    assert_contains(harness_type(shown, "l"), "▲ frame 100 ");
    assert_contains(harness_press(shown, (press){PRESS_CLICK, 20, calls}), "spike on #2051 Tick");

    harness_type(shown, "fhandler=busy\r");
    viewer_type(shown->model, "fx\x15handler=spike\r");
    finish_reading(shown);
    finish_reading(shown);
    assert_contains(harness_draw(shown), "7999  ■ spike\n");
    harness_close(shown);
}

static void what_began_in_an_earlier_frame_is_there_too(void **state)
{
    (void)state;
    fixture *const f = fixture_create(fresh_path(".evr"));
    f->thread = 1;
    fixture_job(f, "load", 7, 0);
    f->thread = 0;
    fixture_publish(f, "Start", 1);
    fixture_call(f, "main_loop", 0);
    for (int frame = 0; frame < 10; frame++) {
        fixture_zone(f, "draw", MS);
        fixture_zone_end(f);
        fixture_frame(f);
    }
    fixture_done(f);
    f->thread = 1;
    fixture_job_end(f, "load", 7);
    f->thread = 0;
    harness *const shown = harness_open(fixture_open(f));
    static const char lanes[] = "logic    │▏Start 10.0 ms\n"
                                "         │▏main_loop 10.0 ms\n"
                                "         │▏draw 1.00 ms\n"
                                "thread 1 │▏job load 7 10.0 ms\n";
    assert_contains(harness_type(shown, "2:6\r"), lanes);
    assert_contains(harness_type(shown, "]"), lanes);
    assert_contains(harness_type(shown, "Z"), "│▏draw  ▏draw  ▏draw");
    harness_close(shown);
}

static void each_thread_has_a_lane(void **state)
{
    (void)state;
    fixture *const f = fixture_create(fresh_path(".evr"));
    fixture_write_crew(f);
    harness *const shown = harness_open(fixture_open(f));
    const char *const screen = harness_type(shown, "2");
    assert_contains(screen, "\nlogic    │");
    assert_contains(screen, "\nai       │");
    assert_contains(screen, "▏job route");
    assert_contains(harness_type(shown, "tj"), "›Ask");
    assert_contains(harness_type(shown, "t"), "›job route");
    shown->height = 6;
    assert_contains(harness_draw(shown), "›job route");
    harness_close(shown);
}

/* Eight frames of 10 ms, of which only the last four have their events. */
static evr_recording *with_stretch(void)
{
    fixture *const f = fixture_create(fresh_path(".evr"));
    evr_builder_become_lean(f->builder);
    for (int frame = 0; frame < 8; frame++) {
        if (frame == 4)
            evr_builder_begin_stretch(f->builder, f->now_ns);
        if (frame >= 4)
            fixture_handled(f, "Tick", frame, "work", 9 * (int64_t)MS);
        fixture_wait(f, (frame + 1) * (int64_t)MS * 10 - f->now_ns);
        fixture_frame(f);
    }
    return fixture_open(f);
}

static void a_lean_start_does_not_look_idle(void **state)
{
    (void)state;
    harness *const shown = harness_open(with_stretch());
    assert_contains(harness_type(shown, "2Zg"), "▏work");
    assert_contains(harness_draw(shown), " lean: no calls were kept ╱");
    assert_int_equal(sign_at(shown, 39, FIRST_LEVEL_ROW + 1), L'╱');
    assert_int_equal(sign_at(shown, 40, FIRST_LEVEL_ROW + 1), L'▏');
    harness_close(shown);
}

static void the_selection_leaves_no_part_of_a_frames_number(void **state)
{
    (void)state;
    fixture *const f = fixture_create(fresh_path(".evr"));
    for (int frame = 0; frame < 40; frame++) {
        fixture_handled(f, "Tick", frame, "work", frame < 12 ? 10 : MS);
        fixture_frame(f);
    }
    harness *const shown = harness_open(fixture_open(f));
    assert_contains(harness_type(shown, "2:3\rZ"), "\n›  ▏13▏14");
    harness_close(shown);
}

static void the_strip_has_a_scale(void **state)
{
    assert_contains(harness_type(*state, "2"), "▏50.0 ms\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_GAME(it_zooms_from_one_call_to_the_whole_run_and_back),
        cmocka_unit_test(a_long_run_is_read_by_slices_and_shows_how_busy_it_was),
        cmocka_unit_test(what_began_in_an_earlier_frame_is_there_too),
        cmocka_unit_test(each_thread_has_a_lane),
        cmocka_unit_test(a_lean_start_does_not_look_idle),
        cmocka_unit_test(the_selection_leaves_no_part_of_a_frames_number),
        ON_GAME(the_strip_has_a_scale),
    };
    return cmocka_run_group_tests(tests, use_utf8, NULL);
}
