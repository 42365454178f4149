#include "viewer/replay/lookahead.h"

#include "store/streams.h"

enum {
    RECORDS_PER_TICK = 1024
};

static bool is_wanted(const lookahead *wanted, const evr_stored_event *event, uint64_t number)
{
    return number > wanted->begun && (!wanted->event || event->id == wanted->event) &&
           evr_filter_event(wanted->filter, event);
}

static bool goes_on(const lookahead *wanted, uint64_t frame, uint64_t read)
{
    return frame <= wanted->frames.last &&
           (read % RECORDS_PER_TICK ||
            evr_monitor_tick(wanted->monitor, frame, evr_recording_run(wanted->recording)->frames));
}

/* With one thread, a recording numbers its deliveries as a replay does. */
static uint64_t find_in_trace(const lookahead *wanted)
{
    evr_trace *const trace = evr_trace_open(wanted->recording, wanted->frames.first);
    uint64_t found = 0, read = 0;
    for (const evr_record *record; trace && !found && (record = evr_trace_next(trace)) &&
                                   goes_on(wanted, record->frame, ++read);)
        if (evr_record_opens(record) == EVR_SPAN_DELIVERY &&
            is_wanted(wanted, record->event, record->event->delivery))
            found = record->event->id;
    evr_trace_close(trace);
    return found;
}

/* With several, the deliveries that a replay follows must be counted from the start. */
static uint64_t find_in_streams(const lookahead *wanted)
{
    const uint32_t kinds =
        1u << EVR_RECORD_EVENT | 1u << EVR_RECORD_DELIVER | 1u << EVR_RECORD_FRAME;
    evr_streams streams;
    const bool is_open = evr_streams_open(&streams, wanted->recording, kinds, true);
    uint64_t found = 0, read = 0, counted = 0;
    for (const evr_record *record; is_open && !found && (record = evr_streams_next(&streams)) &&
                                   goes_on(wanted, streams.logic_frame, ++read);)
        if (evr_record_opens(record) == EVR_SPAN_DELIVERY &&
            is_wanted(wanted, record->event, ++counted))
            found = record->event->id;
    evr_streams_close(&streams);
    return found;
}

uint64_t lookahead_find(const lookahead *wanted)
{
    evr_record mark;
    const bool has_other_threads =
        evr_recording_run(wanted->recording)->side_events ||
        evr_recording_mark(wanted->recording, EVR_RECORD_THREAD, 0, &mark) ||
        evr_recording_mark(wanted->recording, EVR_RECORD_JOB, 0, &mark);
    return has_other_threads ? find_in_streams(wanted) : find_in_trace(wanted);
}

evr_record lookahead_find_mark(const lookahead *wanted)
{
    if (!evr_filter_picks_state(wanted->filter))
        return (evr_record){0};
    evr_mark_search search;
    evr_mark_search_begin(&search, wanted->recording, wanted->filter, wanted->monitor);
    evr_mark_search_frames(&search, wanted->frames);
    const evr_record *const mark = evr_mark_search_next(&search);
    const evr_record found =
        mark ? (evr_record){.kind = mark->kind, .frame = mark->frame, .id = mark->id}
             : (evr_record){0};
    evr_mark_reader_free(&search.marks);
    return found;
}
