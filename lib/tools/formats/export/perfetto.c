/* Chrome trace JSON, for ui.perfetto.dev. Frames, inputs and each thread have a track. Swaps,
 * deliveries, calls, jobs and zones are slices on those, and a log is an instant. An arrow leads
 * from a publish to each of its calls, on whichever thread. Checks and reads are counters.
 *
 * Perfetto needs slices that nest strictly, with a parent before its children and an arrow's start
 * before its ends. The trace is already in that order, so each record is written as it is read. */
#include "base/map.h"
#include "store/threads.h"
#include "store/trace.h"
#include "tools/analysis/monitor.h"
#include "tools/formats/export/counters.h"
#include "tools/formats/export/export.h"
#include "tools/formats/record_json.h"
#include "tools/formats/text/words.h"
#include "types/print.h"

#include <inttypes.h>
#include <string.h>

/* A thread's track is its number plus THREAD_TRACKS. Perfetto merges track 0 into another. */
enum {
    PROCESS = 1,
    FRAME_TRACK = 1,
    INPUT_TRACK,
    THREAD_TRACKS
};

enum {
    UNFINISHED = -1
};

typedef struct timeline {
    evr_operation operation;
    evr_filter *filter;
    evr_page *page;
    evr_json json; /* into the page's line */
    evr_map named_tracks;
    evr_buffer label;
    evr_counters counters;
    uint64_t undelivered; /* events that were written, whose deliveries have not been */
} timeline;

static const char *name_of(const timeline *t, evr_name_id id)
{
    return evr_recording_name(t->operation.recording, id);
}

/* Valid until the next call. */
static const char *label(timeline *t, const char *verb, const char *name)
{
    evr_buffer_clear(&t->label);
    evr_buffer_add_text(&t->label, verb);
    evr_buffer_add(&t->label, " ", 1);
    evr_buffer_add_text(&t->label, name);
    return evr_buffer_text(&t->label);
}

static void write_microseconds(evr_json *json, const char *key, int64_t time_ns)
{
    evr_json_thousandths(json, key, time_ns > 0 ? (uint64_t)time_ns : 0);
}

static void begin_entry(timeline *t, const char *phase, uint64_t track, const char *name)
{
    evr_json_object(&t->json, NULL);
    evr_json_string(&t->json, "ph", phase);
    evr_json_string(&t->json, "name", name);
    evr_json_uint(&t->json, "pid", PROCESS);
    evr_json_uint(&t->json, "tid", track);
}

static void begin_arguments(timeline *t)
{
    evr_json_object(&t->json, "args");
}

static void end_entry(timeline *t)
{
    evr_json_end(&t->json);
    evr_json_end(&t->json);
}

static void write_title(timeline *t, const char *what, uint64_t track, const char *title)
{
    begin_entry(t, "M", track, what);
    begin_arguments(t);
    evr_json_string(&t->json, "name", title);
    end_entry(t);
}

static bool name_thread(timeline *t, const evr_record *record)
{
    const uint32_t thread = record->thread;
    if (evr_map_get(&t->named_tracks, thread))
        return true;
    char title[32] = "logic thread";
    if (thread)
        snprintf(title, sizeof title, "thread %" PRIu32, thread);
    const evr_name_id name =
        evr_recording_thread_name(t->operation.recording, thread, record->time_ns);
    write_title(t, "thread_name", (uint64_t)thread + THREAD_TRACKS,
                name ? name_of(t, name) : title);
    return evr_map_put(&t->named_tracks, thread, 1);
}

static uint64_t track_of(const evr_record *record)
{
    return (uint64_t)record->thread + THREAD_TRACKS;
}

/* A slice that begins and never ends is shown as unfinished. */
static void begin_slice(timeline *t, uint64_t track, const char *category, const char *name,
                        int64_t start_ns, int64_t duration_ns)
{
    begin_entry(t, duration_ns == UNFINISHED ? "B" : "X", track, name);
    evr_json_string(&t->json, "cat", category);
    write_microseconds(&t->json, "ts", start_ns);
    if (duration_ns != UNFINISHED)
        write_microseconds(&t->json, "dur", duration_ns);
}

static void write_arrow_end(timeline *t, const evr_stored_event *event, const char *end)
{
    char text[sizeof "0x" + 2 * sizeof event->id], *at = &text[sizeof text - 1];
    *at = '\0';
    for (uint64_t rest = event->id; rest; rest >>= 4)
        *--at = "0123456789abcdef"[rest & 15];
    *--at = 'x';
    *--at = '0';
    evr_json_string(&t->json, "bind_id", at);
    evr_json_bool(&t->json, end, true);
}

/* Perfetto would show it as a negative number. */
static bool is_past_int64(const evr_leaf *leaf, evr_bytes wire)
{
    for (uint32_t i = 0; leaf->kind == EVR_KIND_U64 && i < leaf->wire_size / sizeof(uint64_t); i++)
        if (evr_wire_bits(leaf, wire, i) > INT64_MAX)
            return true;
    return false;
}

static void write_number(evr_json *json, const char *key, evr_kind kind, uint64_t bits)
{
    if (kind == EVR_KIND_U64 && bits > INT64_MAX)
        evr_json_raw(json, key, "\"%" PRIu64 "\"", bits);
    else
        evr_json_number(json, key, kind, bits);
}

static void write_fields(timeline *t, const evr_layout *layout, evr_bytes wire)
{
    evr_json_spelling spelling = evr_report_spelling;
    spelling.number = write_number;
    evr_json_object(&t->json, "fields");
    for (uint32_t i = 0; i < layout->leaf_count; i++) {
        const evr_leaf *leaf = &layout->leaves[i];
        if (is_past_int64(leaf, wire)) {
            evr_buffer_clear(&t->label);
            evr_print_leaf(&t->label, layout, leaf, wire, 0);
            evr_json_string(&t->json, leaf->name, evr_buffer_text(&t->label));
        } else if (evr_json_has_leaf(layout, leaf, wire, &spelling)) {
            evr_json_leaf(&t->json, leaf->name, layout, leaf, wire, &spelling);
        }
    }
    evr_json_end(&t->json);
}

static void write_event_arguments(timeline *t, const evr_stored_event *event)
{
    evr_json *json = &t->json;
    begin_arguments(t);
    evr_json_uint(json, "event", event->id);
    evr_json_string(json, "kind", evr_event_kind_name(event->kind));
    evr_json_string(json, "outcome", evr_event_outcome_name(event->outcome));
    evr_json_string(json, "bus", name_of(t, event->bus));
    if (event->source)
        evr_json_string(json, "source", name_of(t, event->source));
    if (event->site)
        evr_json_string(json, "site", name_of(t, event->site));
    write_fields(t, event->type->layout, event->payload);
}

/* An input was posted from outside, so it is not drawn in whichever handler was running then. */
static void write_waiting_event(timeline *t, const evr_record *record)
{
    const evr_stored_event *event = record->event;
    const bool is_input = event->kind == EVR_EVENT_INPUT;
    const char *verb =
        event->kind == EVR_EVENT_POSTED ? "post" : text_event_words.items[event->kind];
    begin_slice(t, is_input ? INPUT_TRACK : track_of(record), "publish",
                label(t, verb, event->type->layout->name), event->time_ns, 0);
    if (event->call_count)
        write_arrow_end(t, event, "flow_out");
    write_event_arguments(t, event);
    end_entry(t);
}

/* An immediate event's delivery is its publish too. */
static void write_delivery(timeline *t, const evr_record *record)
{
    const evr_stored_event *event = record->event;
    const bool immediate = event->kind == EVR_EVENT_IMMEDIATE;
    begin_slice(t, track_of(record), immediate ? "publish" : "delivery",
                label(t, immediate ? "publish" : "deliver", event->type->layout->name),
                record->time_ns,
                event->outcome == EVR_OUTCOME_RUNNING ? UNFINISHED : event->duration_ns);
    if (immediate) {
        if (event->call_count)
            write_arrow_end(t, event, "flow_out");
        write_event_arguments(t, event);
    } else {
        begin_arguments(t);
        evr_json_uint(&t->json, "event", event->id);
        evr_json_int(&t->json, "wait_ns", event->wait_ns);
    }
    end_entry(t);
}

static void write_call(timeline *t, const evr_record *record)
{
    const evr_stored_call *call = record->call;
    begin_slice(t, track_of(record), "handler", name_of(t, call->handler), call->start_ns,
                call->outcome == EVR_CALL_NONE ? UNFINISHED : call->duration_ns);
    write_arrow_end(t, record->event, "flow_in");
    begin_arguments(t);
    evr_json_uint(&t->json, "event", record->event->id);
    evr_json_string(&t->json, "outcome", evr_call_outcome_name(call->outcome));
    end_entry(t);
}

static void write_swap(timeline *t, const evr_record *record)
{
    const evr_stored_swap *swap = record->swap;
    begin_entry(t, "C", track_of(record), label(t, "queue", name_of(t, swap->bus)));
    write_microseconds(&t->json, "ts", swap->time_ns);
    begin_arguments(t);
    evr_json_uint(&t->json, "depth", swap->delivered + swap->left);
    end_entry(t);

    begin_slice(t, track_of(record), "swap", label(t, "swap", name_of(t, swap->bus)), swap->time_ns,
                swap->finished ? swap->duration_ns : UNFINISHED);
    begin_arguments(t);
    evr_json_uint(&t->json, "delivered", swap->delivered);
    evr_json_uint(&t->json, "left", swap->left);
    end_entry(t);
}

static void write_annotation(timeline *t, const evr_record *mark)
{
    if (mark->kind == EVR_RECORD_ZONE) {
        begin_slice(t, track_of(mark), "zone", name_of(t, mark->name), mark->time_ns,
                    mark->zone.finished ? mark->zone.duration_ns : UNFINISHED);
    } else {
        evr_buffer_clear(&t->label);
        evr_buffer_add(&t->label, mark->data.data, mark->data.size);
        begin_entry(t, "i", track_of(mark), evr_buffer_text(&t->label));
        evr_json_string(&t->json, "cat", "log");
        evr_json_string(&t->json, "s", "t");
        write_microseconds(&t->json, "ts", mark->time_ns);
    }
    begin_arguments(t);
    if (mark->site)
        evr_json_string(&t->json, "site", name_of(t, mark->site));
    end_entry(t);
}

static void write_job(timeline *t, const evr_record *mark)
{
    const evr_stored_job job = evr_job_around(t->operation.recording, mark);
    evr_buffer_clear(&t->label);
    evr_buffer_printf(&t->label, "%s %" PRIu64, name_of(t, mark->name), mark->number);
    begin_slice(t, track_of(mark), "job", evr_buffer_text(&t->label), mark->time_ns,
                job.finished ? job.duration_ns : UNFINISHED);
    begin_arguments(t);
    evr_json_string(&t->json, "job", name_of(t, mark->name));
    write_number(&t->json, "key", EVR_KIND_U64, mark->number);
    if (mark->site)
        evr_json_string(&t->json, "site", name_of(t, mark->site));
    end_entry(t);
}

static void write_counter(void *context, const evr_record *mark, const char *name, evr_kind kind,
                          uint64_t bits)
{
    timeline *t = context;
    begin_entry(t, "C", track_of(mark), name);
    evr_json_string(&t->json, "cat", "state");
    write_microseconds(&t->json, "ts", mark->time_ns);
    begin_arguments(t);
    /* The key is part of a track's name, so a check and a read of one name stay apart. */
    evr_json_number(&t->json, mark->kind == EVR_RECORD_READ ? "read" : "value", kind, bits);
    end_entry(t);
}

static void write_frame(timeline *t, const evr_stored_frame *frame)
{
    if (!evr_filter_frame(t->filter, frame))
        return;
    char name[sizeof "frame " + EVR_NUMBER_TEXT_SIZE];
    *evr_format_digits(stpcpy(name, "frame "), frame->number) = '\0';
    begin_slice(t, FRAME_TRACK, "frame", name, frame->time_ns, frame->duration_ns);
    begin_arguments(t);
    evr_json_uint(&t->json, "events", frame->events);
    end_entry(t);
}

static void write_event_record(timeline *t, const evr_record *record)
{
    if (record->kind == EVR_RECORD_END) {
        t->undelivered -= t->undelivered > 0;
        return;
    }
    t->undelivered += record->kind == EVR_RECORD_EVENT && record->event->delivery;
    if (record->span == EVR_SPAN_NONE)
        write_waiting_event(t, record);
    else if (record->span == EVR_SPAN_DELIVERY)
        write_delivery(t, record);
    else if (evr_filter_call(t->filter, record->call))
        write_call(t, record);
}

static void write_record(timeline *t, const evr_record *record)
{
    if (record->kind == EVR_RECORD_FRAME)
        write_frame(t, record->ended);
    else if (record->kind == EVR_RECORD_SWAP &&
             evr_run_is_traced_at(evr_recording_run(t->operation.recording), record->time_ns) &&
             evr_filter_moment(t->filter, record->frame, record->time_ns))
        write_swap(t, record);
    else if (record->kind == EVR_RECORD_JOB && record->edge == EVR_EDGE_BEGIN &&
             evr_filter_moment(t->filter, record->frame, record->time_ns))
        write_job(t, record);
    else if (evr_record_is_annotation(record) && record->kind != EVR_RECORD_END &&
             !evr_job_timed_by(t->operation.recording, record) &&
             evr_filter_moment(t->filter, record->frame, record->time_ns))
        write_annotation(t, record);
    else if (evr_mark_is_state(record) &&
             evr_filter_moment(t->filter, record->frame, record->time_ns))
        evr_counters_add(&t->counters, record);
    else if (record->event && evr_filter_event(t->filter, record->event))
        write_event_record(t, record);
}

/* It reads past the last frame that was asked for, until that frame's events are delivered. */
static bool write_records(timeline *t, evr_range frames)
{
    evr_trace *trace = evr_trace_open(t->operation.recording, frames.first);
    if (!trace)
        return false;
    const evr_range ids = evr_filter_ids(t->filter, t->operation.recording);
    uint64_t done = 0;
    bool ok = true;
    for (const evr_record *record; ok && evr_page_is_writable(t->page) &&
                                   (record = evr_trace_next(trace)) &&
                                   (record->frame <= frames.last || t->undelivered);) {
        done += record->kind == EVR_RECORD_EVENT;
        ok = evr_operation_tick(&t->operation, done, ids.last - ids.first + 1) &&
             name_thread(t, record);
        write_record(t, record);
        evr_recording_trim_names(t->operation.recording);
        evr_page_flush(t->page);
        ok &= !t->label.failed;
    }
    evr_trace_close(trace);
    return ok;
}

static void write_titles(timeline *t)
{
    const evr_bytes command = evr_recording_run(t->operation.recording)->setup.command;
    const char *path = command.size ? (const char *)command.data : "program";
    const char *slash = strrchr(path, '/');
    write_title(t, "process_name", FRAME_TRACK, slash ? slash + 1 : path);
    write_title(t, "thread_name", FRAME_TRACK, "frames");
    write_title(t, "thread_name", INPUT_TRACK, "inputs");
}

bool evr_export_perfetto(const evr_export *request, evr_error *error)
{
    timeline t = {.operation = {.recording = request->recording, .monitor = request->monitor},
                  .filter = request->filter,
                  .page = request->page,
                  .json = {.buffer = &request->page->line, .indented_depth = 2}};
    t.counters =
        (evr_counters){.recording = request->recording, .write = write_counter, .context = &t};
    evr_json_object(&t.json, NULL);
    evr_json_string(&t.json, "displayTimeUnit", "ns");
    evr_json_array(&t.json, "traceEvents");
    write_titles(&t);
    const evr_range frames = evr_filter_frames(t.filter, request->recording);
    const bool ok = frames.first > frames.last || write_records(&t, frames);

    evr_stored_frame last;
    if (evr_recording_frame(request->recording, evr_recording_run(request->recording)->frames,
                            &last) &&
        last.events)
        write_frame(&t, &last);
    end_entry(&t);
    evr_page_flush(t.page);
    evr_map_free(&t.named_tracks);
    evr_buffer_free(&t.label);
    if (t.counters.has_left_out && request->warn)
        request->warn(EVR_COUNTERS_WARNING);
    evr_counters_free(&t.counters);
    return evr_operation_end(&t.operation, ok, error);
}
