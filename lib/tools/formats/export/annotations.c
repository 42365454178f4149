/* One zone or one log to a row or a line. The columns are those of the SQL views. */
#include "base/escape.h"
#include "store/trace.h"
#include "tools/formats/csv.h"
#include "tools/formats/export/export.h"
#include "tools/formats/record_json.h"

#include <inttypes.h>

typedef void mark_writer(const evr_export *request, const evr_record *mark);

static bool write_each(const evr_export *request, mark_writer *write, evr_error *error)
{
    evr_operation operation = {.recording = request->recording, .monitor = request->monitor};
    const evr_range frames = evr_filter_frames(request->filter, request->recording);
    evr_trace *trace =
        frames.first <= frames.last ? evr_trace_open(request->recording, frames.first) : NULL;
    bool ok = true;
    for (const evr_record *record; trace && ok && evr_page_is_writable(request->page) &&
                                   (record = evr_trace_next(trace)) &&
                                   record->frame <= frames.last;) {
        ok = evr_operation_tick(&operation, record->frame, frames.last);
        if (record->kind == request->kind &&
            evr_filter_moment(request->filter, record->frame, record->time_ns))
            write(request, record);
    }
    evr_trace_close(trace);
    return evr_operation_end(&operation, ok, error);
}

static void add_number(evr_buffer *row, bool is_known, uint64_t number)
{
    evr_buffer_add(row, ",", 1);
    if (is_known)
        evr_buffer_printf(row, "%" PRIu64, number);
}

static void add_name(evr_buffer *row, evr_recording *recording, evr_name_id name)
{
    evr_buffer_add(row, ",", 1);
    evr_csv_add_text(row, evr_text_bytes(name ? evr_recording_name(recording, name) : NULL));
}

static void write_row(const evr_export *request, const evr_record *mark)
{
    evr_recording *recording = request->recording;
    evr_buffer *row = &request->page->line;
    const bool timed = !evr_recording_run(recording)->setup.untimed;
    evr_buffer_printf(row, "%" PRIu64 ",%" PRIu64, mark->id, mark->frame);
    add_number(row, timed, (uint64_t)mark->time_ns);
    if (mark->kind == EVR_RECORD_ZONE) {
        add_name(row, recording, mark->name);
        add_number(row, timed && mark->zone.finished, (uint64_t)mark->zone.duration_ns);
        add_number(row, timed && mark->zone.finished, (uint64_t)mark->zone.self_ns);
        add_number(row, mark->zone.parent, mark->zone.parent);
    } else {
        evr_buffer_add(row, ",", 1);
        evr_csv_add_text(row, mark->data.size ? mark->data : evr_text_bytes(""));
    }
    add_number(row, mark->cause.event, mark->cause.event);
    add_name(row, recording, mark->cause.handler);
    add_name(row, recording, mark->site);
    add_number(row, true, mark->thread);
    evr_page_end_line(request->page);
}

bool evr_export_annotations_csv(const evr_export *request, evr_error *error)
{
    evr_buffer_printf(
        &request->page->line, "id,frame,time_ns,%s,cause_event,cause_handler,site,thread",
        request->kind == EVR_RECORD_ZONE ? "name,duration_ns,self_ns,parent" : "message");
    evr_page_end_line(request->page);
    return write_each(request, write_row, error);
}

static void write_line(const evr_export *request, const evr_record *mark)
{
    evr_json_record(&(evr_json){.out = request->page->out}, request->recording, mark);
}

bool evr_export_annotations_ndjson(const evr_export *request, evr_error *error)
{
    return write_each(request, write_line, error);
}
