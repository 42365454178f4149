#include "tests/support/clock.h"

#include "platform/shared.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static atomic_bool *_Atomic is_held;
static _Atomic pid_t holding_process;
static _Thread_local bool is_holder;

/* Takes the place of the C library's, in a program that links this file. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int clock_gettime(clockid_t clock, struct timespec *now)
{
    if (clock != CLOCK_MONOTONIC || !is_held || !*is_held ||
        (is_holder && holding_process == (pid_t)syscall(SYS_getpid)))
        return (int)syscall(SYS_clock_gettime, clock, now);
    *now = (struct timespec){.tv_sec = 1};
    return 0;
}

void hold_clock_of_other_threads(void)
{
    is_holder = true;
    if (!is_held)
        is_held = evr_shared_create(sizeof *is_held);
    holding_process = getpid();
    *is_held = true;
}

void release_clock(void)
{
    if (is_held)
        *is_held = false;
}
