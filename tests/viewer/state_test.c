/* The State view, the payload inspector, and checks in the flow's filter and breakpoints. */
#include "tests/support/allocations.h"
#include "tests/viewer/harness.h"
#include "viewer/views/state.h"

#include <evr.h>
#include <stdio.h>

#define ESC "\x1b"

enum {
    STORY_BYTES = 9000,
    SPIKE = 7777
};

typedef struct Orc {
    int id, hp;
} Orc;
EVR_DESCRIBE(Orc, EVR_KEY(id), hp);

typedef struct Spot {
    int x, y;
} Spot;
EVR_DESCRIBE(Spot, x, y);

typedef struct World {
    Spot at;
    Orc orcs[3];
    int orc_count;
    uint8_t cells[40];
    const char *title;
} World;
EVR_DESCRIBE(World, EVR_STRUCT(at, Spot), EVR_LIST(EVR_STRUCT(orcs, Orc), orc_count), orc_count,
             cells, title);

typedef struct Story {
    const char *text;
} Story;
EVR_DESCRIBE(Story, text);

static void tell_story(void)
{
    static char text[STORY_BYTES];
    snprintf(text, sizeof text, "one\n\xc3\xa9%0*dthe end.", STORY_BYTES - 20, 0);
    evr_bus *bus = evr_bus_create("main");
    evr_register(bus, Story);
    evr_input(bus, Story, &(Story){text});
    evr_dispatch(bus);
    evr_bus_destroy(bus);
}

/* at.x is the frame, and at.y is 0 but for one frame. Orc 17 is hurt in frame 3, and 7 goes in 5.
 */
static harness *open_world(int frames, bool lean)
{
    const char *const path = fresh_path(".evr");
    World world = {.orcs = {{17, 20}, {7, 10}}, .orc_count = 2, .title = "\x1b[2J"};
    assert_int_equal(evr_record_start(path, &(evr_record_options){.lean = lean}, NULL), EVR_OK);
    EVR_TRACK_IN_BLOCK("world", World, &world);
    char line[8];
    (void)EVR_BLOB("line", line, sizeof line, snprintf(line, sizeof line, "hello"));
    (void)EVR_VALUE("seed", 42);
    for (int frame = 0; frame < frames; frame++) {
        world.at = (Spot){frame, frame == SPIKE ? 900 : 0};
        world.orcs[0].hp -= frame == 3;
        world.orc_count -= frame == 5;
        if (frame == 1)
            tell_story();
        evr_frame();
    }
    assert_int_equal(evr_record_stop(NULL), EVR_OK);
    return harness_open(evr_recording_open(path, NULL));
}

static void assert_on(harness *shown, const char *keys, const char *line)
{
    harness_type(shown, keys);
    if (!strstr(harness_cursor(shown), line))
        fail_msg("the cursor is not on \"%s\":\n%s", line, harness_draw(shown));
}

static void the_tree_folds_marks_changes_and_steps_between_them(void **state)
{
    (void)state;
    harness *const shown = open_world(10, false);
    shown->height = 40;
    const char *screen = harness_type(shown, ":2\r6");
    assert_on(shown, "", "*       x        2  was 1");
    assert_contains(screen, "42  read in frame 0");
    assert_contains(screen, "\"hello\"  read in frame 0");
    assert_contains(screen, "▸ [id=17]  {id=17 hp=20}");
    assert_contains(screen, "▸ cells      40 elements  [0,0,");
    assert_contains(screen, "\"\\x1b[2J\"");
    assert_on(shown, "jjjlll", "id     17");
    assert_on(shown, "jv", "*         hp     19  was 20");
    uint64_t frame;
    assert_string_equal(state_view_selected_field(shown->model, &frame), "world.orcs[id=17].hp");
    assert_int_equal(frame, 3);
    assert_contains(harness_type(shown, "v"), "world.orcs[id=17].hp does not change after");
    assert_contains(harness_type(shown, "jv"), "after frame 5");
    assert_on(shown, "", "-     ▸ [id=7]");
    assert_lacks(harness_type(shown, "]"), "▸ [id=7]");
    assert_contains(harness_type(shown, "V["), "after frame 4");
    assert_on(shown, "", "      ▸ [id=7]");
    assert_contains(harness_type(shown, "+"), "[9]");
    assert_lacks(harness_type(shown, "--"), "▸ cells");
    assert_on(shown, "G\r", "value seed = 42");
    assert_null(state_view_selected_field(shown->model, &frame));
    harness_close(shown);
}

static const char *finish_background_work(harness *shown)
{
    for (int64_t now_ns = 0; viewer_timeout_ms(shown->model) == 0;)
        viewer_update(shown->model, now_ns += 1000);
    return harness_draw(shown);
}

static void a_long_plot_says_that_it_is_sampled_until_it_shows_a_spike_of_one_frame(void **state)
{
    (void)state;
    for (int lean = 0; lean <= 1; lean++) {
        harness *const shown = open_world(12000, lean);
        const char *screen = harness_type(shown, ":11000\r6j");
        assert_contains(screen, "looking for older values");
        assert_lacks(screen, "seed");
        assert_contains(screen, "sampled, 0% exact");
        screen = harness_type(shown, "mk");
        assert_contains(screen, "■ world.at.y = 0");
        screen = finish_background_work(shown);
        assert_lacks(screen, "sampled");
        assert_contains(screen, "42  read in frame 0");
        assert_contains(screen, "world.at.y = 0  from 0 to 900");
        assert_contains(screen, "world.at.x = 11000  from 0 to 11999");
        assert_contains(screen, "▄█▄");
        assert_contains(harness_type(shown, "jVV"), "after frame 7777");
        assert_lacks(harness_type(shown, "m"), "■");
        shown->cancels = true;
        assert_contains(harness_type(shown, "V"), "cancelled");
        harness_close(shown);
    }
}

static void the_inspector_shows_all_of_a_long_payload(void **state)
{
    (void)state;
    harness *const shown = open_world(4, false);
    assert_contains(harness_type(shown, "#1\ri"), "\"one\\n\n");
    assert_on(shown, "G", "the end.\"");
    shown->screen.ascii = true;
    assert_contains(harness_type(shown, "g"), "\\u{e9}000");
    assert_lacks(harness_draw(shown), "0~");
    shown->screen.ascii = false;
    assert_on(shown, ESC, "#1 Story");
    assert_contains(harness_type(shown, ":2\ri"), "no payload");
    assert_contains(harness_type(shown, "iji"), "▾ world");
    assert_contains(harness_type(shown, "6"), "after frame 2");
    harness_close(shown);
}

static void the_filter_and_a_breakpoint_take_fields_of_the_state(void **state)
{
    (void)state;
    harness *const shown = open_world(10, true);
    assert_on(shown, "forcs[id=17].hp<20 at.x<6\r", "check world: at.x=3");
    assert_contains(harness_draw(shown), "3 checks and reads");
    harness_type(shown, ESC "gBat.x=8\r))))) ");
    for (int turn = 1; turn < 100; turn++)
        viewer_update(shown->model, turn);
    assert_contains(harness_draw(shown), "stopped at at.x=8");
    assert_on(shown, "", "check world: at.x=8");
    harness_close(shown);
}

static void it_draws_at_any_size_and_survives_failed_allocations(void **state)
{
    (void)state;
    harness *const shown = open_world(10, false);
    assert_contains(harness_type(shown, "6+mjmjmjmjmjmjmjmjm"), "at most 8 fields");
    assert_contains(harness_type(shown, "j"), "no room for");
    for (shown->width = 0; shown->width < 130; shown->width += shown->width < 8 ? 1 : 29)
        for (shown->height = 0; shown->height < 12; shown->height++)
            harness_draw(shown);
    harness_close(shown);
    for (size_t skipped = 0, failed = 1; failed; skipped += 7) {
        harness *const starved = open_world(7, false);
        fail_allocation_after(skipped);
        harness_type(starved, "6+mv1#1\ri");
        failed = stop_failing_allocations() && skipped < 150;
        harness_close(starved);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tree_folds_marks_changes_and_steps_between_them),
        cmocka_unit_test(a_long_plot_says_that_it_is_sampled_until_it_shows_a_spike_of_one_frame),
        cmocka_unit_test(the_inspector_shows_all_of_a_long_payload),
        cmocka_unit_test(the_filter_and_a_breakpoint_take_fields_of_the_state),
        cmocka_unit_test(it_draws_at_any_size_and_survives_failed_allocations),
    };
    return cmocka_run_group_tests(tests, use_utf8, NULL);
}
