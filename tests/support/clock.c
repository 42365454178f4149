#include "tests/support/clock.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static atomic_bool is_held;
static _Thread_local bool is_holder;

/* Takes the place of the C library's, in a program that links this file. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int clock_gettime(clockid_t clock, struct timespec *now)
{
    if (clock != CLOCK_MONOTONIC || !is_held || is_holder)
        return (int)syscall(SYS_clock_gettime, clock, now);
    *now = (struct timespec){.tv_sec = 1};
    return 0;
}

void hold_clock_of_other_threads(void)
{
    is_holder = true;
    is_held = true;
}

void release_clock(void)
{
    is_held = false;
}
