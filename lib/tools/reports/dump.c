/* `evr dump`. With no filter, or one about frames and time alone, it walks the trace and shows each
 * record at its depth. With any other filter it lists what matches, in order: events with
 * their calls, and checks and reads. Either way, a frame's heading is shown before the first thing
 * in that frame.
 *
 * The print_ functions write lines for people, and the show_ functions choose what to write. */
#include "tools/reports/reports.h"

#include "base/map.h"
#include "store/trace.h"
#include "tools/analysis/wording/wording.h"
#include "tools/formats/record_json.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct dumper {
    evr_page *page;
    evr_recording *recording;
    const evr_run *run;
    const evr_dump_request *request;
    evr_json json;
    bool has_heading, is_in_stretch;
    uint64_t heading;               /* the frame that was last shown */
    evr_map swaps;                  /* by thread: the id of its latest one */
    evr_map untimed_jobs;           /* by thread: the open ones that have no zone to indent by */
    EVR_ARRAY(uint64_t) unfinished; /* events of a live recording that are waiting or running */
    evr_mark_search marks;
    const evr_record *next_mark; /* one that matches, and has yet to be shown */
} dumper;

static void print_frame(dumper *d, const evr_stored_frame *frame)
{
    evr_page_emphasise(d->page, EVR_EMPHASIS_STRONG);
    if (frame->finished || !d->run->live) {
        evr_say_frame(&d->page->line, d->recording, frame);
    } else {
        evr_buffer_printf(&d->page->line, "frame %" PRIu64 "  at ", frame->number);
        evr_say_time(&d->page->line, frame->time_ns);
    }
    evr_page_end_line(d->page);
}

static void add_site(dumper *d, evr_name_id site)
{
    evr_page_emphasise(d->page, EVR_EMPHASIS_FAINT);
    evr_say_named(&d->page->line, "  @ ", d->recording, d->request->shows_sites ? site : 0);
}

/* A waiting event's line says only how it was posted, since the line of its delivery has the rest.
 * `is_whole` adds how it ended. */
static void add_event(dumper *d, const evr_stored_event *event, bool is_whole)
{
    evr_buffer *line = &d->page->line;
    evr_page_event(d->page, event, d->request->payload_limit);
    evr_page_emphasise(d->page, EVR_EMPHASIS_FAINT);
    evr_buffer_add_text(line, "  [");
    if (is_whole)
        evr_say_delivery(line, d->recording, event);
    else
        evr_say_posting(line, d->recording, event);
    evr_buffer_add_text(line, "]");
    add_site(d, event->site);
}

static void add_mark(dumper *d, const evr_record *mark)
{
    if (mark->kind == EVR_RECORD_FAILURE)
        evr_page_emphasise(d->page, EVR_EMPHASIS_ALARM);
    else if (!evr_record_is_annotation(mark) && mark->kind != EVR_RECORD_JOB)
        evr_page_emphasise(d->page, EVR_EMPHASIS_FAINT);
    evr_say_mark(&d->page->line, d->recording, mark, d->request->payload_limit);
    add_site(d, mark->site);
}

static void print_record(dumper *d, const evr_record *record)
{
    evr_page *page = d->page;
    evr_page_indent(page, record->depth + 1);
    if (record->thread && record->kind != EVR_RECORD_THREAD) {
        evr_buffer_add_text(&page->line, "(");
        evr_say_thread_at(&page->line, d->recording, record->thread, record->time_ns);
        evr_buffer_add_text(&page->line, ") ");
    }
    if (record->span == EVR_SPAN_DELIVERY) {
        add_event(d, record->event, true);
    } else if (record->span == EVR_SPAN_CALL) {
        evr_page_call(page, d->recording, record->call);
    } else if (record->span == EVR_SPAN_SWAP) {
        evr_say_swap(&page->line, d->recording, record->swap);
        add_site(d, record->site);
    } else if (record->kind == EVR_RECORD_EVENT) {
        evr_buffer_add_text(&page->line, "+ ");
        add_event(d, record->event, !record->event->delivery && !d->run->live);
    } else {
        add_mark(d, record);
    }
    evr_page_end_line(page);
}

static void print_match(dumper *d, const evr_stored_event *event)
{
    evr_page *page = d->page;
    evr_page_indent(page, 1);
    add_event(d, event, true);
    if (evr_say_crossing(&page->line, "  (", d->recording, event))
        evr_buffer_add_text(&page->line, ")");
    evr_page_end_line(page);
    for (uint32_t i = 0; i < event->call_count; i++) {
        if (!evr_filter_call(d->request->filter, &event->calls[i]))
            continue;
        evr_page_indent(page, 2);
        evr_page_call(page, d->recording, &event->calls[i]);
        evr_page_end_line(page);
    }
}

static void print_ending(dumper *d)
{
    evr_page *page = d->page;
    const bool crashed = d->run->ending.kind == EVR_END_SIGNAL || d->run->truncation;
    if (!d->run->live && !d->run->truncation && !d->run->ending.kind)
        return;
    evr_page_emphasise(page, crashed ? EVR_EMPHASIS_ALARM : EVR_EMPHASIS_STRONG);
    if (d->run->truncation) {
        evr_buffer_printf(&page->line, "the recording stops here, because %s",
                          evr_truncation_reason(d->run->truncation));
    } else {
        evr_buffer_add_text(&page->line, "the program ");
        evr_say_ending(&page->line, d->recording);
    }
    evr_page_end_line(page);
}

static bool can_go_on(const dumper *d)
{
    return evr_page_is_writable(d->page) && !evr_recording_error(d->recording);
}

/* Whether a recording that is being followed has grown or ended. */
static bool wait_for_more(dumper *d)
{
    if (!d->request->wait || !d->run->live)
        return false;
    do {
        if (!d->request->wait())
            return false;
    } while (!evr_recording_refresh(d->recording) && d->run->live && can_go_on(d));
    return can_go_on(d);
}

static void show_heading(dumper *d, uint64_t number)
{
    evr_stored_frame frame;
    if (d->has_heading && d->heading == number)
        return;
    d->has_heading = true;
    d->heading = number;
    if (!evr_recording_frame(d->recording, number, &frame))
        return;
    if (d->request->as_json)
        evr_json_frame(&d->json, d->recording, &frame);
    else
        print_frame(d, &frame);
}

static void show_in_frame(dumper *d, const evr_record *record)
{
    show_heading(d, record->frame);
    if (d->request->as_json)
        evr_json_record(&d->json, d->recording, record);
    else
        print_record(d, record);
}

/* An input or timer that is delivered by the swap that received it is shown only at its delivery.
 */
static bool is_shown(const dumper *d, const evr_record *record)
{
    if (evr_mark_is_plumbing(d->recording, record))
        return false;
    switch (record->kind) {
    case EVR_RECORD_EVENT:
        return !record->event->swap || record->event_kind == EVR_EVENT_POSTED ||
               record->event->swap != evr_map_get(&d->swaps, record->thread);
    case EVR_RECORD_JOB:
    case EVR_RECORD_DELIVER:
    case EVR_RECORD_CALL:
    case EVR_RECORD_FAILURE:
    case EVR_RECORD_ZONE:
    case EVR_RECORD_LOG:
        return true;
    case EVR_RECORD_SWAP:
        return !d->request->is_brief || record->swap->delivered || !record->swap->finished;
    default:
        return !d->request->is_brief && evr_record_is_mark(record);
    }
}

/* What a job does stands under it. Its zone, where the recording has that, takes care of it. */
static void indent_under_jobs(dumper *d, evr_record *record)
{
    const uint64_t open = evr_map_get(&d->untimed_jobs, record->thread);
    const bool is_job = record->kind == EVR_RECORD_JOB;
    record->depth += (uint32_t)open;
    if (is_job && record->edge == EVR_EDGE_BEGIN)
        d->page->out_of_memory |= !evr_map_put(&d->untimed_jobs, record->thread, open + 1);
    else if (!open || !(is_job || evr_job_timed_by(d->recording, record)))
        return;
    else if (open > 1)
        d->page->out_of_memory |= !evr_map_put(&d->untimed_jobs, record->thread, open - 1);
    else
        evr_map_remove(&d->untimed_jobs, record->thread);
}

static void show_start_of_stretch(dumper *d, const evr_record *record)
{
    const evr_stretch *stretch = &d->run->stretch;
    /* The stretch's time may be another thread's, and a little later than its first frame's end. */
    const bool ends_first_frame =
        record->kind == EVR_RECORD_FRAME && record->frame == stretch->frame;
    if (!stretch->history || d->is_in_stretch ||
        (record->time_ns <= stretch->time_ns && !ends_first_frame))
        return;
    d->is_in_stretch = true;
    if (!d->request->as_json && d->has_heading && d->heading == stretch->frame)
        evr_page_line(d->page, EVR_EMPHASIS_STRONG,
                      "-- the last stretch begins; just above is what it carries over from before");
}

static void show_record(dumper *d, evr_record *record)
{
    show_start_of_stretch(d, record);
    if (record->kind == EVR_RECORD_SWAP)
        d->page->out_of_memory |= !evr_map_put(&d->swaps, record->thread, record->swap->id);
    if (record->thread)
        indent_under_jobs(d, record);
    if (record->kind == EVR_RECORD_FRAME && !d->request->is_brief &&
        evr_filter_frame(d->request->filter, record->ended))
        show_heading(d, record->ended->number);
    if (is_shown(d, record) &&
        evr_filter_moment(d->request->filter, record->frame, record->time_ns)) {
        show_in_frame(d, record);
    }
}

/* Returns whether it reached the end of what the recording holds. */
static bool show_records(dumper *d, evr_trace *trace)
{
    const uint64_t last_frame = evr_filter_frames(d->request->filter, d->recording).last;
    for (evr_record *record; can_go_on(d) && (record = evr_trace_next(trace));) {
        if (record->frame > last_frame)
            return false;
        show_record(d, record);
        if (record->kind == EVR_RECORD_FRAME &&
            !evr_monitor_tick(d->request->monitor, record->frame, last_frame))
            return false;
    }
    return can_go_on(d);
}

static bool show_flow(dumper *d)
{
    uint64_t first = evr_filter_frames(d->request->filter, d->recording).first;
    first = first > d->request->first_frame ? first : d->request->first_frame;
    evr_trace *trace =
        evr_trace_open(d->recording, first < d->run->frames ? first : d->run->frames);
    if (!trace)
        return false;
    bool reached_end = show_records(d, trace);
    while (reached_end && wait_for_more(d))
        reached_end = show_records(d, trace);
    evr_trace_close(trace);
    evr_map_free(&d->swaps);
    evr_map_free(&d->untimed_jobs);
    return reached_end;
}

/* While following, an event is tested against the filter only once its outcome is known. */
static void show_match(dumper *d, const evr_stored_event *event)
{
    if (d->request->wait && d->run->live &&
        (event->outcome <= EVR_OUTCOME_RUNNING ||
         evr_filter_awaits_frame(d->request->filter, event->frame))) {
        uint64_t *id = EVR_ARRAY_PUSH(&d->unfinished);
        d->page->out_of_memory |= !id;
        if (id)
            *id = event->id;
    } else if (evr_filter_event(d->request->filter, event)) {
        show_heading(d, event->frame);
        if (d->request->as_json)
            evr_json_record(&d->json, d->recording,
                            &(evr_record){.kind = EVR_RECORD_DELIVER, .event = event});
        else
            print_match(d, event);
    }
}

static void show_newly_finished(dumper *d)
{
    const size_t count = d->unfinished.count;
    d->unfinished.count = 0;
    evr_stored_event event;
    for (size_t i = 0; i < count; i++)
        if (evr_recording_event(d->recording, d->unfinished.items[i], &event))
            show_match(d, &event);
}

static void show_marks_before(dumper *d, uint64_t event)
{
    for (; d->next_mark && d->next_mark->after_event < event && can_go_on(d);
         d->next_mark = evr_mark_search_next(&d->marks))
        show_in_frame(d, d->next_mark);
}

static void find_next_mark(dumper *d)
{
    if (!evr_filter_picks_state(d->request->filter))
        return;
    if (d->request->wait)
        evr_mark_search_resume(&d->marks, d->marks.marks.next);
    d->next_mark = evr_mark_search_next(&d->marks);
}

static void show_events_from(dumper *d, uint64_t first)
{
    evr_search search = evr_search_begin(d->recording, d->request->filter, d->request->monitor);
    search.ids.first = first > search.ids.first ? first : search.ids.first;
    search.filter = d->request->wait ? NULL : search.filter;
    for (evr_stored_event event; can_go_on(d) && evr_search_next(&search, &event);) {
        show_marks_before(d, event.id);
        show_match(d, &event);
    }
}

static void show_matches(dumper *d)
{
    evr_recording *recording = d->recording;
    evr_stored_frame frame;
    uint64_t next =
        evr_recording_frame(recording, d->request->first_frame, &frame) ? frame.first_event : 1;
    evr_mark_search_begin(&d->marks, recording, d->request->filter, d->request->monitor);
    evr_mark_search_frames(&d->marks, (evr_range){d->request->first_frame, UINT64_MAX});
    do {
        show_newly_finished(d);
        find_next_mark(d);
        if (evr_filter_picks_events(d->request->filter))
            show_events_from(d, next);
        show_marks_before(d, UINT64_MAX);
        next = d->run->events + 1;
    } while (wait_for_more(d));
    free(d->unfinished.items);
    evr_mark_reader_free(&d->marks.marks);
}

bool evr_report_dump(evr_page *page, evr_recording *recording, const evr_dump_request *request)
{
    dumper d = {.page = page,
                .recording = recording,
                .run = evr_recording_run(recording),
                .request = request,
                .json = {.out = page->out}};
    /* While following, each record is a JSON value on a line of its own. */
    const bool is_one_object = request->as_json && !request->wait;
    if (is_one_object) {
        d.json = evr_page_json(page);
        evr_json_object(&d.json, NULL);
        evr_json_array(&d.json, "records");
    }
    if (evr_filter_picks_events(request->filter) || evr_filter_picks_state(request->filter))
        show_matches(&d);
    else if (show_flow(&d) && !request->as_json &&
             (d.has_heading || evr_filter_is_empty(request->filter)))
        print_ending(&d);
    if (is_one_object) {
        evr_json_end(&d.json);
        evr_json_ending_members(&d.json, recording);
        evr_json_end(&d.json);
    }
    return d.has_heading;
}
