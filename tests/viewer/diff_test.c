/* Two runs side by side. */
#include "stream/runs.h"
#include "tests/support/allocations.h"
#include "tests/viewer/harness.h"
#include "tools/analysis/diff/listing.h"

#include <ctype.h>

enum {
    LINES_MAX = 10000
};

static void add_read(fixture *f, uint64_t count, uint64_t result)
{
    evr_builder_add(
        f->builder,
        &(evr_record){.kind = EVR_RECORD_READ,
                      .name = fixture_name(f, EVR_ROLE_READ, "dice"),
                      .time_ns = f->now_ns,
                      .site = f->site,
                      .read = {.count = count, .bits = result, .number = EVR_KIND_I32}});
}

/* A script has a letter and a digit for each record: H and M are handled events, c a check, r a
 * read and R two reads. `|` ends a frame, `[` and `]` go to thread ai and back, `'` goes to another
 * line, and `b` to another bus. */
static evr_recording *run_with(evr_setup setup, const char *script)
{
    fixture *const f = fixture_create_from(fresh_path(".evr"), setup);
    bool has_thread = false;
    for (; *script; script++) {
        const int value = isdigit(script[1]) ? script[1] - '0' : 0;
        if (*script == 'H' || *script == 'M')
            fixture_handled(f, *script == 'H' ? "Hit" : "Miss", value,
                            *script == 'H' ? "on_hit" : "on_miss", 100);
        else if (*script == 'c')
            fixture_check(f, "score", value);
        else if (*script == 'r' || *script == 'R')
            add_read(f, *script == 'R' ? 2 : 1, (uint64_t)value);
        else if (*script == '|')
            fixture_frame(f);
        else if (*script == '[' || *script == ']')
            f->thread = *script == '[';
        else if (*script == '\'')
            f->site = fixture_name(f, EVR_ROLE_SITE, "game.c:20");
        else if (*script == 'b')
            f->bus = fixture_name(f, EVR_ROLE_BUS, "menu");
        else if (*script == '!')
            f->ending.code = 3;
        if (f->thread && !has_thread)
            fixture_thread(f, "ai", EVR_EDGE_BEGIN);
        has_thread |= f->thread;
    }
    return fixture_open(f);
}

static evr_recording *run_of(const char *script)
{
    return run_with((evr_setup){.directory = "", .build_id = ""}, script);
}

/* `expected` has the sign of each difference, with a space between hunks. */
static void assert_listed(const char *a, const char *b, const char *expected)
{
    evr_recording *const recordings[] = {run_of(a), run_of(b)};
    evr_listing listing;
    evr_buffer signs = {0};
    assert_true(evr_listing_make(&listing, recordings, &(evr_diff_options){0}, LINES_MAX, NULL));
    for (size_t i = 1; i < listing.lines.count; i++)
        evr_buffer_add_text(
            &signs, EVR_WORD_FOR(listing.lines.items[i].kind, " ", "", "~", "-", "+", "!", "$"));
    assert_string_equal(evr_buffer_text(&signs), expected);
    assert_int_equal(listing.verdict.behaviour == EVR_BEHAVIOUR_SAME, !*expected);
    evr_buffer_free(&signs);
    evr_listing_free(&listing);
    evr_recording_close(recordings[0]);
    evr_recording_close(recordings[1]);
}

static void one_change_shifts_nothing_after_it(void **state)
{
    (void)state;
    assert_listed("H1c1|H2c2|", "H1c1|H2c2|", "");
    assert_listed("H1H2H3c1|H4|", "H1H9H2H3c1|H4|", "++");
    assert_listed("H1M1H2c1|H4|", "H1H2c2|H4|", "--~");
    assert_listed("H1|M1|c1|", "|H1M1|c1|", "-- ++");
    assert_listed("R5r6c1|r1|", "r5r5r6c2|r2|", "~ ~");
    assert_listed("c1|c2|H1|H2|H3|", "c1|c2|", "-- $");
    assert_listed("c1|", "c1|!", "$");
}

static void a_thread_is_paired_whatever_the_frames(void **state)
{
    (void)state;
    assert_listed("[c1c2]c1|[c3]c2|c3|", "c1|[c1]c2|[c2c3]c3|", "");
    assert_listed("[c1c2]c1|[c3]c2|c3|", "c1|[c1]c2|[c9c3]c4|", "~ ~");
    assert_listed("c1|[c1c2]c2|", "c1|c2|", "--");
    harness *const shown = harness_open_two(run_of("|[c1]c1|c2|"), run_of("|c5|[c2]c2|"));
    assert_contains(harness_draw(shown), "2 differences, from frame 1, thread ai\n");
    assert_contains(harness_draw(shown), "─ frame 1, thread ai: difference 1 ─");
    assert_lands(shown, "l\r", "[thread ai] check score = 2");
    assert_contains(harness_draw(shown), "▲ frame 2");
    harness_close(shown);
}

static void a_frame_may_be_longer_than_the_window(void **state)
{
    (void)state;
    evr_buffer scripts[2] = {{0}}, expected = {0};
    for (int i = 0; i < 1500; i++)
        for (size_t run = 0; run < 2; run++)
            evr_buffer_printf(&scripts[run], "%sc%d", run && i >= 100 && i < 103 ? "M1" : "",
                              i % 10);
    for (int i = 0; i < 400; i++)
        evr_buffer_add_text(&scripts[1], "M2");
    evr_buffer_add_text(&expected, "++++++ ");
    for (int i = 0; i < 800; i++)
        evr_buffer_add_text(&expected, "+");
    for (size_t run = 0; run < 2; run++)
        evr_buffer_add_text(&scripts[run], "c1c2c3|");
    assert_listed(evr_buffer_text(&scripts[0]), evr_buffer_text(&scripts[1]),
                  evr_buffer_text(&expected));
    evr_buffer_free(&scripts[0]);
    evr_buffer_free(&scripts[1]);
    evr_buffer_free(&expected);
}

/* Frame 0 has 1,000 events, and `extra` more of the same type before event `at`. */
static evr_recording *run_with_burst(uint32_t thread, int at, int extra)
{
    fixture *const f = fixture_create(fresh_path(".evr"));
    if ((f->thread = thread))
        fixture_thread(f, "ai", EVR_EDGE_BEGIN);
    for (int i = 0; i < 1000; i++) {
        for (int j = 0; i == at && j < extra; j++)
            fixture_handled(f, "Hit", -1 - j, "on_hit", 1);
        fixture_handled(f, "Hit", i, "on_hit", 1);
    }
    f->thread = 0;
    fixture_frame(f);
    return fixture_open(f);
}

static void a_long_burst_of_extra_records_shifts_nothing_after_it(void **state)
{
    (void)state;
    for (uint32_t i = 0; i < 8; i++) {
        evr_recording *runs[2];
        runs[i & 1] = run_with_burst(i & 2 ? 1 : 0, 0, 0);
        runs[!(i & 1)] = run_with_burst(i & 2 ? 1 : 0, i & 4 ? 997 : 100, 700);
        evr_listing listing;
        assert_true(evr_listing_make(&listing, runs, &(evr_diff_options){0}, LINES_MAX, NULL));
        size_t counts[EVR_LINE_ENDING + 1] = {0};
        for (size_t line = 0; line < listing.lines.count; line++)
            counts[listing.lines.items[line].kind]++;
        assert_int_equal(counts[EVR_LINE_CHANGED], 0);
        assert_int_equal(counts[EVR_LINE_ADDED], i & 1 ? 0 : 1400);
        assert_int_equal(counts[EVR_LINE_REMOVED], i & 1 ? 1400 : 0);
        evr_listing_free(&listing);
        evr_recording_close(runs[0]);
        evr_recording_close(runs[1]);
    }
}

static void assert_shows(evr_recording *a, evr_recording *b, const char *keys, const char *text)
{
    harness *const shown = harness_open_two(a, b);
    assert_contains(harness_type(shown, keys), text);
    harness_close(shown);
}

static void a_listing_that_is_cut_has_every_earlier_difference(void **state)
{
    (void)state;
    evr_recording *const runs[] = {run_of("c1|[c1c0]|c1|c1|c1|c1|c1|"),
                                   run_of("c2|[c2c0]|c2|c2|c2|c2|c2|")};
    evr_listing listing;
    assert_true(evr_listing_make(&listing, runs, &(evr_diff_options){0}, 6, NULL));
    assert_string_equal(listing.cut_because, "there are too many");
    assert_int_equal(listing.hunks.count, 4);
    assert_int_equal(listing.hunks.items[listing.lines.items[2].hunk].stream, EVR_SENT_BY_THREAD);
    evr_listing_free(&listing);
    evr_recording_close(runs[0]);
    evr_recording_close(runs[1]);
}

/* Its one event has 12 fields, of which those from `first` on have that value. */
static evr_recording *run_with_wide_event(int first, int32_t value)
{
    fixture *const f = fixture_create(fresh_path(".evr"));
    int32_t cells[12] = {0};
    for (int i = first; i < 12; i++)
        cells[i] = value;
    fixture_define(f, "Grid", &(evr_leaf){.name = "c", .kind = EVR_KIND_I32, .count = 12}, 1);
    fixture_event(f, EVR_EVENT_QUEUED, "Grid", (evr_bytes){(uint8_t *)cells, sizeof cells});
    return fixture_open(f);
}

static evr_recording *run_with_long_text(char last)
{
    fixture *const f = fixture_create(fresh_path(".evr"));
    char text[500] = "";
    memset(text, 'x', 400);
    text[400] = last;
    fixture_define(f, "Say",
                   &(evr_leaf){.name = "text", .kind = EVR_KIND_CHARS, .count = sizeof text}, 1);
    fixture_event(f, EVR_EVENT_QUEUED, "Say", (evr_bytes){(uint8_t *)text, sizeof text});
    return fixture_open(f);
}

static void a_line_shows_how_its_records_differ(void **state)
{
    (void)state;
    assert_shows(run_of("r5'r6c1|"), run_of("r5'r7c2|"), "j", "value dice = 7");
    assert_shows(run_of("H1|"), run_of("bH1|"), "n", "on menu");
    assert_shows(run_of("r1|c1|"), run_of("r2|c2|"), "j", "2 differences, from frame 0");
    assert_shows(run_with_wide_event(0, 1), run_with_wide_event(0, 2), "d",
                 "A 1  B 2  and 11 later elements");
    assert_shows(run_with_long_text('a'), run_with_long_text('b'), "d", "xxb\"");
    assert_shows(run_with_long_text('a'), run_with_long_text('b'), "t", "xxb\"");
    harness *const shown = harness_open_two(run_with_wide_event(11, 1), run_with_wide_event(11, 2));
    assert_lands(shown, "g/c[11]=2\r", "Grid c[11]=2");
    harness_close(shown);
}

static void keys_step_through_the_differences_and_lead_into_either_run(void **state)
{
    (void)state;
    harness *const shown =
        harness_open_two(run_of("H1c1|H2M3c2|c3|c4|"), run_of("H1c1|H7c2|H5c3|!"));
    assert_screen("diff", harness_draw(shown));
    assert_lands(shown, "n", "- #3 Miss value=3");
    assert_lands(shown, "]", "+                                      │ #3 Hit value=5");
    assert_lands(shown, "\r", "#3 Hit value=5");
    assert_contains(harness_draw(shown), "new.evr");
    assert_lands(shown, "b[h\r", "#2 Hit value=2");
    assert_contains(harness_type(shown, "DN"), "no earlier difference");
    assert_lands(shown, "/Miss\r", "#3 Miss");
    assert_lands(shown, "G", "4 frames, and exited with status 0");
    assert_int_equal(viewer_type(shown->model, "ly"), VIEWER_COPY);
    assert_contains(viewer_copied_text(shown->model), "| 3 frames, and exited with status 3");
    assert_contains(harness_type(shown, "t"), "Hit.value");
    harness_close(shown);
    assert_contains(harness_type(*state, "D"), "there is no other run");
}

static void what_was_not_compared_is_never_called_the_same(void **state)
{
    (void)state;
    const evr_setup lean = {.directory = "", .build_id = "", .lean = true};
    harness *shown = harness_open_two(run_with(lean, "c1|"), run_of("c1|"));
    assert_contains(harness_draw(shown), "undecided: only one recording is lean");
    harness_close(shown);
    shown = harness_open_two(run_with(lean, "c1|"), run_of("c2|"));
    assert_contains(harness_draw(shown), "1 difference, from frame 0; one run is lean");
    assert_contains(harness_cursor(shown), "check score");
    harness_close(shown);
    shown = harness_open_two(run_of("H1|"), run_of("H1c1|"));
    assert_contains(harness_draw(shown), "gap: new check score");
    harness_close(shown);
    assert_shows(run_of("H1|"), run_of("H2c1|"), "j", "gap: new check score");
}

static evr_recording *run_with_polls(uint64_t reads, uint32_t wrapper_status)
{
    fixture *const f = fixture_create(fresh_path(".evr"));
    evr_builder_add(f->builder,
                    &(evr_record){.kind = EVR_RECORD_READ,
                                  .read_kind = EVR_READ_POLL,
                                  .name = fixture_name(f, EVR_ROLE_READ, "key"),
                                  .read = {.count = reads, .bits = 7, .number = EVR_KIND_I32}});
    fixture_frame(f);
    f->ending.wrapper_status = wrapper_status;
    return fixture_open(f);
}

static void a_difference_that_no_record_stands_for_has_a_line_too(void **state)
{
    (void)state;
    const evr_setup lean = {.directory = "", .build_id = "", .lean = true};
    assert_shows(run_with(lean, "|c1|"), run_of("H1|c2|"), "g", "ends the frame after 1 event");
    harness *shown = harness_open_two(run_with_polls(2, 0), run_with_polls(1, 0));
    assert_lands(shown, "gn", "reads poll \"key\" 2 times");
    harness_close(shown);
    shown = harness_open_two(run_with_polls(1, 0), run_with_polls(1, 4));
    assert_contains(harness_type(shown, "G"), "command with status 4");
    harness_close(shown);
}

static void a_listing_outlives_each_allocation_failing(void **state)
{
    (void)state;
    evr_recording *const made[] = {run_of("H1[c1]|M1c1|"), run_of("H2[c2]|c1||")};
    for (size_t skipped = 0, failed = true; failed; skipped++) {
        evr_recording *const runs[] = {evr_recording_open(evr_recording_path(made[0]), NULL),
                                       evr_recording_open(evr_recording_path(made[1]), NULL)};
        evr_listing listing;
        fail_allocation_after(skipped);
        const bool is_made =
            evr_listing_make(&listing, runs, &(evr_diff_options){0}, LINES_MAX, NULL);
        failed = stop_failing_allocations();
        assert_true(is_made ? listing.lines.items[listing.lines.count - 1].ordinal == 5 : failed);
        evr_listing_free(&listing);
        evr_recording_close(runs[0]);
        evr_recording_close(runs[1]);
    }
    evr_recording_close(made[0]);
    evr_recording_close(made[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_change_shifts_nothing_after_it),
        cmocka_unit_test(a_thread_is_paired_whatever_the_frames),
        cmocka_unit_test(a_frame_may_be_longer_than_the_window),
        cmocka_unit_test(a_long_burst_of_extra_records_shifts_nothing_after_it),
        cmocka_unit_test(a_listing_that_is_cut_has_every_earlier_difference),
        cmocka_unit_test(a_line_shows_how_its_records_differ),
        cmocka_unit_test(a_difference_that_no_record_stands_for_has_a_line_too),
        ON_GAME(keys_step_through_the_differences_and_lead_into_either_run),
        cmocka_unit_test(what_was_not_compared_is_never_called_the_same),
        cmocka_unit_test(a_listing_outlives_each_allocation_failing),
    };
    return cmocka_run_group_tests(tests, use_utf8, NULL);
}
