#include "tools/analysis/stats/percentiles.h"

#include "base/assertion.h"
#include "base/varint.h"

#include <stdlib.h>

enum {
    SLOTS_LOG = 11,
    SLOTS = 1 << SLOTS_LOG
};

static bool keeps_durations(const evr_rank_search *search)
{
    return search->count <= SLOTS;
}

static unsigned slot_width_log(const evr_rank_search *search)
{
    return search->width_log > SLOTS_LOG ? search->width_log - SLOTS_LOG : 0;
}

static void add_to_search(evr_rank_search *search, uint64_t duration_ns)
{
    const uint64_t offset_ns = duration_ns - search->low_ns;
    if (!search->slots || offset_ns >> search->width_log)
        return;
    if (!keeps_durations(search))
        search->slots[offset_ns >> slot_width_log(search)]++;
    else if (search->seen < search->count)
        search->slots[search->seen++] = duration_ns;
}

static void add_to_searches(evr_percentiles *percentiles, uint64_t duration_ns)
{
    add_to_search(&percentiles->searches[0], duration_ns);
    add_to_search(&percentiles->searches[1], duration_ns);
}

static void keep(evr_percentiles *percentiles, uint64_t duration_ns)
{
    const size_t size = percentiles->kept.size;
    evr_varint_add(&percentiles->kept, duration_ns);
    if (!percentiles->kept.failed && percentiles->kept.size - size <= *percentiles->budget_bytes) {
        *percentiles->budget_bytes -= percentiles->kept.size - size;
        return;
    }
    evr_buffer_free(&percentiles->kept);
    percentiles->budget_bytes = NULL;
}

bool evr_percentiles_add(evr_percentiles *percentiles, int64_t duration_ns, int64_t self_ns,
                         uint64_t event)
{
    const uint64_t unsigned_ns = duration_ns > 0 ? (uint64_t)duration_ns : 0;
    if (percentiles->narrowing) {
        add_to_searches(percentiles, unsigned_ns);
        return true;
    }
    if (percentiles->budget_bytes)
        keep(percentiles, unsigned_ns);
    return evr_summary_add(&percentiles->timing.sum, unsigned_ns, (uint64_t)self_ns, event);
}

/* Returns the index that holds the search's rank, and makes its rank and count those within it. */
static size_t enter_slot(evr_rank_search *search, const uint64_t *counts, size_t size)
{
    EVR_ASSERT(size > 0);
    size_t at = 0;
    for (; at + 1 < size && counts[at] < search->rank; at++)
        search->rank -= counts[at];
    search->count = counts[at];
    return at;
}

static evr_rank_search begin_search(const evr_summary *sum, uint64_t percent)
{
    evr_rank_search search = {.rank = sum->count / 100 * percent +
                                      (sum->count % 100 * percent + 99) / 100};
    if (search.rank == sum->count || !sum->buckets.count)
        return (evr_rank_search){.low_ns = sum->max_ns};
    const size_t bucket = enter_slot(&search, sum->buckets.items, sum->buckets.count);
    search.low_ns = evr_summary_bucket_ns(bucket);
    search.width_log = bucket < 256 ? 0 : (unsigned)(bucket / 128 - 1);
    return search;
}

static int compare_durations(const void *left, const void *right)
{
    const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static void narrow(evr_rank_search *search)
{
    EVR_ASSERT(search->width_log > 0 && search->seen <= search->count);
    if (keeps_durations(search)) {
        qsort(search->slots, search->seen, sizeof *search->slots, compare_durations);
        if (search->rank <= search->seen)
            search->low_ns = search->slots[search->rank - 1];
        search->width_log = 0;
    } else {
        search->width_log = slot_width_log(search);
        search->low_ns += (uint64_t)enter_slot(search, search->slots, SLOTS) << search->width_log;
    }
    free(search->slots);
    search->slots = NULL;
}

static uint64_t best_guess_ns(const evr_rank_search *search, uint64_t max_ns)
{
    const uint64_t middle_ns = search->low_ns + (UINT64_C(1) << search->width_log) / 2;
    return middle_ns < max_ns ? middle_ns : max_ns;
}

static bool end_pass(evr_percentiles *percentiles, bool *again)
{
    evr_timing *timing = &percentiles->timing;
    for (size_t i = 0; i < EVR_COUNT_OF(percentiles->searches); i++) {
        evr_rank_search *search = &percentiles->searches[i];
        if (!percentiles->narrowing)
            *search = begin_search(&timing->sum, i ? 99 : 50);
        else if (search->slots)
            narrow(search);
        if (!search->width_log)
            continue;
        *again = true;
        search->slots =
            calloc(keeps_durations(search) ? search->count + 1 : SLOTS, sizeof *search->slots);
        if (!search->slots)
            return false;
    }
    percentiles->narrowing = true;
    timing->p50_ns = best_guess_ns(&percentiles->searches[0], timing->sum.max_ns);
    timing->p99_ns = best_guess_ns(&percentiles->searches[1], timing->sum.max_ns);
    return true;
}

bool evr_percentiles_end_pass(evr_percentiles *percentiles, bool *again)
{
    for (;;) {
        bool inexact = false;
        if (!end_pass(percentiles, &inexact))
            return false;
        if (!inexact || !percentiles->kept.size) {
            *again |= inexact;
            return true;
        }
        for (evr_scanner kept = {.rest = evr_buffer_bytes(&percentiles->kept)}; kept.rest.size;)
            add_to_searches(percentiles, evr_scan_varint(&kept));
    }
}

evr_timing evr_percentiles_take(evr_percentiles *percentiles)
{
    const evr_timing timing = percentiles->timing;
    free(percentiles->searches[0].slots);
    free(percentiles->searches[1].slots);
    evr_buffer_free(&percentiles->kept);
    *percentiles = (evr_percentiles){0};
    return timing;
}
