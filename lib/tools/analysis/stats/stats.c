/* The figures for handlers, types and zones come from one of two places. With a filter, or where
 * there are few enough events, the events are scanned, as often as exact percentiles need
 * (percentiles.h). Otherwise they come from the summaries that the recorder kept, whose percentiles
 * are approximate. Queues and frames are always scanned. */
#include "tools/analysis/stats/stats.h"

#include "base/map.h"
#include "tools/analysis/stats/frames.h"
#include "tools/analysis/stats/latency.h"
#include "tools/analysis/stats/percentiles.h"

#include <stdlib.h>

enum {
    ZONE_SCAN_MAX = 200000 /* marks, each of which takes a query */
};

/* A row while it is being counted. */
typedef struct row_totals {
    uint64_t count;
    evr_percentiles run;
    evr_percentiles wait;
    evr_percentiles latency;
} row_totals;

typedef struct totals_by_id {
    EVR_ARRAY(row_totals *) by_id; /* up to the capacity; NULL until something is counted */
    size_t *budget_bytes;
} totals_by_id;

typedef struct event_scan {
    evr_operation operation;
    evr_filter *filter;
    bool first_pass;
    totals_by_id handlers;
    totals_by_id types;
    totals_by_id zones;
} event_scan;

static row_totals *totals_at(totals_by_id *all, uint32_t id)
{
    if (!EVR_ARRAY_RESERVE(&all->by_id, (size_t)id + 1))
        return NULL;
    row_totals **one = &all->by_id.items[id];
    if (!*one && (*one = malloc(sizeof **one))) {
        const evr_percentiles empty = {.budget_bytes = all->budget_bytes};
        **one = (row_totals){.run = empty, .wait = empty, .latency = empty};
    }
    return *one;
}

static bool count_calls(event_scan *scan, const evr_stored_event *event, int64_t *self_ns)
{
    for (uint32_t i = 0; i < event->call_count; i++) {
        const evr_stored_call *call = &event->calls[i];
        *self_ns = (int64_t)((uint64_t)*self_ns + (uint64_t)call->self_ns);
        if (call->outcome == EVR_CALL_NONE || !evr_filter_call(scan->filter, call))
            continue;
        row_totals *handler = totals_at(&scan->handlers, call->handler);
        if (!handler ||
            !evr_percentiles_add(&handler->run, call->duration_ns, call->self_ns, event->id))
            return false;
        handler->count += scan->first_pass;
    }
    return true;
}

static bool count_event(event_scan *scan, const evr_stored_event *event)
{
    row_totals *type = totals_at(&scan->types, event->type->id);
    if (!type)
        return false;
    type->count += scan->first_pass;
    int64_t self_ns = 0;
    if (!count_calls(scan, event, &self_ns))
        return false;
    if (!evr_delivery_ended(event))
        return true;
    return evr_percentiles_add(&type->run, event->duration_ns, self_ns, event->id) &&
           (event->kind == EVR_EVENT_IMMEDIATE ||
            evr_percentiles_add(&type->wait, event->wait_ns, 0, event->id));
}

static bool count_latency(void *context, evr_type_id id, uint64_t input, int64_t latency_ns)
{
    row_totals *type = totals_at(&((event_scan *)context)->types, id);
    return type && evr_percentiles_add(&type->latency, latency_ns, 0, input);
}

/* It reads past the filter's last event for as long as an input's effects go on. */
static bool scan_events(event_scan *scan, evr_range ids)
{
    evr_latencies latencies = {.report = count_latency, .context = scan};
    const uint64_t size = ids.last - ids.first + 1;
    evr_stored_event event;
    bool ok = true;
    for (uint64_t id = ids.first; ok && (id <= ids.last || id <= latencies.last_needed) &&
                                  evr_recording_event(scan->operation.recording, id, &event);
         id++) {
        const bool wanted = id <= ids.last && evr_filter_event(scan->filter, &event);
        ok = evr_operation_tick(&scan->operation, id <= ids.last ? id - ids.first : size, size) &&
             (!wanted || count_event(scan, &event)) &&
             evr_latencies_add(&latencies, &event, wanted);
    }
    return evr_latencies_finish(&latencies) && ok &&
           !evr_recording_error(scan->operation.recording);
}

static bool scan_zones(event_scan *scan)
{
    evr_recording *recording = scan->operation.recording;
    if (evr_filter_picks_events(scan->filter))
        return true;
    const uint64_t last_frame = evr_filter_frames(scan->filter, recording).last;
    for (evr_record mark = {0}; evr_recording_mark(recording, EVR_RECORD_ZONE, mark.id, &mark) &&
                                mark.frame <= last_frame;) {
        if (!evr_operation_tick(&scan->operation, mark.id, evr_recording_run(recording)->marks))
            return false;
        if (!mark.zone.finished || !evr_filter_moment(scan->filter, mark.frame, mark.time_ns))
            continue;
        row_totals *zone = totals_at(&scan->zones, mark.name);
        if (!zone ||
            !evr_percentiles_add(&zone->run, mark.zone.duration_ns, mark.zone.self_ns, mark.id))
            return false;
        zone->count += scan->first_pass;
    }
    return !evr_recording_error(recording);
}

static bool end_pass(totals_by_id *all, bool *again)
{
    for (size_t id = 0; id < all->by_id.capacity; id++) {
        row_totals *one = all->by_id.items[id];
        if (one && !(evr_percentiles_end_pass(&one->run, again) &&
                     evr_percentiles_end_pass(&one->wait, again) &&
                     evr_percentiles_end_pass(&one->latency, again)))
            return false;
    }
    return true;
}

static bool count_by_scanning(event_scan *scan)
{
    const evr_range ids = evr_filter_ids(scan->filter, scan->operation.recording);
    scan->first_pass = true;
    for (bool again = true; again; scan->first_pass = false) {
        again = false;
        if (!scan_events(scan, ids) || !end_pass(&scan->handlers, &again) ||
            !end_pass(&scan->types, &again))
            return false;
    }
    return true;
}

static bool load_names(event_scan *scan, evr_name_role role, evr_summary_kind kind,
                       totals_by_id *all)
{
    evr_recording *recording = scan->operation.recording;
    const uint32_t names = evr_recording_run(recording)->names;
    for (uint32_t done = 0; done < names; done++) {
        if (!evr_operation_tick(&scan->operation, done, names) || evr_recording_error(recording))
            return false;
        if (evr_recording_name_role(recording, done + 1) != role)
            continue;
        row_totals *one = totals_at(all, done + 1);
        if (!one || !evr_recording_summary(recording, kind, done + 1, &one->run.timing.sum))
            return false;
        one->count = one->run.timing.sum.count;
    }
    return !evr_recording_error(recording);
}

/* Zones may be many where events are few, so they have their own choice between the two ways. */
static bool count_zones(event_scan *scan, const evr_stats_options *options, bool *inexact)
{
    const uint64_t marks = evr_recording_run(scan->operation.recording)->marks;
    if (!options->exact && evr_filter_is_empty(options->filter) &&
        (options->quick || marks > ZONE_SCAN_MAX))
        return load_names(scan, EVR_ROLE_ZONE, EVR_SUMMARY_ZONE, &scan->zones) &&
               end_pass(&scan->zones, inexact);
    scan->first_pass = true;
    for (bool again = true; again; scan->first_pass = false) {
        again = false;
        if (!scan_zones(scan) || !end_pass(&scan->zones, &again))
            return false;
    }
    return true;
}

static bool load_type(event_scan *scan, evr_type_id id)
{
    evr_recording *recording = scan->operation.recording;
    row_totals *type = totals_at(&scan->types, id);
    evr_summary published = {0};
    const bool ok =
        type && evr_recording_type(recording, id) &&
        evr_recording_summary(recording, EVR_SUMMARY_PUBLISHED, id, &published) &&
        evr_recording_summary(recording, EVR_SUMMARY_DELIVERY, id, &type->run.timing.sum) &&
        evr_recording_summary(recording, EVR_SUMMARY_WAIT, id, &type->wait.timing.sum) &&
        evr_recording_summary(recording, EVR_SUMMARY_LATENCY, id, &type->latency.timing.sum);
    if (ok)
        type->count = published.count;
    evr_summary_free(&published);
    return ok;
}

static bool count_from_summaries(event_scan *scan, bool *inexact)
{
    const evr_run *run = evr_recording_run(scan->operation.recording);
    if (!load_names(scan, EVR_ROLE_HANDLER, EVR_SUMMARY_HANDLER, &scan->handlers))
        return false;
    for (uint32_t done = 0; done < run->types; done++)
        if (!load_type(scan, done + 1))
            return false;
    return end_pass(&scan->handlers, inexact) && end_pass(&scan->types, inexact);
}

static void free_row(evr_stats_row *row)
{
    evr_summary_free(&row->run.sum);
    evr_summary_free(&row->wait.sum);
    evr_summary_free(&row->latency.sum);
}

/* Frees the subjects, whatever the result. */
static bool move_to_table(totals_by_id *all, evr_stats_table *table, uint64_t *total)
{
    bool ok = true;
    for (size_t id = 0; id < all->by_id.capacity; id++) {
        row_totals *one = all->by_id.items[id];
        if (!one)
            continue;
        evr_stats_row row = {.id = (uint32_t)id,
                             .name = "",
                             .count = one->count,
                             .run = evr_percentiles_take(&one->run),
                             .wait = evr_percentiles_take(&one->wait),
                             .latency = evr_percentiles_take(&one->latency)};
        free(one);
        *total += row.count;
        evr_stats_row *slot = row.count ? EVR_ARRAY_PUSH(table) : NULL;
        if (slot)
            *slot = row;
        else
            free_row(&row);
        ok &= slot || !row.count;
    }
    free(all->by_id.items);
    return ok;
}

static void name_and_sort(evr_recording *recording, evr_stats *stats)
{
    for (size_t i = 0; i < stats->handlers.count; i++)
        stats->handlers.items[i].name = evr_recording_name(recording, stats->handlers.items[i].id);
    for (size_t i = 0; i < stats->types.count; i++) {
        const evr_type_info *type = evr_recording_type(recording, stats->types.items[i].id);
        if (type)
            stats->types.items[i].name = type->layout->name;
    }
    for (size_t i = 0; i < stats->zones.count; i++) {
        evr_stats_row *zone = &stats->zones.items[i];
        evr_record slowest;
        zone->name = evr_recording_name(recording, zone->id);
        if (evr_recording_mark(recording, EVR_RECORD_ZONE, zone->run.sum.max_event - 1, &slowest))
            zone->max_frame = slowest.frame;
    }
    evr_stats_sort(&stats->zones, EVR_STATS_BY_TOTAL, false);
    evr_stats_sort(&stats->handlers, EVR_STATS_BY_TOTAL, false);
    evr_stats_sort(&stats->types, EVR_STATS_BY_TOTAL, false);
}

static evr_queue_stats *queue_of(evr_stats *stats, evr_map *queue_by_bus, evr_name_id bus)
{
    const uint64_t slot = evr_map_get(queue_by_bus, bus);
    if (slot)
        return &stats->queues.items[slot - 1];
    evr_queue_stats *queue = EVR_ARRAY_PUSH(&stats->queues);
    if (!queue)
        return NULL;
    *queue = (evr_queue_stats){.bus = bus};
    return evr_map_put(queue_by_bus, bus, stats->queues.count) ? queue : NULL;
}

static void count_swap(evr_queue_stats *queue, const evr_stored_swap *swap)
{
    const uint64_t depth = swap->delivered + swap->left;
    if (depth > queue->max_depth || !queue->swaps) {
        queue->max_depth = depth;
        queue->max_depth_frame = swap->frame;
    }
    queue->swaps++;
    queue->delivered += swap->delivered;
    queue->total_depth += depth;
    queue->carried_over += swap->left > 0;
}

static uint64_t first_swap_from(evr_recording *recording, uint64_t frame, uint64_t count)
{
    uint64_t low = 1, high = frame ? count + 1 : 1;
    for (evr_stored_swap swap; low < high;) {
        const uint64_t middle = low + (high - low) / 2;
        if (evr_recording_swap(recording, middle, &swap) && swap.frame < frame)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool add_queues(evr_operation *operation, const evr_filter *filter, evr_stats *stats)
{
    const evr_run *run = evr_recording_run(operation->recording);
    const evr_range frames = evr_filter_frames(filter, operation->recording);
    /* A lean recording keeps only some swaps, and nothing of what they delivered. */
    const uint64_t count = evr_run_is_traced(run) ? run->swaps : 0;
    const uint64_t first_frame =
        frames.first > run->stretch.frame ? frames.first : run->stretch.frame;
    evr_map queue_by_bus = {0};
    evr_stored_swap swap;
    bool ok = true;
    for (uint64_t id = first_swap_from(operation->recording, first_frame, count);
         ok && id <= count && evr_recording_swap(operation->recording, id, &swap) &&
         swap.frame <= frames.last;
         id++) {
        /* Each swap may have had a whole frame to verify. */
        operation->cancelled |= !evr_monitor_tick(operation->monitor, id, count);
        ok = !operation->cancelled;
        if (!ok || !swap.finished || swap.time_ns < run->stretch.time_ns ||
            !evr_filter_moment(filter, swap.frame, swap.time_ns))
            continue;
        evr_queue_stats *queue = queue_of(stats, &queue_by_bus, swap.bus);
        if (queue)
            count_swap(queue, &swap);
        ok = queue;
    }
    evr_map_free(&queue_by_bus);
    return ok;
}

bool evr_stats_compute(evr_recording *recording, const evr_stats_options *options, evr_stats *stats,
                       evr_error *error)
{
    *stats = (evr_stats){0};
    size_t budget_bytes = evr_stats_budget_bytes(options);
    event_scan scan = {.handlers.budget_bytes = &budget_bytes,
                       .types.budget_bytes = &budget_bytes,
                       .zones.budget_bytes = &budget_bytes,
                       .operation = {.recording = recording, .monitor = options->monitor},
                       .filter = options->filter};
    const bool scans =
        options->exact || !evr_filter_is_empty(options->filter) ||
        (!options->quick && evr_recording_run(recording)->events <= EVR_STATS_SCAN_MAX);
    bool inexact = false;
    bool ok = scans ? count_by_scanning(&scan) : count_from_summaries(&scan, &inexact);
    ok = ok && (options->tables_only || count_zones(&scan, options, &inexact));
    stats->exact = !inexact;
    ok &= move_to_table(&scan.zones, &stats->zones, &(uint64_t){0});
    ok &= move_to_table(&scan.handlers, &stats->handlers, &stats->calls);
    ok &= move_to_table(&scan.types, &stats->types, &stats->events);
    name_and_sort(recording, stats);
    if (!options->tables_only)
        ok = ok && add_queues(&scan.operation, options->filter, stats) &&
             evr_stats_add_frames(&scan.operation, options, stats);
    return evr_operation_end(&scan.operation, ok, error);
}

static void free_table(evr_stats_table *table)
{
    for (size_t i = 0; i < table->count; i++)
        free_row(&table->items[i]);
    free(table->items);
}

void evr_stats_free(evr_stats *stats)
{
    free_table(&stats->handlers);
    free_table(&stats->types);
    free_table(&stats->zones);
    free(stats->queues.items);
    evr_summary_free(&stats->frames.sum);
    free(stats->slowest_frames.items);
    *stats = (evr_stats){0};
}
