/* An assertion that aborts, which a fuzzer and a test both notice. */
#ifndef EVR_TESTS_REQUIRE_H
#define EVR_TESTS_REQUIRE_H

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define REQUIRE(condition) ((condition) ? (void)0 : give_up(__FILE__, __LINE__, #condition))

static inline _Noreturn void give_up(const char *file, int line, const char *why)
{
    dprintf(STDERR_FILENO, "%s:%d: %s\n", file, line, why);
    abort();
}

#endif
