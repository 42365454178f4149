#include "base/map.h"
#include "store/rows/format.h"
#include "tests/support/testing.h"

static uint32_t take_digit(uint32_t *number, uint32_t base)
{
    const uint32_t digit = *number % base;
    *number /= base;
    return digit;
}

/* The builder knows an origin by its checksum alone, so a collision stores the wrong one. */
static void origins_with_small_ids_all_have_different_checksums(void **state)
{
    (void)state;
    evr_map seen = {0};
    for (uint32_t number = 0; number < 1 << 18; number++) {
        uint32_t rest = number;
        evr_origin_row origin = {.bus = take_digit(&rest, 4)};
        origin.type = take_digit(&rest, 8);
        origin.kind = take_digit(&rest, 4);
        origin.source = take_digit(&rest, 8);
        origin.site = take_digit(&rest, 8);
        origin.cause_handler = take_digit(&rest, 8);
        origin.level = take_digit(&rest, 4);
        assert_true(evr_map_put(&seen, evr_checksum_origin(&origin), 1));
    }
    const size_t count = seen.count;
    evr_map_free(&seen);
    assert_int_equal(count, 1 << 18);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(origins_with_small_ids_all_have_different_checksums),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
