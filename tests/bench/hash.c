/* Usage: hash BYTES, while recording. Prints as JSON the median time of EVR_CHECK_BYTES on that
 * many bytes, and of XXH3 alone, which is compiled for this processor. They take turns. */
#include "platform/ticks.h"

#include <evr.h>
#include <stdio.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    ROUNDS = 101,
    REPEATS = 20
};

static volatile uint64_t latest_hash;

static void check(const uint8_t *bytes, size_t size)
{
    EVR_CHECK_BYTES("bytes", bytes, size);
}

static void hash(const uint8_t *bytes, size_t size)
{
    latest_hash = XXH3_64bits(bytes, size);
}

static double time_ns(void (*take)(const uint8_t *, size_t), uint8_t *bytes, size_t size)
{
    const uint64_t began_ns = evr_monotonic_ns();
    for (size_t i = 0; i < REPEATS; i++) {
        bytes[size / 2]++;
        take(bytes, size);
    }
    return (double)(evr_monotonic_ns() - began_ns) / REPEATS;
}

static int compare_times(const void *a, const void *b)
{
    const double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

static double median(double times[ROUNDS])
{
    qsort(times, ROUNDS, sizeof *times, compare_times);
    return times[ROUNDS / 2];
}

int main(int argc, char **argv)
{
    const size_t size = argc == 2 ? strtoull(argv[1], NULL, 10) : 0;
    uint8_t *bytes = size ? malloc(size) : NULL;
    if (!bytes)
        return 2;
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)(i * 31 >> 3);
    double check_ns[ROUNDS], xxh3_ns[ROUNDS];
    for (size_t round = 0; round < ROUNDS; round++) {
        check_ns[round] = time_ns(check, bytes, size);
        xxh3_ns[round] = time_ns(hash, bytes, size);
        evr_frame();
    }
    free(bytes);
    printf("{\"check_ns\": %.1f, \"xxh3_ns\": %.1f}\n", median(check_ns), median(xxh3_ns));
}
