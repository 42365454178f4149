#include "tests/support/testing.h"

#include "base/buffer.h"
#include "base/quantity.h"

static void quantities_are_read_with_their_units(void **state)
{
    (void)state;
    uint64_t number;
    assert_true(evr_parse_count("18446744073709551615", &number) && number == UINT64_MAX);
    assert_true(evr_parse_size("64M", &number) && number == 64 << 20);
    assert_true(evr_parse_size("1.5kib", &number) && number == 1536);
    assert_true(evr_parse_duration_ns("16.7ms", &number) && number == 16700000);
    assert_true(evr_parse_duration_ns("2", &number) && number == 2000000000);
}

static void anything_but_a_plain_quantity_is_refused(void **state)
{
    (void)state;
    static const char *const texts[] = {"",    " 1",  "1 ",  "-1",    "+1", "0x10",
                                        "1e3", "inf", "nan", "1.2.3", ".",  "1x"};
    uint64_t number;
    double real;
    for (size_t i = 0; i < EVR_COUNT_OF(texts); i++) {
        assert_false(evr_parse_count(texts[i], &number));
        assert_false(evr_parse_size(texts[i], &number));
        assert_false(evr_parse_duration_ns(texts[i], &number));
        assert_false(evr_parse_real(texts[i], &real));
    }
    assert_false(evr_parse_count("18446744073709551616", &number));
    assert_false(evr_parse_size("99999999T", &number));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quantities_are_read_with_their_units),
        cmocka_unit_test(anything_but_a_plain_quantity_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
