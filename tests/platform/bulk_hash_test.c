#include "tests/support/testing.h"

#include "platform/bulk_hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

static void every_processor_gives_the_same_hash(void **state)
{
    (void)state;
    static uint8_t bytes[5000];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)(i * i >> 3);
    for (size_t size = 0; size < sizeof bytes; size += 1 + size / 8)
        assert_int_equal(evr_bulk_hash(bytes + 1, size), XXH3_64bits(bytes + 1, size));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_processor_gives_the_same_hash),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
