#include "tests/support/allocations.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdint.h>
#ifndef _WIN32
#include <sys/mman.h>
#endif

/* The library's writer and loader are forks, and their allocations count too. */
static struct {
    atomic_size_t count, failing;
} unshared = {.failing = SIZE_MAX}, *shared = &unshared;

#ifndef _WIN32
__attribute__((constructor(101))) static void share_counts(void)
{
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    shared->failing = SIZE_MAX;
}
#endif

void fail_allocation_after(size_t successes)
{
    shared->failing = shared->count + successes;
}

bool stop_failing_allocations(void)
{
    return atomic_exchange(&shared->failing, SIZE_MAX) < shared->count;
}

size_t allocation_count(void)
{
    return shared->count;
}

/* Relaxed, so that counting does not hide a race from ThreadSanitizer. */
static bool must_fail(void)
{
    if (atomic_fetch_add_explicit(&shared->count, 1, memory_order_relaxed) !=
        atomic_load_explicit(&shared->failing, memory_order_relaxed))
        return false;
    errno = ENOMEM;
    return true;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and parameter lists. */
#define WRAP(Result, name, parameters, arguments)                                                  \
    Result __real_##name parameters;                                                               \
    Result __wrap_##name parameters;                                                               \
    Result __wrap_##name parameters                                                                \
    {                                                                                              \
        return must_fail() ? NULL : __real_##name arguments;                                       \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

WRAP(void *, malloc, (size_t size), (size))
WRAP(void *, calloc, (size_t items, size_t size), (items, size))
WRAP(void *, realloc, (void *old, size_t size), (old, size))
WRAP(char *, strdup, (const char *text), (text))
#ifndef _WIN32
WRAP(void *, aligned_alloc, (size_t alignment, size_t size), (alignment, size))
WRAP(char *, strndup, (const char *text, size_t size), (text, size))
#endif
