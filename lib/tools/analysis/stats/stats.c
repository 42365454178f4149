#include "tools/analysis/stats/stats.h"

#include "tools/analysis/stats/frames.h"
#include "tools/analysis/stats/latency.h"
#include "tools/analysis/stats/percentiles.h"
#include "tools/analysis/stats/queues.h"

#include <stdlib.h>

/* A row while it is being counted. */
typedef struct subject {
    uint64_t count;
    evr_tally run;
    evr_tally wait;
    evr_tally latency;
} subject;

typedef struct subjects {
    EVR_ARRAY(subject *) by_id; /* NULL until something is counted */
    size_t *room_bytes;
} subjects;

typedef struct census {
    evr_operation operation;
    evr_filter *filter;
    bool first_pass;
    subjects handlers;
    subjects types;
} census;

static subject *subject_at(subjects *all, uint32_t id)
{
    if (id >= all->by_id.count) {
        if (!EVR_ARRAY_RESERVE(&all->by_id, (size_t)id + 1))
            return NULL;
        all->by_id.count = (size_t)id + 1;
    }
    subject **one = &all->by_id.items[id];
    if (!*one && (*one = malloc(sizeof **one))) {
        const evr_tally empty = {.room_bytes = all->room_bytes};
        **one = (subject){.run = empty, .wait = empty, .latency = empty};
    }
    return *one;
}

static bool count_calls(census *c, const evr_stored_event *event, int64_t *self_ns)
{
    for (uint32_t i = 0; i < event->call_count; i++) {
        const evr_stored_call *call = &event->calls[i];
        *self_ns = (int64_t)((uint64_t)*self_ns + (uint64_t)call->self_ns);
        if (call->outcome == EVR_CALL_NONE || !evr_filter_call(c->filter, call))
            continue;
        subject *handler = subject_at(&c->handlers, call->handler);
        if (!handler || !evr_tally_add(&handler->run, call->duration_ns, call->self_ns, event->id))
            return false;
        handler->count += c->first_pass;
    }
    return true;
}

static bool count_event(census *c, const evr_stored_event *event)
{
    subject *type = subject_at(&c->types, event->type->id);
    if (!type)
        return false;
    type->count += c->first_pass;
    int64_t self_ns = 0;
    if (!count_calls(c, event, &self_ns))
        return false;
    if (!evr_delivery_ended(event))
        return true;
    return evr_tally_add(&type->run, event->duration_ns, self_ns, event->id) &&
           (event->kind == EVR_EVENT_IMMEDIATE ||
            evr_tally_add(&type->wait, event->wait_ns, 0, event->id));
}

static bool count_latency(void *context, evr_type_id id, uint64_t input, int64_t latency_ns)
{
    subject *type = subject_at(&((census *)context)->types, id);
    return type && evr_tally_add(&type->latency, latency_ns, 0, input);
}

/* It reads past the filter's last event for as long as an input's effects go on. */
static bool scan_events(census *c, evr_range ids)
{
    evr_latencies latencies = {.report = count_latency, .context = c};
    const uint64_t size = ids.last - ids.first + 1;
    evr_stored_event event;
    bool ok = true;
    for (uint64_t id = ids.first; ok && (id <= ids.last || id <= latencies.last_needed) &&
                                  evr_recording_event(c->operation.recording, id, &event);
         id++) {
        const bool wanted = id <= ids.last && evr_filter_event(c->filter, &event);
        ok = evr_operation_tick(&c->operation, id <= ids.last ? id - ids.first : size, size) &&
             (!wanted || count_event(c, &event)) && evr_latencies_see(&latencies, &event, wanted);
    }
    return evr_latencies_finish(&latencies) && ok && !evr_recording_error(c->operation.recording);
}

static bool end_pass(subjects *all, bool *again)
{
    for (size_t id = 0; id < all->by_id.count; id++) {
        subject *one = all->by_id.items[id];
        if (one &&
            !(evr_tally_end_pass(&one->run, again) && evr_tally_end_pass(&one->wait, again) &&
              evr_tally_end_pass(&one->latency, again)))
            return false;
    }
    return true;
}

static bool count_by_scanning(census *c)
{
    const evr_range ids = evr_filter_ids(c->filter, c->operation.recording);
    c->first_pass = true;
    for (bool again = true; again; c->first_pass = false) {
        again = false;
        if (!scan_events(c, ids) || !end_pass(&c->handlers, &again) || !end_pass(&c->types, &again))
            return false;
    }
    return true;
}

static bool load_handler(census *c, evr_name_id id)
{
    evr_recording *recording = c->operation.recording;
    if (evr_recording_name_role(recording, id) != EVR_ROLE_HANDLER)
        return !evr_recording_error(recording);
    subject *handler = subject_at(&c->handlers, id);
    if (!handler ||
        !evr_recording_summary(recording, EVR_SUMMARY_HANDLER, id, &handler->run.timing.sum))
        return false;
    handler->count = handler->run.timing.sum.count;
    return true;
}

static bool load_type(census *c, evr_type_id id)
{
    evr_recording *recording = c->operation.recording;
    subject *type = subject_at(&c->types, id);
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

static bool count_from_summaries(census *c, bool *inexact)
{
    const evr_run *run = evr_recording_run(c->operation.recording);
    for (uint32_t done = 0; done < run->names; done++)
        if (!evr_operation_tick(&c->operation, done, run->names) || !load_handler(c, done + 1))
            return false;
    for (uint32_t done = 0; done < run->types; done++)
        if (!load_type(c, done + 1))
            return false;
    return end_pass(&c->handlers, inexact) && end_pass(&c->types, inexact);
}

static void free_row(evr_stats_row *row)
{
    evr_summary_free(&row->run.sum);
    evr_summary_free(&row->wait.sum);
    evr_summary_free(&row->latency.sum);
}

/* Frees the subjects, whatever the result. */
static bool move_to_table(subjects *all, evr_stats_table *table, uint64_t *total)
{
    bool ok = true;
    for (size_t id = 0; id < all->by_id.count; id++) {
        subject *one = all->by_id.items[id];
        if (!one)
            continue;
        evr_stats_row row = {.id = (uint32_t)id,
                             .name = "",
                             .count = one->count,
                             .run = evr_tally_take(&one->run),
                             .wait = evr_tally_take(&one->wait),
                             .latency = evr_tally_take(&one->latency)};
        free(one);
        *total += row.count;
        evr_stats_row *place = row.count ? EVR_ARRAY_PUSH(table) : NULL;
        if (place)
            *place = row;
        else
            free_row(&row);
        ok &= place || !row.count;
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
    evr_stats_sort(&stats->handlers, EVR_STATS_BY_TOTAL, false);
    evr_stats_sort(&stats->types, EVR_STATS_BY_TOTAL, false);
}

bool evr_stats_compute(evr_recording *recording, const evr_stats_options *options, evr_stats *stats,
                       evr_error *error)
{
    *stats = (evr_stats){0};
    size_t room_bytes = evr_stats_room_bytes(options);
    census c = {.handlers.room_bytes = &room_bytes,
                .types.room_bytes = &room_bytes,
                .operation = {.recording = recording, .monitor = options->monitor},
                .filter = options->filter};
    const bool scans =
        options->exact || !evr_filter_is_empty(options->filter) ||
        (!options->quick && evr_recording_run(recording)->events <= EVR_STATS_SCAN_MAX);
    bool inexact = false;
    bool ok = scans ? count_by_scanning(&c) : count_from_summaries(&c, &inexact);
    stats->exact = !inexact;
    ok &= move_to_table(&c.handlers, &stats->handlers, &stats->calls);
    ok &= move_to_table(&c.types, &stats->types, &stats->events);
    name_and_sort(recording, stats);
    ok = ok && evr_stats_add_queues(&c.operation, options->filter, stats) &&
         evr_stats_add_frames(&c.operation, options, stats);
    return evr_operation_end(&c.operation, ok, error);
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
    free(stats->queues.items);
    evr_summary_free(&stats->frames.sum);
    free(stats->slowest_frames.items);
    *stats = (evr_stats){0};
}
