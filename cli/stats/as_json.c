/* schemas/stats.schema.json describes this. */
#include "cli/stats/report.h"
#include "tools/formats/json.h"

typedef struct writer {
    evr_json json;
    const evr_stats_report *report;
    bool timed;
} writer;

static void write_histogram(evr_json *json, const evr_timing *timing)
{
    evr_histogram_bin bins[EVR_REPORT_BINS];
    const size_t count = evr_timing_histogram(timing, bins, EVR_COUNT_OF(bins));
    evr_json_array(json, "histogram");
    for (size_t i = 0; i < count; i++) {
        evr_json_object(json, NULL);
        evr_json_uint(json, "from_ns", bins[i].from_ns);
        evr_json_uint(json, "to_ns", bins[i].to_ns);
        evr_json_uint(json, "count", bins[i].count);
        evr_json_end(json);
    }
    evr_json_end(json);
}

typedef enum timing_kind {
    RUN_TIME,
    DELAY,
    FRAME_TIME
} timing_kind;

static void write_timing(writer *w, const char *key, const evr_timing *timing, timing_kind kind)
{
    evr_json *json = &w->json;
    if (!w->timed || !timing->sum.count) {
        evr_json_null(json, key);
        return;
    }
    evr_json_object(json, key);
    evr_json_uint(json, "count", timing->sum.count);
    evr_json_uint(json, "total_ns", timing->sum.total_ns);
    if (kind == RUN_TIME)
        evr_json_uint(json, "self_ns", timing->sum.self_ns);
    evr_json_uint(json, "p50_ns", timing->p50_ns);
    evr_json_uint(json, "p99_ns", timing->p99_ns);
    evr_json_uint(json, "max_ns", timing->sum.max_ns);
    evr_json_uint(json, kind == FRAME_TIME ? "max_frame" : "max_event", timing->sum.max_event);
    if (w->report->histograms)
        write_histogram(json, timing);
    evr_json_end(json);
}

static void write_table(writer *w, const char *key, const evr_stats_table *table, bool of_types)
{
    evr_json_array(&w->json, key);
    for (size_t i = 0; i < table->count && i < w->report->top; i++) {
        const evr_stats_row *row = &table->items[i];
        evr_json_object(&w->json, NULL);
        evr_json_string(&w->json, "name", row->name);
        evr_json_uint(&w->json, "count", row->count);
        write_timing(w, "time", &row->run, RUN_TIME);
        if (of_types) {
            write_timing(w, "wait", &row->wait, DELAY);
            write_timing(w, "latency", &row->latency, DELAY);
        }
        evr_json_end(&w->json);
    }
    evr_json_end(&w->json);
}

static void write_queue(evr_json *json, evr_recording *recording, const evr_queue_stats *queue)
{
    evr_json_object(json, NULL);
    evr_json_string(json, "bus", evr_recording_name(recording, queue->bus));
    evr_json_uint(json, "swaps", queue->swaps);
    evr_json_uint(json, "delivered", queue->delivered);
    evr_json_double(json, "mean_depth", (double)queue->total_depth / (double)queue->swaps);
    evr_json_uint(json, "max_depth", queue->max_depth);
    evr_json_uint(json, "max_depth_frame", queue->max_depth_frame);
    evr_json_uint(json, "carried_over", queue->carried_over);
    evr_json_end(json);
}

static void write_profile(evr_json *json, evr_recording *recording,
                          const evr_frame_profile *profile)
{
    evr_json_object(json, NULL);
    evr_json_uint(json, "frame", profile->frame.number);
    evr_json_int(json, "duration_ns", profile->frame.duration_ns);
    evr_json_uint(json, "events", profile->frame.events);
    evr_json_uint(json, "handlers_ns", profile->handlers_ns);
    evr_json_bool(json, "partial", profile->partial);
    evr_json_array(json, "handlers");
    for (size_t i = 0; i < profile->share_count; i++) {
        const evr_frame_share *share = &profile->shares[i];
        evr_json_object(json, NULL);
        evr_json_string(json, "name", evr_recording_name(recording, share->handler));
        evr_json_uint(json, "calls", share->calls);
        evr_json_uint(json, "self_ns", share->self_ns);
        evr_json_uint(json, "max_event", share->event);
        evr_json_end(json);
    }
    evr_json_end(json);
    evr_json_end(json);
}

void evr_stats_print_json(const evr_stats_report *report)
{
    const evr_stats *stats = report->stats;
    const evr_origin *origin = &evr_recording_run(report->recording)->origin;
    writer w = {EVR_JSON_REPORT(stdout), report, !origin->untimed};
    evr_json *json = &w.json;
    evr_json_object(json, NULL);
    evr_json_bool(json, "exact", stats->exact);
    evr_json_bool(json, "lean", origin->lean);
    evr_json_bool(json, "timed", w.timed);
    evr_json_uint(json, "events", stats->events);
    evr_json_uint(json, "calls", stats->calls);
    evr_json_uint(json, "frames", stats->frames.sum.count);
    write_table(&w, "handlers", &stats->handlers, false);
    write_table(&w, "types", &stats->types, true);
    evr_json_array(json, "queues");
    for (size_t i = 0; i < stats->queues.count && i < report->top; i++)
        write_queue(json, report->recording, &stats->queues.items[i]);
    evr_json_end(json);
    write_timing(&w, "frame_time", &stats->frames, FRAME_TIME);
    evr_json_array(json, "slowest_frames");
    for (size_t i = 0; w.timed && i < stats->slowest_frames.count; i++)
        write_profile(json, report->recording, &stats->slowest_frames.items[i]);
    evr_json_end(json);
    evr_json_end(json);
}
