#include "tests/support/testing.h"

#include "base/escape.h"
#include "tools/testing/last_words.h"

static bool are_said(const evr_last_words *words, const char *output)
{
    return evr_last_words_are_in(words, evr_text_bytes(output));
}

static void random_names_that_begin_with_digits_are_seen_to_vary(void **state)
{
    (void)state;
    evr_last_words words = evr_last_words_of(evr_text_bytes("overdrawn\nwrote report-7IExXl\n"));
    evr_last_words_drop_unsteady(&words, evr_text_bytes("overdrawn\nwrote report-3kQzpW\n"));
    assert_true(are_said(&words, "overdrawn\nwrote report-mTqLxa\n"));
    assert_false(are_said(&words, "frozen\nwrote report-7IExXl\n"));
}

static void numbers_may_change_with_their_units(void **state)
{
    (void)state;
    const evr_last_words words = evr_last_words_of(evr_text_bytes("lost 12KiB at 0xfe after 30ms"));
    assert_true(are_said(&words, "lost 7B at 0x7f3a00c0ffee after 2s"));
    assert_false(are_said(&words, "kept 12KiB at 0xfe after 30ms"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_names_that_begin_with_digits_are_seen_to_vary),
        cmocka_unit_test(numbers_may_change_with_their_units)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
