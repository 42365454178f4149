#include "base/escape.h"
#include "tests/support/testing.h"

static evr_buffer out, again;

static const char *quoted(const char *text)
{
    evr_buffer_clear(&out);
    evr_escape_quoted(&out, evr_text_bytes(text));
    return evr_buffer_text(&out);
}

static void ordinary_text_is_kept(void **state)
{
    (void)state;
    assert_string_equal(quoted("é 日本 🙂 'a'"), "\"é 日本 🙂 'a'\"");
    assert_string_equal(quoted(NULL), "\"\"");
}

static void what_a_terminal_would_obey_is_spelt_out(void **state)
{
    (void)state;
    assert_string_equal(quoted("\n\r\t\x1b\x7f\"\\"), "\"\\n\\r\\t\\x1b\\x7f\\\"\\\\\"");
    assert_string_equal(quoted("\xc2\x9b \xe2\x80\xae \xe2\x80\xac"),
                        "\"\\u{9b} \\u{202e} \\u{202c}\"");
}

static void malformed_utf8_is_shown_byte_by_byte(void **state)
{
    (void)state;
    assert_string_equal(quoted("\xc0\x80"), "\"\\xc0\\x80\"");
    assert_string_equal(quoted("\xed\xa0\x80"), "\"\\xed\\xa0\\x80\"");
    assert_string_equal(quoted("\xf4\x90\x80\x80"), "\"\\xf4\\x90\\x80\\x80\"");
    assert_string_equal(quoted("\xe6\x97z\xe6"), "\"\\xe6\\x97z\\xe6\"");
    assert_false(evr_utf8_is_valid(evr_text_bytes("a\xe6\x97")));
}

static void any_bytes_become_text_that_needs_no_more_escaping(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 5000; round++) {
        const uint64_t bytes = random_next(&seed);
        evr_buffer_clear(&out);
        evr_buffer_clear(&again);
        evr_escape(&out, (evr_bytes){(const uint8_t *)&bytes, sizeof bytes});
        evr_escape(&again, evr_buffer_bytes(&out));
        assert_true(evr_utf8_is_valid(evr_buffer_bytes(&out)));
        for (size_t i = 0; i < out.size; i++)
            assert_true(out.data[i] >= ' ' && out.data[i] != 0x7f);
        assert_string_equal(evr_buffer_text(&again), evr_buffer_text(&out));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ordinary_text_is_kept),
        cmocka_unit_test(what_a_terminal_would_obey_is_spelt_out),
        cmocka_unit_test(malformed_utf8_is_shown_byte_by_byte),
        cmocka_unit_test(any_bytes_become_text_that_needs_no_more_escaping),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
