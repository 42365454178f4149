#include "tests/support/testing.h"

#include "platform/files.h"

#include <sys/mman.h>
#include <unistd.h>

static void a_reservation_is_whole_and_lines_up_with_its_file(void **state)
{
    (void)state;
    const size_t page = (size_t)sysconf(_SC_PAGESIZE), huge = page / 8 * page;
    for (size_t size = page; size < 4 * huge; size = 2 * size + page) {
        const size_t offset = huge + 3 * page;
        uint8_t *memory = evr_mapping_reserve(size, PROT_READ | PROT_WRITE, offset);
        assert_non_null(memory);
        if (size > huge)
            assert_int_equal((uintptr_t)memory % huge, offset % huge);
        assert_int_equal(memory[0]++, 0);
        assert_int_equal(memory[size - 1]++, 0);
        munmap(memory, size);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_reservation_is_whole_and_lines_up_with_its_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
