/* The cheapest steady counter that the machine has. */
#ifndef EVR_PLATFORM_TICKS_H
#define EVR_PLATFORM_TICKS_H

#include "base/own_calls.h"
#include "platform/system.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

/* Until evr_ticks_choose finds a counter that it can trust, a tick is a nanosecond. */
extern atomic_bool evr_ticks_use_counter;

/* Chooses the source of ticks, and returns the nanoseconds in one, times 2^32. */
uint64_t evr_ticks_choose(void);

static inline void evr_sleep_ns(uint64_t duration_ns)
{
    EVR_OWN_CALLS;
    const struct timespec duration = {(time_t)(duration_ns / 1000000000u),
                                      (long)(duration_ns % 1000000000u)};
    clock_nanosleep(CLOCK_MONOTONIC, 0, &duration, NULL);
}

static inline uint64_t evr_ticks(void)
{
#ifdef __x86_64__
    if (__builtin_expect(atomic_load_explicit(&evr_ticks_use_counter, memory_order_relaxed), 1))
        return __builtin_ia32_rdtsc();
#endif
    return evr_monotonic_ns();
}

#endif
