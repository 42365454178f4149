#include "viewer/flow/page.h"

#include "base/assertion.h"
#include "tools/analysis/wording/wording.h"

#include <stdlib.h>
#include <string.h>

enum {
    PAGE_RECORDS = 4096
};

row row_of_frame(const evr_stored_frame *frame)
{
    return (row){.kind = EVR_RECORD_FRAME,
                 .id = frame->number,
                 .time_ns = frame->time_ns,
                 .duration_ns = frame->duration_ns,
                 .has_children = true,
                 .unfinished = !frame->finished};
}

bool row_event(evr_recording *recording, const row *shown, evr_stored_event *event)
{
    return row_has_event(shown) && evr_recording_event(recording, shown->id, event) &&
           (shown->kind != EVR_RECORD_CALL || shown->call < event->call_count);
}

bool row_mark(evr_recording *recording, const row *shown, evr_record *mark)
{
    return shown->kind > EVR_RECORD_SWAP &&
           evr_recording_mark(recording, shown->kind, shown->id - 1, mark);
}

bool page_reader_open(page_reader *reader, evr_recording *recording, uint64_t frame)
{
    *reader = (page_reader){
        .recording = recording, .trace = evr_trace_open(recording, frame), .next_row = 1};
    return reader->trace != NULL;
}

bool page_reader_copy(page_reader *copy, const page_reader *reader)
{
    *copy = (page_reader){.recording = reader->recording,
                          .trace = evr_trace_copy(reader->trace),
                          .next_row = reader->next_row,
                          .in_frame = reader->in_frame};
    if (!copy->trace || !EVR_ARRAY_RESERVE(&copy->open, reader->open.count)) {
        page_reader_close(copy);
        return false;
    }
    for (; copy->open.count < reader->open.count; copy->open.count++)
        copy->open.items[copy->open.count] = reader->open.items[copy->open.count];
    return true;
}

void page_reader_close(page_reader *reader)
{
    evr_trace_close(reader->trace);
    free(reader->open.items);
    *reader = (page_reader){0};
}

static open_row *innermost(const page_reader *reader, uint32_t thread)
{
    for (size_t i = reader->open.count; i--;)
        if (reader->open.items[i].thread == thread)
            return &reader->open.items[i];
    return NULL;
}

static void close_row(page_reader *reader, uint32_t thread)
{
    open_row *const closed = innermost(reader, thread);
    if (!closed)
        return;
    const open_row *const end = reader->open.items + --reader->open.count;
    memmove(closed, closed + 1, sizeof *closed * (size_t)(end - closed));
}

static row row_of_record(evr_recording *recording, const evr_record *record)
{
    row made = {.kind = record->kind,
                .is_span = record->span != EVR_SPAN_NONE,
                .time_ns = record->time_ns,
                .thread = record->thread};
    if (record->span == EVR_SPAN_SWAP) {
        made.id = record->swap->id;
        made.duration_ns = record->swap->duration_ns;
        made.unfinished = !record->swap->finished;
    } else if (record->kind == EVR_RECORD_JOB) {
        const evr_stored_job job = evr_job_around(recording, record);
        made.id = record->id;
        made.is_span = true;
        made.duration_ns = job.duration_ns;
        made.unfinished = !job.finished;
    } else if (evr_record_is_mark(record)) {
        made.id = record->id;
        made.duration_ns = made.is_span ? record->zone.duration_ns : 0;
        made.unfinished = made.is_span && !record->zone.finished;
    } else if (record->span == EVR_SPAN_DELIVERY) {
        made.kind = EVR_RECORD_DELIVER;
        made.id = record->event->id;
        made.duration_ns = record->event->duration_ns;
        made.unfinished = record->event->outcome == EVR_OUTCOME_RUNNING;
    } else if (record->span == EVR_SPAN_CALL) {
        made.id = record->event->id;
        made.call = (uint32_t)(record->call - record->event->calls);
        made.handler = record->call->handler;
        made.duration_ns = record->call->duration_ns;
        made.unfinished = record->call->outcome == EVR_CALL_NONE;
    } else {
        made.id = record->event->id;
    }
    return made;
}

/* Whether a row for the posting of an event would only repeat that of its delivery. It would for an
 * input or a timer's later firing, which the delivering swap itself creates, and under a filter,
 * which should show each match once. */
static bool repeats_delivery(const evr_stored_event *event, const evr_filter *filter)
{
    const bool made_by_swap =
        event->kind == EVR_EVENT_INPUT || (event->cause.event && !event->cause.handler);
    return event->delivery && (made_by_swap || evr_filter_picks_events(filter));
}

static bool is_shown(const evr_record *record, evr_filter *filter)
{
    if (record->kind == EVR_RECORD_EVENT && !record->span &&
        repeats_delivery(record->event, filter))
        return false;
    if (!filter)
        return true;
    if (!evr_filter_picks_events(filter) && !evr_filter_picks_state(filter))
        return evr_filter_moment(filter, record->frame, record->time_ns);
    if (!record->event || !evr_filter_picks_events(filter))
        return evr_filter_picks_state(filter) && evr_filter_mark(filter, record);
    return evr_filter_event(filter, record->event) &&
           (record->kind != EVR_RECORD_CALL || evr_filter_call(filter, record->call));
}

static void add_to_summary(page *filled, const row *added)
{
    if (!filled->row_count++) {
        filled->thread = added->thread;
        filled->least_depth = added->depth;
    }
    if (added->thread != filled->thread)
        filled->least_depth = 0;
    if (added->depth < filled->least_depth)
        filled->least_depth = added->depth;
    if (row_has_event(added) && added->id < filled->events.first)
        filled->events.first = added->id;
    if (row_has_event(added) && added->id > filled->events.last)
        filled->events.last = added->id;
    filled->has_unfinished |= added->unfinished;
    if (!added->is_span)
        return;
    int64_t end_ns;
    if (__builtin_add_overflow(added->time_ns, added->duration_ns, &end_ns))
        end_ns = INT64_MAX;
    if (added->time_ns < filled->first_ns)
        filled->first_ns = added->time_ns;
    if (end_ns > filled->last_ns)
        filled->last_ns = end_ns;
}

/* A parent on an earlier page was marked when that page ended. */
static void mark_as_parent(page *filled, uint32_t parent)
{
    EVR_ASSERT(parent < filled->first_row + filled->rows.count);
    if (parent >= filled->first_row)
        filled->rows.items[parent - filled->first_row].has_children = true;
}

static open_row around_row(const page_reader *reader, uint32_t thread)
{
    const open_row *const around = innermost(reader, thread);
    return around ? *around : (open_row){.thread = thread};
}

static bool push_open(page_reader *reader, open_row opened)
{
    open_row *const pushed = EVR_ARRAY_PUSH(&reader->open);
    if (pushed)
        *pushed = opened;
    return pushed != NULL;
}

static bool has_row(evr_recording *recording, const evr_record *record, evr_filter *filter,
                    const hidden_set *hidden)
{
    return is_shown(record, filter) && !hidden_set_has(hidden, record) &&
           !evr_mark_is_plumbing(recording, record);
}

static bool add_record(page *filled, page_reader *reader, const evr_record *record,
                       evr_filter *filter, const hidden_set *hidden)
{
    open_row opened = around_row(reader, record->thread);
    row made = row_of_record(reader->recording, record);
    if (has_row(reader->recording, record, filter, hidden)) {
        row *const added = EVR_ARRAY_PUSH(&filled->rows);
        if (!added)
            return false;
        made.parent = opened.row;
        made.depth = ++opened.depth;
        made.level = ++opened.level;
        opened.row = reader->next_row++;
        *added = made;
        mark_as_parent(filled, made.parent);
        add_to_summary(filled, added);
    }
    return !made.is_span || push_open(reader, opened);
}

typedef struct inheritance {
    page_reader *reader;
    evr_filter *filter;
    const hidden_set *hidden;
    row_visitor *visit; /* may be NULL */
    void *context;
    bool failed;
} inheritance;

/* A job is no span of the trace's, but the zone that times it is. */
static void inherit(void *context, const evr_record *opening)
{
    inheritance *const self = context;
    evr_recording *const recording = self->reader->recording;
    const uint64_t job =
        opening->kind == EVR_RECORD_ZONE ? evr_job_timed_by(recording, opening) : 0;
    evr_record mark;
    if (job && evr_recording_mark(recording, EVR_RECORD_JOB, job - 1, &mark))
        inherit(self, &mark);
    open_row opened = around_row(self->reader, opening->thread);
    if (has_row(recording, opening, self->filter, self->hidden)) {
        row made = row_of_record(recording, opening);
        made.level = ++opened.level;
        if (self->visit)
            self->visit(self->context, &made);
    }
    self->failed |= !push_open(self->reader, opened);
}

void page_each_inherited(evr_recording *recording, uint64_t frame, evr_filter *filter,
                         const hidden_set *hidden, row_visitor *visit, void *context)
{
    page_reader reader;
    if (page_reader_open(&reader, recording, frame))
        evr_trace_each_open_span(reader.trace, inherit,
                                 &(inheritance){&reader, filter, hidden, visit, context, false});
    page_reader_close(&reader);
}

bool page_read(page *filled, page_reader *reader, evr_filter *filter, const hidden_set *hidden)
{
    free(filled->rows.items);
    *filled = (page){.saved_reader = filled->saved_reader,
                     .first_row = reader->next_row,
                     .events = {UINT64_MAX, 0},
                     .first_ns = INT64_MAX,
                     .last_ns = INT64_MIN};
    inheritance inherited = {.reader = reader, .filter = filter, .hidden = hidden};
    if (!reader->in_frame)
        evr_trace_each_open_span(reader->trace, inherit, &inherited);
    reader->in_frame = true;
    if (inherited.failed)
        return false;
    /* A page goes on past a span that has just opened, since only the next record tells whether
     * that span has children. */
    for (size_t count = 1, limit = PAGE_RECORDS; count <= limit; count++) {
        const evr_record *const record = evr_trace_next(reader->trace);
        if (!record || record->kind == EVR_RECORD_FRAME || reader->next_row == UINT32_MAX) {
            filled->ends_frame = true;
            reader->open.count = 0;
            reader->next_row = 1;
            reader->in_frame = false;
            return true;
        }
        filled->record_count++;
        const bool is_job = record->kind == EVR_RECORD_JOB;
        const bool ends_job = is_job && record->edge != EVR_EDGE_BEGIN;
        for (uint32_t closed = evr_record_closes(record) + ends_job; closed; closed--)
            close_row(reader, record->thread);
        if (record->kind != EVR_RECORD_END && !ends_job &&
            !add_record(filled, reader, record, filter, hidden))
            return false;
        const bool opens = evr_record_opens(record) || (is_job && !ends_job);
        limit += count == limit && opens && limit < 2 * (size_t)PAGE_RECORDS;
    }
    for (size_t i = 0; i < reader->open.count; i++)
        mark_as_parent(filled, reader->open.items[i].row);
    return true;
}
