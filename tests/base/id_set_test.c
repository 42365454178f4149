#include "tests/support/testing.h"

#include "base/id_set.h"

static void a_page_that_fills_is_freed_and_keeps_its_members(void **state)
{
    (void)state;
    evr_id_set set = {0};
    const uint64_t first = EVR_ID_PAGE_IDS - 10, end = 2 * EVR_ID_PAGE_IDS + 10;
    for (uint64_t id = first; id < end; id++) {
        assert_false(evr_id_set_has(&set, id));
        assert_true(evr_id_set_add(&set, id));
        assert_true(evr_id_set_add(&set, id));
    }
    assert_null(set.pages.items[1].bits);
    for (uint64_t id = 0; id < 2 * end; id++)
        assert_int_equal(evr_id_set_has(&set, id), id >= first && id < end);
    assert_false(evr_id_set_has(&set, UINT64_MAX));
    evr_id_set_free(&set);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_page_that_fills_is_freed_and_keeps_its_members),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
