#include "tests/support/testing.h"

#include "store/rows/digits.h"

#include <inttypes.h>
#include <stdio.h>

static void digits_agree_with_printf_at_every_width(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 200000; round++) {
        const uint64_t value = random_next(&seed) >> (5 + random_below(&seed, 59));
        const uint32_t width = evr_digits_needed(value) + random_below(&seed, 2);
        char expected[32];
        uint8_t written[32] = {0};
        uint64_t faults = 0;
        assert_int_equal(snprintf(expected, sizeof expected, "%.*" PRIu64, (int)width, value),
                         width);
        assert_ptr_equal(evr_digits_put(written, width, value), written + width);
        assert_memory_equal(written, expected, width);
        assert_int_equal(evr_digits_get(written, width, &faults), value);
        assert_int_equal(faults, 0);
    }
}

static void any_other_byte_is_a_fault(void **state)
{
    (void)state;
    for (uint32_t width = 1; width <= 12; width++) {
        for (unsigned byte = 0; byte < 256; byte++) {
            uint8_t text[32] = "123456789012";
            uint64_t faults = 0;
            text[byte % width] = (uint8_t)byte;
            evr_digits_get(text, width, &faults);
            assert_int_equal(faults != 0, byte < '0' || byte > '9');
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(digits_agree_with_printf_at_every_width),
        cmocka_unit_test(any_other_byte_is_a_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
