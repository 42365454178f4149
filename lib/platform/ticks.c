/* On x86-64 a tick is a count of the time-stamp counter, provided that its rate is constant and the
 * kernel trusts it. The rate is measured once, by reading the counter and the monotonic clock
 * together, twice and 2 ms apart. Everywhere else a tick is a nanosecond of the monotonic clock. */
#include "platform/ticks.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

atomic_bool evr_ticks_use_counter;

static uint64_t tick_ns = UINT64_C(1) << 32;

#ifdef __x86_64__
#include <cpuid.h>

/* The processor says whether the rate is constant. The kernel compares the counter across cores,
 * and stops using it as its own clock if it drifts. */
static bool counter_is_invariant(void)
{
    unsigned unused[3], power_features = 0;
    char source[8] = "";
    FILE *file = fopen("/sys/devices/system/clocksource/clocksource0/current_clocksource", "re");
    const bool kernel_uses_it =
        file && fgets(source, sizeof source, file) && !strcmp(source, "tsc\n");
    if (file)
        fclose(file);
    return kernel_uses_it &&
           __get_cpuid(0x80000007, &unused[0], &unused[1], &unused[2], &power_features) &&
           (power_features >> 8 & 1);
}

typedef struct sample {
    uint64_t ticks, ns;
} sample;

/* Reads the clock between two reads of the counter. The thread may be interrupted in between, so
 * this tries several times and keeps the try in which the two were closest. */
static sample take_sample(void)
{
    sample best = {0};
    uint64_t best_width = UINT64_MAX;
    for (int attempt = 0; attempt < 16; attempt++) {
        const uint64_t before = __builtin_ia32_rdtsc(), ns = evr_monotonic_ns();
        const uint64_t width = __builtin_ia32_rdtsc() - before;
        if (width < best_width) {
            best_width = width;
            best = (sample){before + width / 2, ns};
        }
    }
    return best;
}

static void calibrate(void)
{
    __extension__ typedef unsigned __int128 wide;
    if (!counter_is_invariant())
        return;
    const sample first = take_sample();
    evr_sleep_ns(2000000);
    const sample second = take_sample();
    if (second.ticks <= first.ticks)
        return;
    tick_ns = (uint64_t)(((wide)(second.ns - first.ns) << 32) / (second.ticks - first.ticks));
    evr_ticks_use_counter = true;
}
#else
static void calibrate(void)
{
}
#endif

uint64_t evr_ticks_choose(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, calibrate);
    return tick_ns;
}
