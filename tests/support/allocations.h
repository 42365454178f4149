/* Making one allocation fail. The linker sends here the calls that our own code makes, on any
 * thread and in any fork, to malloc, calloc, realloc, strdup, strndup and aligned_alloc. To fail
 * each in turn:
 *
 *     for (size_t skipped = 0;; skipped++) {
 *         fail_allocation_after(skipped);
 *         do_the_work();
 *         if (!stop_failing_allocations())
 *             break;
 *     }
 */
#ifndef EVR_TESTS_ALLOCATIONS_H
#define EVR_TESTS_ALLOCATIONS_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

void fail_allocation_after(size_t successes);

/* Whether the failure happened. */
bool stop_failing_allocations(void);

/* How many have been asked for so far. */
size_t allocation_count(void);

#ifdef __cplusplus
}
#endif

#endif
