#include "cli/command.h"
#include "cli/report/page.h"
#include "cli/stats/report.h"
#include "tools/analysis/wording/wording.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    BAR_WIDTH = 40
};

typedef struct printer {
    const evr_stats_report *report;
    const evr_stats *stats;
    const evr_run *run;
    evr_page page;
} printer;

static size_t shown_rows(const printer *p, size_t count)
{
    return count < p->report->top ? count : p->report->top;
}

static evr_columns begin_table(printer *p, const char *title, const char *heads)
{
    evr_columns columns = {0};
    evr_page_heading(&p->page, title);
    evr_buffer_printf(&columns.cells, "%s\n", heads);
    return columns;
}

static void end_table(printer *p, evr_columns *columns, size_t count)
{
    evr_page_table(&p->page, columns);
    if (count <= p->report->top)
        return;
    evr_page_emphasise(&p->page, EVR_EMPHASIS_FAINT);
    evr_buffer_printf(&p->page.line, "  and %zu more; --top %zu shows them", count - p->report->top,
                      count);
    evr_page_end_line(&p->page);
}

static void begin_heading(printer *p, const char *text)
{
    evr_page_end_line(&p->page);
    evr_page_emphasise(&p->page, EVR_EMPHASIS_STRONG);
    evr_buffer_add_text(&p->page.line, text);
}

static void add_overview(printer *p)
{
    const evr_stats *stats = p->stats;
    evr_escape_text(&p->page.line, evr_recording_path(p->report->recording));
    evr_buffer_add_text(&p->page.line, ": ");
    if (p->report->filtered) {
        evr_say_count(&p->page.line, stats->events);
        evr_buffer_add_text(&p->page.line, " of ");
    }
    evr_say_counted(&p->page.line, p->run->events, p->run->origin.lean ? "input" : "event");
    if (!p->run->origin.lean)
        evr_say_counted_after(&p->page.line, ", ", stats->calls, "handler call");
    evr_say_counted_after(&p->page.line, ", ", stats->frames.sum.count, "frame");
    if (!p->run->origin.untimed && !p->report->filtered) {
        evr_buffer_add_text(&p->page.line, ", ");
        evr_say_duration(&p->page.line, p->run->duration_ns);
    }
    evr_page_end_line(&p->page);
}

static void add_histogram(printer *p, const evr_timing *timing)
{
    evr_histogram_bin bins[EVR_REPORT_BINS];
    const size_t count = evr_timing_histogram(timing, bins, EVR_COUNT_OF(bins));
    uint64_t tallest = 1;
    for (size_t i = 0; i < count; i++)
        tallest = bins[i].count > tallest ? bins[i].count : tallest;
    evr_columns columns = {0};
    evr_buffer_add_text(&columns.cells, "from\tto\tcount\t\n");
    for (size_t i = 0; i < count; i++) {
        evr_columns_duration(&columns, bins[i].from_ns);
        evr_columns_duration(&columns, bins[i].to_ns);
        evr_columns_count(&columns, bins[i].count);
        const int length = (int)((double)bins[i].count / (double)tallest * BAR_WIDTH + 0.5);
        for (int bar = 0; bar < length; bar++)
            evr_buffer_add_text(&columns.cells, "#");
        evr_columns_end_row(&columns, bins[i].count && !length ? "." : "");
    }
    evr_page_table(&p->page, &columns);
}

static void add_histograms(printer *p, const evr_stats_table *table, const char *lead)
{
    for (size_t i = 0; i < shown_rows(p, table->count); i++) {
        if (!table->items[i].run.sum.count)
            continue;
        begin_heading(p, lead);
        evr_escape_text(&p->page.line, table->items[i].name);
        evr_page_end_line(&p->page);
        add_histogram(p, &table->items[i].run);
    }
}

static void add_spread(evr_columns *columns, const evr_timing *timing)
{
    evr_columns_duration(columns, timing->p50_ns);
    evr_columns_duration(columns, timing->p99_ns);
    evr_columns_duration(columns, timing->sum.max_ns);
    evr_buffer_printf(&columns->cells, "#%" PRIu64 "\t", timing->sum.max_event);
}

static void add_run_time(evr_columns *columns, const evr_timing *run)
{
    if (!run->sum.count) {
        evr_buffer_add_text(&columns->cells, "-\t-\t-\t-\t-\t-\t");
        return;
    }
    evr_columns_duration(columns, run->sum.total_ns);
    evr_columns_duration(columns, run->sum.self_ns);
    add_spread(columns, run);
}

static void add_subjects(printer *p, const evr_stats_table *table, const char *title,
                         const char *counted, const char *subject)
{
    if (!table->count)
        return;
    const bool timed = !p->run->origin.untimed && !p->run->origin.lean;
    char heads[80];
    snprintf(heads, sizeof heads, "%s\t%s%s", counted,
             timed ? "total\tself\tp50\tp99\tmax\tslowest\t" : "", subject);
    evr_columns columns = begin_table(p, title, heads);
    for (size_t i = 0; i < shown_rows(p, table->count); i++) {
        evr_columns_count(&columns, table->items[i].count);
        if (timed)
            add_run_time(&columns, &table->items[i].run);
        evr_columns_end_row(&columns, table->items[i].name);
    }
    end_table(p, &columns, table->count);
}

static void add_delays(printer *p, bool latency)
{
    const evr_stats_table *types = &p->stats->types;
    evr_columns columns = {0};
    size_t count = 0;
    for (size_t i = 0; i < types->count; i++) {
        const evr_timing *timing = latency ? &types->items[i].latency : &types->items[i].wait;
        if (!timing->sum.count || count++ >= p->report->top)
            continue;
        if (count == 1)
            columns = begin_table(p, latency ? "From input to last effect" : "Time in the queue",
                                  "events\tp50\tp99\tmax\tslowest\ttype");
        evr_columns_count(&columns, timing->sum.count);
        add_spread(&columns, timing);
        evr_columns_end_row(&columns, types->items[i].name);
    }
    end_table(p, &columns, count);
}

static void add_queues(printer *p)
{
    const size_t count = p->stats->queues.count;
    if (!count)
        return;
    evr_columns columns = begin_table(
        p, "Queues", "swaps\tdelivered\tmean depth\tmax depth\tin frame\tleft work\tbus");
    for (size_t i = 0; i < shown_rows(p, count); i++) {
        const evr_queue_stats *queue = &p->stats->queues.items[i];
        evr_columns_count(&columns, queue->swaps);
        evr_columns_count(&columns, queue->delivered);
        evr_buffer_printf(&columns.cells, "%.1f\t",
                          (double)queue->total_depth / (double)queue->swaps);
        evr_columns_count(&columns, queue->max_depth);
        evr_buffer_printf(&columns.cells, "%" PRIu64 "\t", queue->max_depth_frame);
        evr_columns_count(&columns, queue->carried_over);
        evr_columns_end_row(&columns, evr_recording_name(p->report->recording, queue->bus));
    }
    end_table(p, &columns, count);
}

static void add_frame_times(printer *p)
{
    const evr_timing *frames = &p->stats->frames;
    if (!frames->sum.count)
        return;
    begin_heading(p, "Frames");
    evr_page_emphasise(&p->page, EVR_EMPHASIS_NONE);
    evr_buffer_add_text(&p->page.line, ": p50 ");
    evr_say_duration(&p->page.line, (int64_t)frames->p50_ns);
    evr_buffer_add_text(&p->page.line, ", p99 ");
    evr_say_duration(&p->page.line, (int64_t)frames->p99_ns);
    evr_buffer_add_text(&p->page.line, ", max ");
    evr_say_duration(&p->page.line, (int64_t)frames->sum.max_ns);
    evr_page_end_line(&p->page);
    if (frames->sum.count > 1)
        add_histogram(p, frames);
}

/* The largest share goes on the frame's own row, and each other gets a row below it. */
static void add_shares(const printer *p, evr_columns *columns, const evr_frame_profile *profile)
{
    evr_buffer_add_text(&columns->cells, profile->partial ? ">" : "");
    evr_columns_duration(columns, profile->handlers_ns);
    if (!profile->share_count)
        evr_columns_end_row(columns, "");
    for (size_t i = 0; i < profile->share_count; i++) {
        const evr_frame_share *share = &profile->shares[i];
        evr_buffer_add_text(&columns->cells, i ? "\t\t\t\t" : "");
        evr_columns_duration(columns, share->self_ns);
        evr_columns_count(columns, share->calls);
        evr_columns_end_row(columns, evr_recording_name(p->report->recording, share->handler));
    }
}

static void add_slowest_frames(printer *p)
{
    if (!p->stats->slowest_frames.count)
        return;
    const bool traced = p->run->calls > 0;
    evr_columns columns =
        begin_table(p, "Slowest frames",
                    traced ? "frame\tlength\tevents\tin handlers\tof which\tcalls\thandler"
                           : "frame\tlength\tevents\t");
    for (size_t i = 0; i < p->stats->slowest_frames.count; i++) {
        const evr_frame_profile *profile = &p->stats->slowest_frames.items[i];
        evr_buffer_printf(&columns.cells, "%" PRIu64 "\t", profile->frame.number);
        evr_columns_duration(&columns, (uint64_t)profile->frame.duration_ns);
        evr_columns_count(&columns, profile->frame.events);
        if (traced)
            add_shares(p, &columns, profile);
        else
            evr_columns_end_row(&columns, "");
    }
    evr_page_table(&p->page, &columns);
}

static void add_timings(printer *p)
{
    const evr_stats_report *report = p->report;
    if (report->histograms || (report->filtered && p->stats->handlers.count == 1))
        add_histograms(p, &p->stats->handlers, "Calls of ");
    if (report->histograms)
        add_histograms(p, &p->stats->types, "Deliveries of ");
    add_delays(p, false);
    add_delays(p, true);
}

static const char *footnote(const printer *p)
{
    if (p->run->origin.untimed)
        return "\nThis recording was made from text, so it has no timings.\n"
               "\"evr replay --record\" makes one that has.";
    if (p->run->origin.lean)
        return "\nThis recording is lean, so it has no handler calls and no events but inputs.\n"
               "\"evr replay --record\" makes one that has.";
    return p->stats->exact ? NULL : "\nPercentiles are within 0.8%; --exact reads every event.";
}

int evr_stats_print_text(const evr_stats_report *report)
{
    printer p = {report, report->stats, evr_recording_run(report->recording), evr_page_open()};
    const bool timed = !p.run->origin.untimed;
    add_overview(&p);
    add_subjects(&p, &p.stats->handlers, "Handlers", "calls", "handler");
    add_subjects(&p, &p.stats->types, "Types", "events", "type");
    if (timed)
        add_timings(&p);
    add_queues(&p);
    if (timed) {
        add_frame_times(&p);
        add_slowest_frames(&p);
    }
    const char *note = footnote(&p);
    if (note) {
        evr_buffer_add_text(&p.page.line, note);
        evr_page_end_line(&p.page);
    }
    return evr_page_close(&p.page, EVR_EXIT_OK);
}
