#include "tests/support/allocations.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdint.h>

static atomic_size_t count;
static atomic_size_t failing = SIZE_MAX;

void fail_allocation_after(size_t successes)
{
    failing = count + successes;
}

bool stop_failing_allocations(void)
{
    return atomic_exchange(&failing, SIZE_MAX) < count;
}

size_t allocation_count(void)
{
    return count;
}

/* Relaxed, so that counting does not hide a race from ThreadSanitizer. */
static bool must_fail(void)
{
    if (atomic_fetch_add_explicit(&count, 1, memory_order_relaxed) !=
        atomic_load_explicit(&failing, memory_order_relaxed))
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
WRAP(void *, aligned_alloc, (size_t alignment, size_t size), (alignment, size))
WRAP(char *, strdup, (const char *text), (text))
WRAP(char *, strndup, (const char *text, size_t size), (text, size))
