/* The values of a text screen's checks, and how two screens are shown. */
#include "stream/screen_sides.h"

#include "base/escape.h"
#include "tests/support/testing.h"

enum {
    ROWS = 4,
    COLUMNS = 30
};

static void scribble(evr_screen *screen, uint64_t *seed)
{
    static const uint32_t characters[] = {' ', '{', '}', '+', 'x', '1', '/', 0xe9, 0x2500, 0x1f600};
    evr_screen_cell *cells = evr_screen_row(screen, (int)random_below(seed, ROWS));
    const uint32_t column = random_below(seed, COLUMNS / 2) * 2;
    const evr_look look = {random_below(seed, 4) ? 0 : random_below(seed, 2 * EVR_WIDE),
                           random_below(seed, 3) * 200, random_below(seed, 2)};
    for (uint32_t i = 0; i < 2; i++) {
        cells[column + i] = (evr_screen_cell){.look = look};
        const uint32_t count =
            random_below(seed, 4) ? 1 : 1 + random_below(seed, EVR_CELL_CHARACTERS);
        for (uint32_t at = 0; at < count && !(i && look.attributes & EVR_WIDE); at++)
            cells[column + i].characters[at] =
                characters[random_below(seed, EVR_COUNT_OF(characters))];
    }
}

static void assert_same(const evr_screen *a, const evr_screen *b)
{
    assert_int_equal(a->rows, b->rows);
    assert_int_equal(a->columns, b->columns);
    assert_memory_equal(a->cells, b->cells, (size_t)ROWS * COLUMNS * sizeof *a->cells);
}

static void changes_and_whole_screens_read_back_exactly(void **state)
{
    (void)state;
    uint64_t seed = 1;
    evr_screen drawn = {0}, followed = {0}, whole = {0};
    evr_buffer value = {0};
    assert_true(evr_screen_blank(&drawn, ROWS, COLUMNS) && evr_screen_copy(&followed, &drawn));
    for (int round = 0; round < 500; round++) {
        for (uint32_t count = random_below(&seed, 6); count; count--)
            scribble(&drawn, &seed);
        evr_buffer_clear(&value);
        for (int row = 0; row < ROWS; row++)
            evr_screen_write_row(&value, row, evr_screen_row(&followed, row),
                                 evr_screen_row(&drawn, row), COLUMNS);
        assert_true(evr_utf8_is_valid(evr_buffer_bytes(&value)));
        evr_screen_apply(&followed, evr_buffer_bytes(&value));
        assert_same(&followed, &drawn);
        evr_buffer_clear(&value);
        evr_screen_write_whole(&value, &drawn);
        evr_screen_apply(&whole, evr_buffer_bytes(&value));
        assert_same(&whole, &drawn);
    }
    evr_buffer_free(&value);
    evr_screen_free(&drawn);
    evr_screen_free(&followed);
    evr_screen_free(&whole);
}

static void any_value_is_shown_safely_and_within_bounds(void **state)
{
    (void)state;
    static const char *const pieces[] = {
        "\n",      "\n1,",      "\n39,190 ", "\n2,0 ", "99999999999",  "x",
        "3",       " ",         "{",         "}",      "{w}",          "{+}",
        "{r/300}", "\ncursor ", "\033[2J",   "\xff",   "\xe2\x80\xae", "\xf0\x9f\x98\x80"};
    uint64_t seed = 2;
    for (int round = 0; round < 100; round++) {
        evr_screen screens[2] = {{0}};
        evr_buffer text = {0}, values[2] = {{0}}, safe = {0};
        for (int side = 0; side < 2; side++) {
            evr_buffer_clear(&text);
            evr_buffer_printf(&text, "%ux%u\n", random_below(&seed, 50), random_below(&seed, 200));
            for (int i = 0; i < 300; i++)
                evr_buffer_add_text(&text, pieces[random_below(&seed, EVR_COUNT_OF(pieces))]);
            evr_screen_apply(&screens[side], evr_buffer_bytes(&text));
        }
        evr_buffer_clear(&text);
        evr_screens_side_by_side(&text, screens, "expected", "actual");
        assert_true(text.size < EVR_SIDES_TEXT);
        evr_screens_first_difference(screens, &text, values);
        evr_buffer_printf(&text, "%s%s\n", evr_buffer_text(&values[0]),
                          evr_buffer_text(&values[1]));
        evr_add_lines(&safe, "", evr_buffer_bytes(&text));
        assert_string_equal(evr_buffer_text(&safe), evr_buffer_text(&text));
        for (int side = 0; side < 2; side++) {
            evr_screen_free(&screens[side]);
            evr_buffer_free(&values[side]);
        }
        evr_buffer_free(&text);
        evr_buffer_free(&safe);
    }
}

static void coloured_spaces_are_shown_as_blocks(void **state)
{
    (void)state;
    evr_screen screens[2] = {{0}};
    evr_buffer text = {0};
    evr_screen_apply(&screens[0], evr_text_bytes("3x9\n0,0 top\n1,2 {/1}  \n"));
    evr_screen_apply(&screens[1], evr_text_bytes("3x9\n0,0 top\n1,3 {/1}  \n"));
    evr_screens_side_by_side(&text, screens, "A", "B");
    assert_string_equal(evr_buffer_text(&text), "     | A     | B\n"
                                                "   0 | top   | top\n"
                                                ">  1 |   ▒▒  |    ▒▒\n");
    evr_buffer_free(&text);
    evr_screen_free(&screens[0]);
    evr_screen_free(&screens[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(changes_and_whole_screens_read_back_exactly),
        cmocka_unit_test(any_value_is_shown_safely_and_within_bounds),
        cmocka_unit_test(coloured_spaces_are_shown_as_blocks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
