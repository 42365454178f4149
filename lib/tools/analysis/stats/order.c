/* Sorting a table of statistics. */
#include "tools/analysis/stats/stats.h"

#include <stdlib.h>
#include <string.h>

const char *const evr_stats_key_names[EVR_STATS_KEYS + 1] = {"name", "count", "total", "self",
                                                             "p50",  "p99",   "max"};

static uint64_t figure(const evr_stats_row *row, evr_stats_key key)
{
    const evr_timing *run = &row->run;
    const uint64_t figures[EVR_STATS_KEYS] = {
        [EVR_STATS_BY_COUNT] = row->count,      [EVR_STATS_BY_TOTAL] = run->sum.total_ns,
        [EVR_STATS_BY_SELF] = run->sum.self_ns, [EVR_STATS_BY_P50] = run->p50_ns,
        [EVR_STATS_BY_P99] = run->p99_ns,       [EVR_STATS_BY_MAX] = run->sum.max_ns};
    return figures[key];
}

typedef struct order {
    evr_stats_key key;
    bool reversed;
} order;

static int compare_rows(const void *left, const void *right, void *context)
{
    const order *by = context;
    const evr_stats_row *a = by->reversed ? right : left, *b = by->reversed ? left : right;
    if (figure(a, by->key) != figure(b, by->key))
        return figure(a, by->key) > figure(b, by->key) ? -1 : 1;
    const int by_name = strcmp(a->name, b->name);
    return by_name ? by_name : (a->id > b->id) - (a->id < b->id);
}

void evr_stats_sort(evr_stats_table *table, evr_stats_key key, bool reversed)
{
    if (table->count)
        qsort_r(table->items, table->count, sizeof *table->items, compare_rows,
                &(order){key, reversed});
}
