/* How a test's program hangs. */
#ifndef EVR_TESTS_HANGING_H
#define EVR_TESTS_HANGING_H

#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

/* The lock tells tests/e2e/hang_clock.c, if it is in use, to let time pass. */
static inline void begin_hang(void)
{
    const char *path = getenv("HANG_CLOCK_LOCK");
    if (path)
        flock(open(path, O_RDONLY), LOCK_EX);
}

__attribute__((noreturn)) static inline void hang(void)
{
    begin_hang();
    for (;;)
        pause();
}

#endif
