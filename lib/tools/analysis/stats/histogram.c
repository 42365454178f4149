/* A timing's durations in a few bins, for showing. */
#include "tools/analysis/stats/stats.h"

/* A coarser scale than the summary's, with eight steps to a doubling. Each step begins where a
 * bucket does, so the bins' counts are exact. */
static size_t step_of_bucket(size_t bucket)
{
    const uint64_t duration_ns = evr_summary_bucket_ns(bucket);
    if (duration_ns < 16)
        return (size_t)duration_ns;
    const unsigned shift = 60u - (unsigned)__builtin_clzll(duration_ns);
    return (size_t)shift * 8 + (size_t)(duration_ns >> shift);
}

static uint64_t step_ns(size_t step)
{
    if (step < 16)
        return step;
    return step / 8 > 60 ? INT64_MAX : (uint64_t)(step % 8 + 8) << (step / 8 - 1);
}

size_t evr_timing_histogram(const evr_timing *timing, evr_histogram_bin *bins, size_t capacity)
{
    const uint64_t *counts = timing->sum.buckets.items;
    size_t first = 0, end = timing->sum.buckets.count;
    while (first < end && !counts[first])
        first++;
    while (first < end && !counts[end - 1])
        end--;
    if (first == end || !capacity)
        return 0;

    const size_t low = step_of_bucket(first), high = step_of_bucket(end - 1);
    size_t stride = 1;
    while (high / stride - low / stride >= capacity)
        stride *= 2;
    const size_t base = low / stride, used = high / stride - base + 1;
    for (size_t i = 0; i < used; i++)
        bins[i] = (evr_histogram_bin){.from_ns = step_ns((base + i) * stride),
                                      .to_ns = step_ns((base + i + 1) * stride)};
    for (size_t bucket = first; bucket < end; bucket++)
        bins[step_of_bucket(bucket) / stride - base].count += counts[bucket];
    return used;
}
