#include "tests/support/testing.h"

#include "base/map.h"

static void map_agrees_with_an_array_under_random_changes(void **state)
{
    (void)state;
    uint64_t model[500] = {0}, seed = 1;
    evr_map map = {0};
    for (uint64_t step = 1; step < 50000; step++) {
        const uint32_t key = random_below(&seed, 500), probe = random_below(&seed, 500);
        model[key] = random_below(&seed, 2) ? step : 0;
        if (model[key])
            assert_true(evr_map_put(&map, key, step));
        else
            evr_map_remove(&map, key);
        assert_int_equal(evr_map_get(&map, probe), model[probe]);
    }
    evr_map_free(&map);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(map_agrees_with_an_array_under_random_changes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
