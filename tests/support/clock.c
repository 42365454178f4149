#include "tests/support/clock.h"

#include "platform/shared.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    SECOND_NS = 1000000000
};

static _Atomic uint64_t *_Atomic held_ns; /* 0 while the clock runs */
static _Atomic pid_t holding_process;
static _Thread_local bool is_holder;
static atomic_bool spares_all_threads;

/* Takes the place of the C library's, in a program that links this file. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int clock_gettime(clockid_t clock, struct timespec *now)
{
    const uint64_t at_ns = held_ns ? *held_ns : 0;
    if (clock != CLOCK_MONOTONIC || !at_ns ||
        ((is_holder || spares_all_threads) && holding_process == (pid_t)syscall(SYS_getpid)))
        return (int)syscall(SYS_clock_gettime, clock, now);
    *now = (struct timespec){(time_t)(at_ns / SECOND_NS), (long)(at_ns % SECOND_NS)};
    return 0;
}

void hold_clock_of_other_threads(void)
{
    is_holder = true;
    if (!held_ns)
        held_ns = evr_shared_create(sizeof *held_ns);
    holding_process = getpid();
    *held_ns = SECOND_NS;
}

void hold_clock_of_other_processes(void)
{
    spares_all_threads = true;
    hold_clock_of_other_threads();
}

void advance_held_clock(uint64_t step_ns)
{
    *held_ns += step_ns;
}

void release_clock(void)
{
    if (held_ns)
        *held_ns = 0;
    spares_all_threads = false;
}
