#include "tests/bus/script.h"
#include "tests/support/testing.h"

static void random_programs_make_the_calls_that_the_model_does(void **state)
{
    (void)state;
    evr_buffer expected = {0}, actual = {0};
    size_t bubbled = 0, invoked = 0, looped = 0;
    for (uint64_t seed = 1; seed <= 450; seed++) {
        evr_buffer_clear(&expected);
        evr_buffer_clear(&actual);
        run_on_model(seed, &expected);
        const routes taken = run_on_bus(seed, false, &actual);
        invoked += taken.invoked;
        looped += taken.looped;
        assert_same_log(&expected, &actual, seed);
        bubbled += strstr(evr_buffer_text(&actual), "phase 3") != NULL;
    }
    assert_true(bubbled > 100);
    assert_true(invoked > 10000);
    assert_true(looped > 10000);
    evr_buffer_free(&expected);
    evr_buffer_free(&actual);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_programs_make_the_calls_that_the_model_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
