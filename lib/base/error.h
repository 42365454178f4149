/* Filling in an evr_error, and keeping errno. */
#ifndef EVR_BASE_ERROR_H
#define EVR_BASE_ERROR_H

#include "evr/status.h"

#include <errno.h>
#include <stdbool.h>

#define EVR_PRINTF(format_at, first_at) EVR_PRINTF_(format_at, first_at)

/* Fills `error`, which may be NULL. The arguments may point into its old message. */
void evr_error_set(evr_error *error, evr_status status, const char *format, ...) EVR_PRINTF(3, 4);

/* The same, as an expression that is false: `return EVR_FAIL(error, status, "...")`. */
#define EVR_FAIL(...) evr_false_((evr_error_set(__VA_ARGS__), 0))
#define EVR_FAIL_MEMORY(error) EVR_FAIL(error, EVR_ERROR_MEMORY, "out of memory")

static inline bool evr_false_(int unused)
{
    (void)unused;
    return false;
}

/* Restores errno at the end of the block, for calls that allocate or do I/O. */
#define EVR_KEEP_ERRNO                                                                             \
    const int kept_errno_ __attribute__((cleanup(evr_errno_restore), unused)) = errno

static inline void evr_errno_restore(const int *kept)
{
    errno = *kept;
}

#endif
