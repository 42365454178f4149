#include "tests/support/testing.h"

#include "base/nearest.h"

static void assert_advice(const char *wanted, const char *expected)
{
    static const char *const names[] = {"KeyRelease", "KeyPress", "Hit", "Hint", "Hot", "Hat", "x"};
    evr_nearest nearest = {.wanted = wanted};
    for (size_t i = 0; i < 2 * EVR_COUNT_OF(names); i++)
        evr_nearest_offer(&nearest, names[i % EVR_COUNT_OF(names)]);
    evr_buffer advice = {0};
    evr_nearest_describe(&nearest, "", &advice);
    assert_string_equal(evr_buffer_text(&advice), expected);
    evr_buffer_free(&advice);
}

static void slips_and_parts_are_suggested_nearest_first(void **state)
{
    (void)state;
    assert_advice("keyperss", "; did you mean \"KeyPress\"?");
    assert_advice("Key", "; did you mean \"KeyPress\" or \"KeyRelease\"?");
    assert_advice("hat", "; did you mean \"Hat\", \"Hit\" or \"Hot\"?");
}

static void unlike_names_are_not_suggested(void **state)
{
    (void)state;
    char huge[500] = "";
    memset(huge, 'z', sizeof huge - 1);
    assert_advice("Explosion", "");
    assert_advice("y", "");
    assert_advice("", "");
    assert_advice(huge, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slips_and_parts_are_suggested_nearest_first),
        cmocka_unit_test(unlike_names_are_not_suggested),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
