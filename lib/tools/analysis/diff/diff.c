/* Compares two recordings' counts and timings. */
#include "tools/analysis/diff/diff.h"

#include "tools/analysis/stats/stats.h"

#include <stdlib.h>
#include <string.h>

/* More than a median from the summaries can be wrong by. */
#define SUMMARY_ERROR 0.02

typedef struct comparison {
    const evr_diff_options *options;
    evr_diff *diff;
    bool is_screening; /* only to learn whether any handler may be slower */
} comparison;

static bool add_count(evr_diff *diff, const char *what, const char *name, uint64_t a, uint64_t b)
{
    if (a == b)
        return true;
    evr_count_change *change = EVR_ARRAY_PUSH(&diff->counts);
    if (change)
        *change = (evr_count_change){what, name, {a, b}};
    return change;
}

static bool add_slowdown(const comparison *c, const evr_stats_row *a, const evr_stats_row *b)
{
    const uint64_t fewest =
        a->run.sum.count < b->run.sum.count ? a->run.sum.count : b->run.sum.count;
    const uint64_t before_ns = a->run.p50_ns, after_ns = b->run.p50_ns;
    const double margin = c->is_screening ? SUMMARY_ERROR : 0;
    const double before = (double)before_ns * (1 - margin), after = (double)after_ns * (1 + margin);
    const double ratio = after / (before_ns ? before : 1);
    if (!fewest || after <= before || ratio <= c->options->ratio ||
        (after - before) * (double)fewest < (double)c->options->noise_ns)
        return true;
    evr_slowdown *slowdown = EVR_ARRAY_PUSH(&c->diff->slowdowns);
    if (slowdown)
        *slowdown = (evr_slowdown){a->name,
                                   {a->count, b->count},
                                   {before_ns, after_ns},
                                   {a->run.p99_ns, b->run.p99_ns},
                                   ratio};
    return slowdown;
}

static int by_ratio(const void *first, const void *second)
{
    const evr_slowdown *a = first, *b = second;
    if (a->ratio != b->ratio)
        return a->ratio > b->ratio ? -1 : 1;
    return strcmp(a->handler, b->handler);
}

/* Takes every row of that name off a sorted table; two layouts may share one. */
static uint64_t take_count(const evr_stats_table *table, size_t *at, const char *name)
{
    uint64_t count = 0;
    for (; *at < table->count && strcmp(table->items[*at].name, name) == 0; ++*at)
        count += table->items[*at].count;
    return count;
}

/* Sorts both tables by name, and walks them together as in a merge. */
static bool compare_tables(const comparison *c, bool are_handlers, evr_stats_table *a,
                           evr_stats_table *b)
{
    evr_stats_sort(a, EVR_STATS_BY_NAME, false);
    evr_stats_sort(b, EVR_STATS_BY_NAME, false);
    for (size_t i = 0, j = 0; i < a->count || j < b->count;) {
        int order = i == a->count ? 1 : -1;
        if (i < a->count && j < b->count)
            order = strcmp(a->items[i].name, b->items[j].name);
        const char *name = order <= 0 ? a->items[i].name : b->items[j].name;
        if (are_handlers && !order && c->diff->has_timings &&
            !add_slowdown(c, &a->items[i], &b->items[j]))
            return false;
        const uint64_t count_a = take_count(a, &i, name), count_b = take_count(b, &j, name);
        if (!(are_handlers && c->options->loose) &&
            !add_count(c->diff, are_handlers ? "handler" : "type", name, count_a, count_b))
            return false;
    }
    return true;
}

static bool compare_stats(evr_recording *const recordings[2], const comparison *c, evr_error *error)
{
    const evr_stats_options wanted = {
        .quick = c->is_screening, .tables_only = true, .monitor = c->options->monitor};
    evr_stats a = {0}, b = {0};
    const bool compared = evr_stats_compute(recordings[0], &wanted, &a, error) &&
                          evr_stats_compute(recordings[1], &wanted, &b, error) &&
                          ((compare_tables(c, false, &a.types, &b.types) &&
                            compare_tables(c, true, &a.handlers, &b.handlers)) ||
                           EVR_FAIL_MEMORY(error));
    evr_stats_free(&a);
    evr_stats_free(&b);
    if (c->diff->slowdowns.count)
        qsort(c->diff->slowdowns.items, c->diff->slowdowns.count, sizeof(evr_slowdown), by_ratio);
    return compared;
}

/* Exact medians take another pass over the events, which is spared if the summaries show that no
 * handler comes near being a slowdown. */
static bool compare_counts_and_times(evr_recording *const recordings[2],
                                     const evr_diff_options *options, evr_diff *diff,
                                     evr_error *error)
{
    const size_t totals = diff->counts.count;
    if (!compare_stats(recordings, &(comparison){options, diff, true}, error))
        return false;
    if (!diff->slowdowns.count)
        return true;
    diff->counts.count = totals;
    diff->slowdowns.count = 0;
    return compare_stats(recordings, &(comparison){options, diff, false}, error);
}

/* What no stream has can only be counted, and the text form and lean recordings lack it. */
static bool differ_outside_streams(const evr_diff *diff, const evr_run *a, const evr_run *b)
{
    if (!diff->has_timings || a->setup.format != b->setup.format ||
        (!diff->left_out[0] && !diff->left_out[1]))
        return false;
    const bool counts_are_partial =
        evr_gap_is_in(diff->gaps, EVR_GAP_NEW) || evr_gap_is_in(diff->gaps, EVR_GAP_IGNORED);
    return diff->left_out[0] != diff->left_out[1] || (!counts_are_partial && diff->counts.count);
}

bool evr_diff_compute(evr_recording *const recordings[2], const evr_diff_options *options,
                      evr_diff *diff, evr_error *error)
{
    const evr_run *a = evr_recording_run(recordings[0]), *b = evr_recording_run(recordings[1]);
    if (!evr_diff_behaviour(recordings, options, diff, error))
        return false;
    diff->has_changes = options->sums_up && diff->has_first;
    const evr_changes_options wanted = {options->loose, options->ignore, options->monitor};
    if (diff->has_changes && !evr_changes_find(&diff->changes, recordings, &wanted, error))
        return false;
    if (!add_count(diff, "total", "frames", a->frames, b->frames) ||
        !add_count(diff, "total", "inputs", a->inputs, b->inputs) ||
        !add_count(diff, "total", "checks", a->checks, b->checks))
        return EVR_FAIL_MEMORY(error);
    diff->has_timings = !a->setup.lean && !b->setup.lean && !a->setup.untimed && !b->setup.untimed;
    if (!a->setup.lean && !b->setup.lean &&
        !compare_counts_and_times(recordings, options, diff, error))
        return false;
    if (diff->behaviour == EVR_BEHAVIOUR_SAME && differ_outside_streams(diff, a, b))
        diff->behaviour = EVR_BEHAVIOUR_DIFFERENT;
    diff->allowed = options->allowed;
    if (diff->behaviour == EVR_BEHAVIOUR_SAME && evr_gaps_block(diff->gaps, diff->allowed)) {
        diff->behaviour = EVR_BEHAVIOUR_UNDECIDED;
        diff->undecided_because = "nothing that was compared differs, but there is a gap";
    }
    return true;
}

void evr_diff_free(evr_diff *diff)
{
    evr_first_difference_clear(&diff->first);
    evr_changes_free(&diff->changes);
    free(diff->counts.items);
    free(diff->slowdowns.items);
    *diff = (evr_diff){0};
}
