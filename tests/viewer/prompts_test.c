/* Completion, patterns, times, copying and hiding. */
#include "tests/viewer/harness.h"

enum {
    TEXT_BYTES = 3000
};

static evr_recording *with_odd_fields(void)
{
    static const evr_enum_value sides[] = {{"SIDE_LEFT", 0}, {"SIDE_RIGHT", 1}};
    static const evr_enum side = {"Side", sides, EVR_COUNT_OF(sides)};
    fixture *const f = fixture_create(fresh_path(".evr"));
    fixture_define(f, "Move",
                   (evr_leaf[]){{.name = "side", .kind = EVR_KIND_I32, .names = &side},
                                {.name = "cells[2].hp", .kind = EVR_KIND_I32}},
                   2);
    fixture_event(f, EVR_EVENT_IMMEDIATE, "Move", (evr_bytes){(uint8_t *)(int32_t[]){1, 5}, 8});
    fixture_call(f, "Map<int, char>::on(Move*)", 1000);
    fixture_done(f);
    char text[TEXT_BYTES + 1] = "";
    memset(text, 'x', TEXT_BYTES - 1);
    text[TEXT_BYTES - 1] = 'z';
    fixture_define(f, "Say\x1b",
                   &(evr_leaf){.name = "text", .kind = EVR_KIND_CHARS, .count = sizeof text}, 1);
    fixture_event(f, EVR_EVENT_QUEUED, "Say\x1b", (evr_bytes){(uint8_t *)text, sizeof text});
    return fixture_open(f);
}

static void tab_completes_filter_terms(void **state)
{
    harness *shown = *state;
    assert_contains(harness_type(shown, "fty\tj\t"), "filter: type=Jump\n");
    assert_contains(harness_type(shown, ",S\t va\t"), "filter: type=Jump,Sound value\n");
    assert_contains(harness_type(shown, ">8 ha\to\t"), "handler=on_\n");
    assert_contains(harness_draw(shown), " on_jump  on_key ");
    assert_contains(harness_type(shown, "\t\t"), "handler=on_key\n");
    assert_contains(harness_press(shown, (press){.key = PRESS_BACK_TAB}), "handler=on_jump\n");
    assert_contains(harness_type(shown, " kind!=q\t\r"), "kind!=queued  2 events");
    assert_contains(harness_type(shown, "Bzz\t"), "nothing to complete");

    shown = harness_open(with_odd_fields());
    assert_contains(harness_type(shown, "fside=\tR\t cel\t=5 handler=m\t\r"),
                    "filter side=SIDE_RIGHT cells[2].hp=5 handler=\"Map<");
    assert_contains(harness_draw(shown), "#1 Move");
    assert_contains(harness_type(shown, ";select cel\t"), "select \"cells[2].hp\"\n");
    harness_close(shown);
}

static void tab_completes_searches_and_sql(void **state)
{
    harness *const shown = *state;
    assert_lands(shown, "/pl\t\r", "play_sound");
    assert_contains(harness_type(shown, ";select * from event_j\t"), "from event_Jump\n");
    assert_contains(harness_type(shown, " where v\t"), "where value\n");
    assert_contains(harness_type(shown, " = 9 and self\t"), "nothing to complete");
    assert_contains(harness_type(shown, "\x15select self\t from cal\t\r"),
                    "rows of select self_ns from calls");
}

static bool is_underlined(harness *shown, int x)
{
    for (int y = 0; y < shown->height; y++)
        if (grid_cell(&shown->screen, 0, y)->characters[0] == L'›')
            return grid_cell(&shown->screen, x, y)->style & STYLE_UNDERLINE;
    return false;
}

static void a_search_is_plain_text_and_a_regular_expression(void **state)
{
    harness *shown = *state;
    assert_lands(shown, "/value=[0-9]{2}$\r", "#1 Key value=32");
    assert_lands(shown, "n", "#6 Jump value=11");
    assert_lands(shown, "/^(log|play)_\r", "log_key");
    assert_true(is_underlined(shown, 9) && is_underlined(shown, 12) && !is_underlined(shown, 13));
    assert_contains(harness_type(shown, "/q*\r"), "enqueue");
    assert_contains(harness_type(shown, "/z*\r"), "not found: z*");
    assert_contains(harness_type(shown, "/(on\r"),
                    "not found as plain text; as a regular expression: Unmatched (");

    shown = harness_open(with_odd_fields());
    assert_lands(shown, "/cells[2]\r", "#1 Move");
    assert_lands(shown, "/on(Move\r", "Map<int");
    assert_lands(shown, "/xxz\r", "#2 Say");
    harness_close(shown);
}

static void a_time_leads_to_the_row_that_had_begun(void **state)
{
    harness *const shown = *state;
    assert_lands(shown, "@50ms\r", "40.0 ms");
    assert_lands(shown, "@0.000007 s\r", "log_key");
    assert_lands(shown, "@+0.1\r", "frame 4");
    assert_lands(shown, "@0:00.01601\r", "play_sound");
    assert_lands(shown, "b@-5m\r", "on_key");
    assert_contains(harness_type(shown, "@1m 2s\r"), "the recording ends at 0.114000 s");
    assert_contains(harness_type(shown, "\x15soon\r"), "give a time");
}

static void a_time_as_it_is_shown_leads_to_its_row(void **state)
{
    (void)state;
    fixture *const f = fixture_create(fresh_path(".evr"));
    fixture_handled(f, "Jump", 1, "on_jump", 5000700);
    fixture_frame(f);
    fixture_handled(f, "Land", 1, "on_land", 1000000);
    fixture_frame(f);
    harness *const shown = harness_open(fixture_open(f));
    assert_lands(shown, "@0.005000\r", "on_land");
    assert_lands(shown, "@5000001ns\r", "on_jump");
    assert_lands(shown, "g@0.006000\r", "on_land");
    harness_close(shown);
}

static void a_copied_row_is_whole_and_escaped(void **state)
{
    harness *shown = *state;
    assert_int_equal(viewer_type(shown->model, "#1\ry"), VIEWER_COPY);
    assert_string_equal(viewer_copied_text(shown->model), "#1 Key value=32 input 8.00 us");
    viewer_type(shown->model, ";select 1, 'two'\ry");
    assert_string_equal(viewer_copied_text(shown->model), "1 two");
    assert_int_equal(viewer_type(shown->model, "?y"), VIEWER_CONTINUE);

    shown = harness_open(with_odd_fields());
    assert_int_equal(viewer_type(shown->model, "#2\ry"), VIEWER_COPY);
    const char *const text = viewer_copied_text(shown->model);
    assert_contains(text, "#2 Say\\x1b text=\"x");
    assert_int_equal(strspn(strchr(text, '"') + 1, "x"), TEXT_BYTES - 1);
    viewer_type(shown->model, ";select printf('%.*c', 3000, 'x') || 'z'\ry");
    assert_int_equal(strlen(viewer_copied_text(shown->model)), 3001);
    assert_lacks(harness_type(shown, "/xz\r"), "not found");
    harness_close(shown);
}

static void hiding_takes_one_sort_of_row_away_and_gives_it_back(void **state)
{
    harness *const shown = *state;
    assert_contains(harness_type(shown, "ddI"), "a frame cannot be hidden");
    assert_lands(shown, "#1\rI", "#2 Jump");
    assert_lacks(harness_draw(shown), "on_key");
    assert_contains(harness_draw(shown), "check height");
    assert_contains(harness_type(shown, "/check\rI"), " hidden check height, Key ");
    assert_lacks(harness_draw(shown), "height = 7");
    assert_contains(harness_type(shown, "n"), "you have hidden every match");
    assert_contains(harness_type(shown, "U"), "height = 7");
    assert_lacks(harness_draw(shown), "on_key");
    assert_lands(shown, "#2\rc", "on_key");
    assert_lacks(harness_type(shown, "jI"), "on_jump");
    assert_contains(harness_type(shown, ESC ESC), "on_jump");
    assert_contains(harness_type(shown, "U"), "nothing is hidden");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_GAME(tab_completes_filter_terms),
        ON_GAME(tab_completes_searches_and_sql),
        ON_GAME(a_search_is_plain_text_and_a_regular_expression),
        ON_GAME(a_time_leads_to_the_row_that_had_begun),
        cmocka_unit_test(a_time_as_it_is_shown_leads_to_its_row),
        ON_GAME(a_copied_row_is_whole_and_escaped),
        ON_GAME(hiding_takes_one_sort_of_row_away_and_gives_it_back),
    };
    return cmocka_run_group_tests(tests, use_utf8, NULL);
}
