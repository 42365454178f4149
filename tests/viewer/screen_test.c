/* The parts under the model: cells, the prompt, the key table and a program's console. */
#include "base/escape.h"
#include "tests/support/allocations.h"
#include "tests/viewer/harness.h"
#include "viewer/input/actions.h"
#include "viewer/input/prompt.h"
#include "viewer/replay/console.h"
#include "viewer/screen/pen.h"

static grid screen;
static evr_buffer text;
static console output;

static int release(void **state)
{
    (void)state;
    grid_free(&screen);
    evr_buffer_free(&text);
    console_free(&output);
    return 0;
}

static const char *screen_text(void)
{
    evr_buffer_clear(&text);
    grid_text(&screen, &text);
    return evr_buffer_text(&text);
}

/* The text in a field of this width, with a bar after it. */
static const char *in_field(int width, const char *written)
{
    grid_reset(&screen, width + 1, 1);
    pen line = pen_in(&screen, (rect){0, 0, width + 1, 1}, 0), field = pen_column(&line, width);
    pen_text(&field, STYLE_PLAIN, written);
    pen_text(&line, STYLE_PLAIN, "|");
    return screen_text();
}

static void text_is_measured_in_columns(void **state)
{
    (void)state;
    assert_string_equal(in_field(6, "日本"), "日本  |\n");
    assert_string_equal(in_field(6, "e\u0301a"), "e\u0301a    |\n");
    assert_string_equal(in_field(4, "abcd"), "abcd|\n");
    assert_string_equal(in_field(4, "abcde"), "abc…|\n");
    assert_string_equal(in_field(4, "日本語"), "日 …|\n");
    assert_string_equal(in_field(5, "日本語"), "日本…|\n");
}

static void controls_and_bad_bytes_are_spelt_out(void **state)
{
    (void)state;
    assert_string_equal(in_field(14, "\x1b[2J\n\xff"), "\\x1b[2J\\n\\xff |\n");
    assert_string_equal(in_field(15, "\xe2\x80\xae\xc2\x9b"), "\\u{202e}\\u{9b} |\n");
}

static void without_unicode_data_is_escaped_and_symbols_are_approximated(void **state)
{
    (void)state;
    screen.ascii = true;
    assert_string_equal(in_field(10, "é▸"), "\\u{e9}\\u{~|\n");
    grid_reset(&screen, 3, 1);
    pen writer = pen_in(&screen, (rect){0, 0, 3, 1}, 0);
    pen_text(&writer, STYLE_SYMBOL, "▸─▲");
    assert_string_equal(screen_text(), "+-^\n");
}

static void text_wraps_between_words_at_its_margin(void **state)
{
    (void)state;
    grid_reset(&screen, 12, 4);
    pen writer = pen_wrapping(&screen, (rect){0, 0, 12, 4}, 0);
    pen_text(&writer, STYLE_PLAIN, "x");
    pen_tab(&writer, 3);
    pen_text(&writer, STYLE_PLAIN, "one two ");
    pen_text(&writer, STYLE_BOLD, "three abcdefghijkl");
    assert_string_equal(screen_text(), "x  one two\n   three abc\n   defghijkl\n\n");
}

static void type_into(prompt *line, const wchar_t *keys)
{
    while (*keys)
        prompt_press(line, *keys++);
}

static void the_prompt_edits_whole_characters_and_remembers(void **state)
{
    (void)state;
    prompt line = {0};
    type_into(&line, L"one 日本\x02\x7fX\x05 two\x17!");
    assert_string_equal(line.text, "one X本 !");
    assert_int_equal(prompt_press(&line, PRESS_ENTER), PROMPT_ACCEPTED);
    prompt_begin(&line, "");
    prompt_press(&line, PRESS_UP);
    prompt_press(&line, PRESS_UP);
    assert_string_equal(line.text, "one X本 !");

    grid_reset(&screen, 7, 1);
    prompt_draw(&line, "/", &screen, (rect){0, 0, 7, 1});
    assert_string_equal(screen_text(), "/本 !\n");
    assert_int_equal(screen.caret_x, 5);

    for (int i = 0; i < PROMPT_CAPACITY; i++)
        prompt_press(&line, L'語');
    assert_true(strlen(line.text) < PROMPT_CAPACITY &&
                evr_utf8_is_valid(evr_text_bytes(line.text)));
    prompt_free(&line);
}

static void every_action_has_a_key_that_nothing_shadows(void **state)
{
    (void)state;
    bool bound[ACTION_QUIT + 1] = {true};
    for (const binding *entry = bindings; entry < bindings + binding_count; entry++)
        for (const shortcut *side = entry->sides; side < entry->sides + 2; side++)
            for (unsigned in = 1; in < IN_ANY_VIEW; in <<= 1)
                for (size_t i = 0;
                     i < EVR_COUNT_OF(side->keys) && side->keys[i] && entry->views & in; i++) {
                    assert_int_equal(action_for_key(side->keys[i], in), side->does);
                    bound[side->does] = true;
                }
    for (size_t i = 0; i < EVR_COUNT_OF(bound); i++)
        assert_true(bound[i]);
}

/* What a console of 8 by 3 shows, when the bytes arrive one at a time. */
static const char *after_output(const char *bytes)
{
    console_reset(&output, 8, 3);
    for (; *bytes; bytes++)
        console_write(&output, (evr_bytes){(const uint8_t *)bytes, 1});
    grid_reset(&screen, 8, console_rows(&output));
    console_draw(&output, 0, 0, &screen, (rect){0, 0, 8, screen.height});
    return screen_text();
}

static void a_programs_lines_wrap_and_scroll_back(void **state)
{
    (void)state;
    assert_string_equal(after_output("1\r\n2\r\nabcdefghij\r\n日本\r\n"),
                        "1\n2\nabcdefgh\nij\n日本\n");
    assert_string_equal(after_output("50%\r99x\b%\t!"), "99%    !\n");
}

static void a_programs_escape_sequences_draw_in_its_own_screen(void **state)
{
    (void)state;
    assert_string_equal(after_output("junk\x1b[H\x1b[J\x1b[2;3Hab\x1b[999;999Hz"),
                        "\n  ab\n       z\n");
    assert_string_equal(after_output("abcdef\x1b[3G\x1b[2P\x1b[@"), "ab ef\n");
    assert_string_equal(after_output("a\r\nb\r\nc\x1b[2;3r\x1b[3H\nd"), "a\nc\nd\n");
    assert_string_equal(after_output("a\r\nb\x1b[H\x1b[L"), "\na\nb\n");
    assert_string_equal(after_output("\x1b)0\x0elqk\x0fq"), "┌─┐q\n");
    assert_string_equal(after_output("\x1b]0;title\aa\xff\xe2\x80\xae"
                                     "b"),
                        "a??b\n");
    assert_string_equal(after_output("log\r\n\x1b[?1049h\x1b[2Hgame\x1b[?1049lbye"),
                        "log\n\ngame\n\nbye\n");

    after_output("\x1b[1;31ma\x1b[0;44mb\x1b[mc");
    assert_int_equal(screen.cells.items[0].style, STYLE_RED | STYLE_BOLD);
    assert_int_equal(screen.cells.items[1].style, STYLE_BLUE | STYLE_REVERSE);
    assert_int_equal(screen.cells.items[2].style, STYLE_PLAIN);
}

static void a_programs_text_keeps_its_widths_marks_and_symbols(void **state)
{
    (void)state;
    assert_string_equal(after_output("abcdefg日x"), "abcdefg\n日x\n");
    assert_string_equal(after_output("🥱x\x1b[3Gy"), "🥱y\n");
    assert_string_equal(after_output("abcdefge\u0301か\u3099x"), "abcdefge\u0301\nか\u3099x\n");
    assert_string_equal(after_output("\x1b(00hyé\x1b(B0"), "█░≤é0\n");
    assert_string_equal(after_output("a\r\nb\x1b[H\x1b[M"), "b\n");
    assert_string_equal(after_output("\x1bktitle\x1b\\a\x1b]unended\r\nb"), "a\n b\n");

    after_output("\x1b[3ma\x1b[0;4;38;5;10mb\x1b[0;44m\x1b[K");
    assert_int_equal(screen.cells.items[0].style, STYLE_REVERSE);
    assert_int_equal(screen.cells.items[1].style, STYLE_GREEN | STYLE_UNDERLINE);
    assert_int_equal(screen.cells.items[2].style, STYLE_PLAIN);
}

/* Each of these crashes or hangs libvterm 0.1.4, or overflows an integer in it. */
static void output_that_would_break_the_emulator_does_not_reach_it(void **state)
{
    (void)state;
    assert_string_equal(after_output("\x1b[;;;;;;;;;;;;;;;;;;;;;;;;;;;;;;;;;;;;;;;;ma"), "a\n");
    assert_string_equal(after_output("aa\x1b[2147483646Cb"), "aab\n");
    assert_string_equal(after_output("\x1b[ba"), "a\n");
    assert_string_equal(after_output("\xc2\x80\xc2\x80\x1b[Ka"), "??a\n");
    assert_string_equal(after_output("a\xe6z"), "a?z\n");
    assert_string_equal(after_output("\x1b([;;;;;;;;;;;;;;;;;;;;;;;m"),
                        ";;;;;;;;\n;;;;;;;;\n;;;;;;;m\n");
}

static void a_console_without_memory_shows_what_it_can(void **state)
{
    (void)state;
    static const int rows[] = {0, 3, 4}; /* with no screen, with no scrollback, and with both */
    for (size_t skipped = 0; skipped < EVR_COUNT_OF(rows); skipped++) {
        console_free(&output);
        fail_allocation_after(skipped);
        console_reset(&output, 8, 3);
        console_write(&output, evr_text_bytes("1\r\n2\r\n3\r\n4"));
        stop_failing_allocations();
        assert_int_equal(console_rows(&output), rows[skipped]);
    }
}

static void no_output_escapes_its_pane(void **state)
{
    (void)state;
    static const char *const pieces[] = {"\x1b[", "\x1b", ";",      "2",        "99999999999",
                                         "?1049", "日",   "\u0301", "\x1b[38;5"};
    uint64_t seed = 6;
    console_reset(&output, 8, 3);
    for (int round = 0; round < 100000; round++) {
        const uint8_t byte = (uint8_t)random_next(&seed);
        const uint32_t choice = random_below(&seed, 2 * EVR_COUNT_OF(pieces));
        console_write(&output, choice < EVR_COUNT_OF(pieces) ? evr_text_bytes(pieces[choice])
                                                             : (evr_bytes){&byte, 1});
        grid_reset(&screen, 7, 3);
        console_draw(&output, console_rows(&output) - 1, 1, &screen, (rect){1, 1, 5, 1});
        for (int i = 0; i < 21; i++) {
            const wchar_t shown = screen.cells.items[i].characters[0];
            assert_true(i > 7 && i < 13 ? !shown || pen_character_width(shown) > 0 : shown == L' ');
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(text_is_measured_in_columns, release),
        cmocka_unit_test_teardown(controls_and_bad_bytes_are_spelt_out, release),
        cmocka_unit_test_teardown(without_unicode_data_is_escaped_and_symbols_are_approximated,
                                  release),
        cmocka_unit_test_teardown(text_wraps_between_words_at_its_margin, release),
        cmocka_unit_test_teardown(the_prompt_edits_whole_characters_and_remembers, release),
        cmocka_unit_test(every_action_has_a_key_that_nothing_shadows),
        cmocka_unit_test_teardown(a_programs_lines_wrap_and_scroll_back, release),
        cmocka_unit_test_teardown(a_programs_escape_sequences_draw_in_its_own_screen, release),
        cmocka_unit_test_teardown(a_programs_text_keeps_its_widths_marks_and_symbols, release),
        cmocka_unit_test_teardown(output_that_would_break_the_emulator_does_not_reach_it, release),
        cmocka_unit_test_teardown(a_console_without_memory_shows_what_it_can, release),
        cmocka_unit_test_teardown(no_output_escapes_its_pane, release),
    };
    return cmocka_run_group_tests(tests, use_utf8, NULL);
}
