#include "tools/analysis/state/plot.h"

#include "base/escape.h"
#include "types/print.h"

#include <math.h>

static void widen(evr_plot_span *span, long double low, long double high)
{
    span->low = span->has_number && span->low < low ? span->low : low;
    span->high = span->has_number && span->high > high ? span->high : high;
    span->has_number = true;
}

static void merge(evr_plot_bucket *into, const evr_plot_bucket *later)
{
    if (later->span.has_number)
        widen(&into->span, later->span.low, later->span.high);
    into->span.has_oddity |= later->span.has_oddity;
    into->span.has_change |= later->span.has_change;
    into->last = later->has_last ? later->last : into->last;
    into->has_last |= later->has_last;
}

static uint64_t bucket_of(const evr_plot *plot, uint64_t frame)
{
    const uint64_t within = frame < plot->last_frame ? frame : plot->last_frame;
    return within > plot->first_frame ? (within - plot->first_frame) >> plot->shift : 0;
}

void evr_plot_reach(evr_plot *plot, uint64_t last_frame)
{
    plot->last_frame = last_frame;
    for (; bucket_of(plot, last_frame) >= EVR_PLOT_BUCKETS; plot->shift++) {
        for (size_t i = 0; i < EVR_PLOT_BUCKETS / 2; i++) {
            plot->buckets[i] = plot->buckets[2 * i];
            merge(&plot->buckets[i], &plot->buckets[2 * i + 1]);
        }
        memset(plot->buckets + EVR_PLOT_BUCKETS / 2, 0, sizeof plot->buckets / 2);
    }
}

/* Returns the value if it is a finite number, or else NaN. */
static long double include(evr_plot *plot, evr_plot_span *span, const evr_part *value)
{
    evr_plot_extreme seen = {.leaf = evr_part_leaf(value)};
    if (!evr_part_number(value, &seen.bits))
        return NAN;
    seen.value = evr_bits_to_exact(seen.leaf->kind, seen.bits);
    if (!isfinite(seen.value)) {
        span->has_oddity = true;
        return NAN;
    }
    if (!plot->least.leaf || seen.value < plot->least.value)
        plot->least = seen;
    if (!plot->most.leaf || seen.value > plot->most.value)
        plot->most = seen;
    widen(span, seen.value, seen.value);
    return seen.value;
}

void evr_plot_add(evr_plot *plot, uint64_t frame, const evr_part *value, bool is_change)
{
    evr_plot_bucket *bucket = &plot->buckets[bucket_of(plot, frame)];
    if (frame < plot->first_frame) {
        bucket = &plot->entering;
        plot->least.leaf = plot->most.leaf = NULL;
    }
    bucket->last = include(plot, &bucket->span, value);
    bucket->has_last = true;
    bucket->span.has_change |= is_change;
}

void evr_plot_add_early(evr_plot *plot, uint64_t frame, const evr_part *value)
{
    include(plot, &plot->buckets[bucket_of(plot, frame)].span, value);
}

static uint64_t buckets_used(const evr_plot *plot)
{
    return bucket_of(plot, plot->last_frame) + 1;
}

void evr_plot_columns(const evr_plot *plot, uint64_t added_before, evr_plot_column *columns,
                      int width)
{
    const uint64_t used = buckets_used(plot);
    long double held = plot->entering.has_last ? plot->entering.last : NAN;
    for (uint64_t x = 0, next = 0; x < (uint64_t)width; x++) {
        /* With few frames a bucket has several columns, and only its first shows its changes. */
        const uint64_t first = x * used / (uint64_t)width, share = (x + 1) * used / (uint64_t)width;
        const uint64_t end = share > first ? share : first + 1;
        evr_plot_bucket whole = {0};
        for (; next < end; next++)
            merge(&whole, &plot->buckets[next]);
        const bool is_exact = added_before > plot->last_frame ||
                              plot->first_frame + (end << plot->shift) <= added_before;
        if (is_exact && !isnan(held))
            widen(&whole.span, held, held);
        held = whole.has_last ? whole.last : held;
        columns[x] =
            (evr_plot_column){whole.span, plot->first_frame + (first << plot->shift), is_exact};
    }
}

int evr_plot_column_of(const evr_plot *plot, uint64_t frame, int width)
{
    const uint64_t used = buckets_used(plot), bucket = bucket_of(plot, frame);
    const uint64_t last = ((bucket + 1) * (uint64_t)width - 1) / used;
    const uint64_t first = (bucket * (uint64_t)width + used - 1) / used;
    return (int)(first < last ? (first + last) / 2 : last);
}

/* Each row has two levels, and 0 is the bottom. */
static int level_of(const evr_plot *plot, long double value, int height)
{
    const long double least = plot->least.value, range = plot->most.value - least;
    return range > 0 ? (int)lroundl((value - least) / range * (2 * height - 1)) : height - 1;
}

wchar_t evr_plot_symbol(const evr_plot *plot, const evr_plot_column *column, int row, int height,
                        bool is_ascii)
{
    const evr_plot_span *span = &column->span;
    if (span->has_oddity && !row)
        return L'!';
    if (!plot->least.leaf)
        return span->has_change ? L'|' : L' ';
    if (!span->has_number)
        return L' ';
    const int low = level_of(plot, span->low, height), high = level_of(plot, span->high, height);
    const int bottom = 2 * (height - 1 - row);
    if (!column->is_exact && (low / 2 == bottom / 2 || high / 2 == bottom / 2))
        return is_ascii ? L'o' : L'·';
    if (!column->is_exact)
        return L' ';
    const bool has_bottom = low <= bottom && bottom <= high;
    const bool has_top = low <= bottom + 1 && bottom + 1 <= high;
    return (is_ascii ? L" _-#" : L" ▄▀█")[has_bottom + 2 * has_top];
}

void evr_plot_say_extreme(evr_buffer *out, const evr_plot_extreme *extreme)
{
    const char *name = evr_enum_name(extreme->leaf, extreme->bits);
    if (name)
        evr_escape_text(out, name);
    else
        evr_print_number(out, extreme->leaf->kind, extreme->bits);
}
