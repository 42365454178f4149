#include "tests/support/testing.h"
#include "tools/analysis/wording/wording.h"

#define assert_says(say, value, expected)                                                          \
    do {                                                                                           \
        evr_buffer out = {0};                                                                      \
        say(&out, value);                                                                          \
        assert_string_equal(evr_buffer_text(&out), expected);                                      \
        evr_buffer_free(&out);                                                                     \
    } while (0)

static void durations_keep_three_digits_and_round_into_the_next_unit(void **state)
{
    (void)state;
    assert_says(evr_say_duration, 0, "0 ns");
    assert_says(evr_say_duration, 999, "999 ns");
    assert_says(evr_say_duration, 1005, "1.01 us");
    assert_says(evr_say_duration, 9996, "10.0 us");
    assert_says(evr_say_duration, 999499, "999 us");
    assert_says(evr_say_duration, 999500, "1.00 ms");
    assert_says(evr_say_duration, -16666667, "-16.7 ms");
    assert_says(evr_say_duration, 59000000000, "59.0 s");
    assert_says(evr_say_duration, 125000000000, "2m 05s");
    assert_says(evr_say_duration, 3720000000000, "1h 02m");
    assert_says(evr_say_duration, INT64_MIN, "-2562047h 47m");
}

static void counts_sizes_and_times_read_easily(void **state)
{
    (void)state;
    assert_says(evr_say_count, 1002003, "1,002,003");
    assert_says(evr_say_count, UINT64_MAX, "18,446,744,073,709,551,615");
    assert_says(evr_say_size, 1, "1 byte");
    assert_says(evr_say_size, 1250000, "1.25 MB");
    assert_says(evr_say_size, UINT64_MAX, "18446744 TB");
    assert_says(evr_say_time, 1250300999, "1.250300 s");
}

static int64_t parsed(const char *text)
{
    int64_t duration_ns;
    return evr_parse_duration_with_unit(text, &duration_ns) ? duration_ns : -1;
}

static void durations_are_read_exactly_or_refused(void **state)
{
    (void)state;
    assert_int_equal(parsed("0"), 0);
    assert_int_equal(parsed("1.5ms"), 1500000);
    assert_int_equal(parsed(".000000001s"), 1);
    assert_int_equal(parsed("0.5h"), 1800000000000);
    assert_int_equal(parsed("9223372036854775807ns"), INT64_MAX);
    const char *const refused[] = {
        "", "5", "ms", ".s", "-1s", "1 s", "1e3s", "9223372036854775808ns", "9999999h"};
    for (size_t i = 0; i < EVR_COUNT_OF(refused); i++)
        assert_int_equal(parsed(refused[i]), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(durations_keep_three_digits_and_round_into_the_next_unit),
        cmocka_unit_test(counts_sizes_and_times_read_easily),
        cmocka_unit_test(durations_are_read_exactly_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
