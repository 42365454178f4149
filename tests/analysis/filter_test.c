#include "stream/term.h"
#include "tests/support/fixture.h"
#include "tests/support/testing.h"
#include "tools/analysis/filter/filter.h"

#include <math.h>
#include <stdio.h>

enum {
    US = 1000,
    MS = 1000000
};

static void add_hit(fixture *f, uint64_t id, float x, int8_t element, const char *name)
{
    const int16_t cells[] = {(int16_t)element, -5};
    const uint8_t critical = element == 1;
    const uint32_t sizes[] = {name ? (uint32_t)strlen(name) : EVR_WIRE_NULL, 2};
    evr_buffer wire = {0};
    evr_buffer_add(&wire, &id, sizeof id);
    evr_buffer_add(&wire, &x, sizeof x);
    evr_buffer_add(&wire, &element, sizeof element);
    evr_buffer_add(&wire, cells, sizeof cells);
    evr_buffer_add(&wire, &critical, sizeof critical);
    evr_buffer_add(&wire, sizes, sizeof sizes);
    evr_buffer_add_text(&wire, name ? name : "");
    evr_buffer_add(&wire, (const uint8_t[]){0xab, (uint8_t)element}, 2);
    fixture_event(f, EVR_EVENT_IMMEDIATE, "Hit", evr_buffer_bytes(&wire));
    evr_buffer_free(&wire);
}

static void define_hit(fixture *f)
{
    static const evr_enum_value values[] = {{"FIRE", 0}, {"FROST", 1}, {"VOID", -1}};
    static const evr_enum elements = {"Element", values, EVR_COUNT_OF(values)};
    const evr_leaf leaves[] = {
        {.name = "id", .kind = EVR_KIND_U64},
        {.name = "at.x", .kind = EVR_KIND_F32},
        {.name = "element", .kind = EVR_KIND_I8, .names = &elements},
        {.name = "cells", .kind = EVR_KIND_I16, .count = 2},
        {.name = "critical", .kind = EVR_KIND_BOOL},
        {.name = "name", .kind = EVR_KIND_STRING},
        {.name = "data", .kind = EVR_KIND_BLOB},
        {.name = "token", .kind = EVR_KIND_I32, .flags = EVR_FIELD_SECRET},
    };
    fixture_define(f, "Hit", leaves, EVR_COUNT_OF(leaves));
}

/* Frame 0, from 0 ms:  1 Key (input; on_key 10 us, log 5 ms), which publishes 2 Hit (unheard).
 * Frame 1, from 10 ms: 3 Hit (on_hit 2 us), 4 Hit (unheard; on the bus ui, at button), 5 Sound.
 * Frame 2, from 20 ms: Sound is delivered (play 1 us); 6 Key was posted at 15 ms; 7 Sound waits. */
static int open_recording(void **state)
{
    fixture *f = fixture_create(fresh_path(".evr"));
    define_hit(f);
    fixture_swap(f);
    fixture_deliver(f, fixture_input(f, "Key", 7));
    fixture_call(f, "on_key", 10L * US);
    add_hit(f, UINT64_MAX, 0.1f, 0, "big orc");
    fixture_done(f);
    fixture_call(f, "log", 5L * MS);
    fixture_done(f);
    fixture_swap_end(f, 0);
    f->now_ns = 10L * MS;
    fixture_frame(f);

    f->site = fixture_name(f, EVR_ROLE_SITE, "src/fight/hit.c:42");
    add_hit(f, UINT64_MAX - 1, NAN, 1, "a,b..*\xff");
    fixture_call(f, "on_hit", 2L * US);
    fixture_done(f);
    const evr_name_id main_bus = f->bus;
    f->bus = fixture_name(f, EVR_ROLE_BUS, "ui");
    f->source = fixture_name(f, EVR_ROLE_SOURCE, "button");
    f->site = fixture_name(f, EVR_ROLE_SITE, "game.c:10");
    add_hit(f, 3, -2.5f, -1, NULL);
    fixture_done(f);
    f->bus = main_bus;
    f->source = 0;
    const uint64_t sound = fixture_enqueue(f, "Sound", -3);
    f->now_ns = 20L * MS;
    fixture_frame(f);

    fixture_swap(f);
    f->waited_ns = 5L * MS;
    const uint64_t key = fixture_input(f, "Key", 9);
    fixture_deliver(f, sound);
    fixture_call(f, "play", US);
    fixture_done(f);
    fixture_deliver(f, key);
    fixture_done(f);
    fixture_swap_end(f, 0);
    fixture_timer(f, "Sound", 100);
    *state = fixture_open(f);
    return 0;
}

static int close_recording(void **state)
{
    evr_recording_close(*state);
    return 0;
}

/* The ids that match, as digits. It destroys the filter. */
static const char *ids_of(evr_recording *recording, evr_filter *filter, bool backward)
{
    static char ids[16];
    size_t count = 0;
    evr_search search = evr_search_begin(recording, filter, (evr_monitor){0});
    search.backward = backward;
    for (evr_stored_event event; evr_search_next(&search, &event);)
        ids[count++] = (char)('0' + event.id);
    ids[count] = '\0';
    evr_filter_destroy(filter);
    return ids;
}

static evr_filter *filter_of(evr_recording *recording, const char *line)
{
    evr_error error;
    evr_filter *filter = evr_filter_from_line(recording, line, &error);
    if (!filter)
        fail_msg("%s", error.message);
    return filter;
}

static void assert_picks(evr_recording *recording, const char *line, const char *expected)
{
    const char *ids = ids_of(recording, filter_of(recording, line), false);
    if (strcmp(ids, expected) != 0)
        fail_msg("`%s` picks %s, not %s", line, ids, expected);
}

static void assert_refused(evr_recording *recording, const char *line, const char *message)
{
    evr_error error;
    if (evr_filter_from_line(recording, line, &error))
        fail_msg("`%s` was accepted", line);
    assert_contains(error.message, message);
}

static void names_match_exactly_or_by_glob(void **state)
{
    assert_picks(*state, "", "1234567");
    assert_picks(*state, "type=Hit", "234");
    assert_picks(*state, "Hit,Key", "12346");
    assert_picks(*state, "type!=S*", "12346");
    assert_picks(*state, "type=?ey", "16");
    assert_picks(*state, "handler=on_*", "13");
    assert_picks(*state, "handler!=on_hit,play", "12467");
    assert_picks(*state, "bus=ui", "4");
    assert_picks(*state, "source!=button type=Hit", "23");
    assert_picks(*state, "cause_handler=on_key", "2");
    assert_picks(*state, "site=hit.c", "3");
    assert_picks(*state, "site=fight/hit.c:42", "3");
    assert_picks(*state, "kind=input,timer", "167");
    assert_picks(*state, "outcome=unheard", "246");
}

static void ranges_include_both_ends(void **state)
{
    assert_picks(*state, "frame=1..2", "34567");
    assert_picks(*state, "frame=..0,2", "1267");
    assert_picks(*state, "frame!=1", "1267");
    assert_picks(*state, "frame>2", "");
    assert_picks(*state, "id>2 id<=#5", "345");
    assert_picks(*state, "cause_event=1", "2");
    assert_picks(*state, "time=10ms..10.002ms", "345");
    assert_picks(*state, "time<10ms", "12");
    assert_picks(*state, "time>=20ms", "67");
    assert_picks(*state, "wait>5ms", "56");
}

static void duration_is_the_calls_when_a_handler_is_named(void **state)
{
    assert_picks(*state, "duration>1ms", "1");
    assert_picks(*state, "duration>1ms handler=on_key", "");
    assert_picks(*state, "duration=10us handler=on_*", "1");
    assert_picks(*state, "duration<=1us", "2456");
}

static void numbers_compare_exactly_at_their_own_precision(void **state)
{
    assert_picks(*state, ".id=18446744073709551615", "2");
    assert_picks(*state, ".id<18446744073709551615", "34");
    assert_picks(*state, ".id=0x3", "4");
    assert_picks(*state, "id=3", "3");
    assert_picks(*state, "at.x=0.1", "2");
    assert_picks(*state, "at.x>0.1", "");
    assert_picks(*state, "at.x=-2.5..0", "4");
    assert_picks(*state, "at.x=nan", "3");
    assert_picks(*state, "value<0", "5");
    assert_picks(*state, "value>6.5 value!=100", "16");
    assert_picks(*state, "critical=true", "3");
}

static void enums_arrays_text_and_blobs_match(void **state)
{
    assert_picks(*state, "element=VOID", "4");
    assert_picks(*state, "element=F*", "23");
    assert_picks(*state, "element>=FIRE element!=1", "2");
    assert_picks(*state, "cells=-5", "234");
    assert_picks(*state, "cells[0]<0", "4");
    assert_picks(*state, "cells[*]=1", "3");
    assert_picks(*state, "name='big orc'", "2");
    assert_picks(*state, "name=*", "23");
    assert_picks(*state, "name=\"a,b..\\*\\xff\"", "3");
    assert_picks(*state, "name=*\\**", "3");
    assert_picks(*state, "name!=big*", "34");
    assert_picks(*state, "data=abff", "4");
}

static void a_word_may_hold_several_terms_or_a_space(void **state)
{
    const char *const several[] = {"type=Hit at.x<1", "frame=1"}, *const spaced[] = {
                                                                      "name=big orc"};
    assert_string_equal(ids_of(*state, evr_filter_from_words(*state, several, 2, NULL), false),
                        "4");
    assert_string_equal(ids_of(*state, evr_filter_from_words(*state, spaced, 1, NULL), false), "2");
}

static void a_misspelt_name_lists_the_near_ones(void **state)
{
    assert_refused(*state, "typ=Hit", "typ=Hit: no key or field \"typ\"; did you mean \"type\"");
    assert_refused(*state, "value=1 type=Sonud", "no type \"Sonud\"; did you mean \"Sound\"");
    assert_refused(*state, "type=Hit,hit", "did you mean \"Hit\"");
    assert_refused(*state, "type=Z*", "choose from Hit, Key, Sound");
    assert_refused(*state, "handler=on_ky", "did you mean \"on_key\"");
    assert_refused(*state, "bus!=mian", "did you mean \"main\"");
    assert_refused(*state, "source=buton", "did you mean \"button\"");
    assert_refused(*state, "kind=imput", "did you mean \"input\"");
    assert_refused(*state, "critcal=true", "did you mean \"critical\"");
    assert_refused(*state, "element=FRIE", "did you mean \"FIRE\"");
    assert_refused(*state, "type=Key critical=true", "no type that was asked for has the field");
    assert_refused(*state, "cells[2]=1", "no key or field");
    assert_refused(*state, "type=\x1b[31m", "\\x1b[31m");
}

static void a_term_that_makes_no_sense_says_why(void **state)
{
    assert_refused(*state, "duration>5", "a unit");
    assert_refused(*state, "frame=x", "a whole number");
    assert_refused(*state, "frame=5..2", "the range is empty");
    assert_refused(*state, "value=5..2", "the range is empty");
    assert_refused(*state, "frame=1..2..3", "two ends");
    assert_refused(*state, "id=-1", "(the payload field is .id)");
    assert_refused(*state, "type>Hit", "no range");
    assert_refused(*state, "name>a", "not a number");
    assert_refused(*state, "value=many", "the field is a number");
    assert_refused(*state, "critical=2", "true or false");
    assert_refused(*state, "token=1", "secret");
    assert_refused(*state, "name=\"open", "never closed");
    assert_refused(*state, "value=", "a value is missing");
    assert_refused(*state, "value > 1", "with no spaces");
}

static void filters_past_the_limits_are_refused(void **state)
{
    evr_buffer line = {0};
    for (int i = 0; i <= EVR_FILTER_TERMS_MAX; i++)
        evr_buffer_add_text(&line, "Hit ");
    assert_refused(*state, evr_buffer_text(&line), "at most 64 terms");
    while (line.size <= EVR_FILTER_TEXT_MAX)
        evr_buffer_add_text(&line, "x");
    assert_refused(*state, evr_buffer_text(&line), "at most 8192 bytes");
    evr_buffer_free(&line);
}

static void assert_reads_only(evr_recording *recording, const char *line, uint64_t first,
                              uint64_t last)
{
    evr_filter *filter = filter_of(recording, line);
    const evr_range ids = evr_filter_ids(filter, recording);
    evr_filter_destroy(filter);
    assert_int_equal(ids.first, first);
    assert_int_equal(ids.last, last);
}

static void ranges_skip_the_events_outside_them(void **state)
{
    assert_reads_only(*state, "frame=1", 3, 5);
    assert_reads_only(*state, "time=11ms..12ms", 3, 5);
    assert_reads_only(*state, "frame>=1 id<5", 3, 4);
    assert_string_equal(ids_of(*state, filter_of(*state, "frame<2 Hit"), true), "432");
}

static bool cancel(void *context, uint64_t done, uint64_t total)
{
    *(uint64_t *)context = total - done;
    return false;
}

static void a_search_can_be_cancelled(void **state)
{
    (void)state;
    fixture *f = fixture_create(fresh_path(".evr"));
    for (int i = 0; i < 10000; i++)
        fixture_handled(f, "Tick", i, "on_tick", 1);
    evr_recording *recording = fixture_open(f);
    evr_filter *filter = filter_of(recording, "value=9999");
    uint64_t left = 0;
    evr_search search = evr_search_begin(recording, filter, (evr_monitor){cancel, &left});
    evr_stored_event event;
    assert_false(evr_search_next(&search, &event));
    assert_true(search.cancelled);
    assert_in_range(left, 1, 9999);
    evr_filter_destroy(filter);
    evr_recording_close(recording);
}

static void terms_need_what_they_ask_about_to_be_recorded(void **state)
{
    (void)state;
    evr_recording *recording = fixture_open(
        fixture_create_from(fresh_path(".evr"), (evr_setup){.lean = true, .untimed = true}));
    assert_refused(recording, "time>1s", "no timings");
    assert_refused(recording, "handler=x", "a lean recording");
    evr_recording_close(recording);
}

/* Skipping by range must never lose an event that a plain scan finds. */
static void random_lines_are_refused_or_agree_with_a_full_scan(void **state)
{
    static const char *const pieces[] = {
        "type",    "frame", "time", "id", ".id", "name", "cells", "[",     "0]",
        "element", "value", "=",    "=",  "=",   "!=",   "<",     ">=",    "..",
        ",",       " ",     "*",    "?",  "\"",  "'",    "\\",    "1",     "2",
        "5",       "ms",    "-",    ".",  "x",   "Hit",  "\xff",  "time>", "frame="};
    uint64_t seed = 4;
    int accepted = 0;
    for (int round = 0; round < 60000; round++) {
        evr_buffer line = {0};
        for (uint32_t count = 1 + random_below(&seed, 6); count--;)
            evr_buffer_add_text(&line, pieces[random_below(&seed, EVR_COUNT_OF(pieces))]);
        evr_filter *filter = evr_filter_from_line(*state, evr_buffer_text(&line), NULL);
        char expected[8] = "";
        evr_stored_event event;
        for (uint64_t id = 1; filter && evr_recording_event(*state, id, &event); id++)
            if (evr_filter_event(filter, &event))
                expected[strlen(expected)] = (char)('0' + id);
        accepted += filter != NULL;
        if (filter && strcmp(ids_of(*state, filter, false), expected) != 0)
            fail_msg("`%s` skips events", evr_buffer_text(&line));
        evr_buffer_free(&line);
    }
    assert_true(accepted > 500);
}

static void a_glob_of_many_stars_does_not_backtrack_without_end(void **state)
{
    (void)state;
    uint8_t text[2000];
    memset(text, 'a', sizeof text);
    const evr_bytes bytes = {text, sizeof text};
    assert_false(evr_glob_matches("*a*a*a*a*a*a*a*a*a*a*a*a*b", bytes));
    assert_true(evr_glob_matches("*a*a*a*a*a*a*a*a*a*a*a*a*", bytes));
    assert_true(evr_glob_matches("?", (evr_bytes){(const uint8_t *)"\xe6\x97\xa5", 3}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_match_exactly_or_by_glob),
        cmocka_unit_test(ranges_include_both_ends),
        cmocka_unit_test(duration_is_the_calls_when_a_handler_is_named),
        cmocka_unit_test(numbers_compare_exactly_at_their_own_precision),
        cmocka_unit_test(enums_arrays_text_and_blobs_match),
        cmocka_unit_test(a_word_may_hold_several_terms_or_a_space),
        cmocka_unit_test(a_misspelt_name_lists_the_near_ones),
        cmocka_unit_test(a_term_that_makes_no_sense_says_why),
        cmocka_unit_test(filters_past_the_limits_are_refused),
        cmocka_unit_test(ranges_skip_the_events_outside_them),
        cmocka_unit_test(a_search_can_be_cancelled),
        cmocka_unit_test(terms_need_what_they_ask_about_to_be_recorded),
        cmocka_unit_test(random_lines_are_refused_or_agree_with_a_full_scan),
        cmocka_unit_test(a_glob_of_many_stars_does_not_backtrack_without_end),
    };
    return cmocka_run_group_tests(tests, open_recording, close_recording);
}
