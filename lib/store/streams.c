#include "store/streams.h"

#include "base/escape.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    NEAR_END_NS = 1000000000,
    FEW_FRAMES = 3
};

static bool put(evr_streams *streams, evr_map *map, uint64_t key, uint64_t value)
{
    return evr_map_put(map, key, value) || evr_recording_lacks_memory(streams->recording);
}

/* Which of two such threads came first was a race, so neither can be followed. */
static bool find_clashes(evr_streams *streams)
{
    evr_map held = {0};
    bool is_whole = true;
    for (evr_record mark = {0};
         is_whole && evr_recording_mark(streams->recording, EVR_RECORD_THREAD, mark.id, &mark);) {
        if (mark.edge != EVR_EDGE_BEGIN)
            evr_map_remove(&held, mark.name);
        else
            is_whole = put(streams, evr_map_get(&held, mark.name) ? &streams->clashes : &held,
                           mark.name, true);
    }
    evr_map_free(&held);
    return !evr_recording_error(streams->recording);
}

bool evr_streams_open(evr_streams *streams, evr_recording *recording, uint32_t kinds,
                      bool wants_sides)
{
    const evr_stretch *stretch = &evr_recording_run(recording)->stretch;
    *streams = (evr_streams){.recording = recording,
                             .full_from = UINT64_MAX,
                             .stretch = stretch->history ? stretch : NULL,
                             .trace = evr_trace_open(recording, 0),
                             .kinds = kinds | 1u << EVR_RECORD_JOB | 1u << EVR_RECORD_LAST,
                             .wants_sides = wants_sides};
    return streams->trace && evr_recording_needs_start(recording) && find_clashes(streams);
}

bool evr_streams_ignore(evr_streams *streams, const evr_ignore *ignore)
{
    evr_recording *recording = streams->recording;
    for (evr_name_id id = 0; ignore->count && id < evr_recording_run(recording)->names; id++)
        if (evr_recording_name_role(recording, id + 1) == EVR_ROLE_THREAD &&
            evr_ignores_thread(ignore, evr_recording_name(recording, id + 1)))
            put(streams, &streams->clashes, id + 1, true);
    return !evr_recording_error(recording);
}

static void destroy_side(evr_streams *streams, evr_side_stream *side)
{
    *(side->newer ? &side->newer->older : &streams->newest) = side->older;
    if (side->older)
        side->older->newer = side->newer;
    free(side);
}

void evr_streams_close(evr_streams *streams)
{
    evr_trace_close(streams->trace);
    for (evr_side_stream *side = streams->newest, *older; side; side = older) {
        older = side->older;
        free(side);
    }
    evr_id_set_free(&streams->outside_events);
    evr_map_free(&streams->by_thread);
    evr_map_free(&streams->by_name);
    evr_map_free(&streams->senders);
    evr_map_free(&streams->sender_keys);
    evr_map_free(&streams->clashes);
    *streams = (evr_streams){0};
}

static evr_side_stream *create_side(evr_streams *streams, evr_record *mark)
{
    evr_side_stream *side = malloc(sizeof *side);
    evr_recording_resolve(streams->recording, mark);
    if (!side || !mark->names.name) {
        free(side);
        if (!side)
            evr_recording_lacks_memory(streams->recording);
        return NULL;
    }
    *side = (evr_side_stream){.number = ++streams->side_count,
                              .is_job = mark->kind == EVR_RECORD_JOB,
                              .name = mark->names.name,
                              .name_id = mark->name,
                              .key = mark->kind == EVR_RECORD_JOB ? mark->number : 0,
                              .time_ns = mark->time_ns,
                              .older = streams->newest};
    if (streams->newest)
        streams->newest->newer = side;
    return streams->newest = side;
}

static evr_side_stream *begin_side(evr_streams *streams, evr_record *mark)
{
    const bool is_job = mark->kind == EVR_RECORD_JOB;
    if (!is_job && evr_map_get(&streams->clashes, mark->name))
        return NULL;
    evr_side_stream *side = is_job ? NULL : evr_map_pointer(&streams->by_name, mark->name);
    if (!side && (side = create_side(streams, mark)) && !is_job)
        put(streams, &streams->by_name, mark->name, (uintptr_t)side);
    /* A live recording may have gained a clash since it was opened. */
    if (!side || side->is_held)
        return NULL;
    side->outer = evr_map_pointer(&streams->by_thread, mark->thread);
    side->thread = mark->thread;
    side->is_open = side->is_held = true;
    side->swaps = side->deliveries = 0;
    side->open_frame = (evr_frame_totals){0};
    return put(streams, &streams->by_thread, mark->thread, (uintptr_t)side) ? side : NULL;
}

static void leave_side(evr_streams *streams, evr_side_stream *side)
{
    side->is_held = false;
    if (side->outer)
        put(streams, &streams->by_thread, side->thread, (uintptr_t)side->outer);
    else
        evr_map_remove(&streams->by_thread, side->thread);
}

static evr_record *end_frame(evr_streams *streams, evr_side_stream *side, const evr_record *mark)
{
    streams->made =
        (evr_record){.kind = EVR_RECORD_FRAME,
                     .edge = mark->kind == EVR_RECORD_TURN ? EVR_EDGE_NONE : EVR_EDGE_END,
                     .bus = mark->bus,
                     .time_ns = mark->time_ns,
                     .frame = side->frame++,
                     .totals = evr_side_totals(mark),
                     .thread = mark->thread};
    /* A frame that has lost its digests must not pass for want of them. */
    streams->made.totals.has_digests |= evr_recording_run(streams->recording)->setup.lean;
    return &streams->made;
}

/* For a THREAD or a JOB. Returns the record to give for it, if any. */
static evr_record *take_edge(evr_streams *streams, evr_record *mark)
{
    evr_side_stream *side = streams->side;
    if (mark->edge == EVR_EDGE_BEGIN) {
        streams->side = begin_side(streams, mark);
        mark->frame = 0;
        return streams->side && streams->side->is_job ? mark : NULL;
    }
    while (mark->edge == EVR_EDGE_CUT && side && side->is_job)
        side = side->outer;
    if (!side || side->is_job != (mark->kind == EVR_RECORD_JOB))
        return NULL;
    if (mark->edge != EVR_EDGE_CUT)
        leave_side(streams, side);
    if (mark->edge != EVR_EDGE_END) {
        side->open_frame = evr_side_totals(mark);
        return NULL;
    }
    side->is_open = false;
    streams->ended = side->is_job ? side : NULL;
    return end_frame(streams, side, mark);
}

static void keep_sender(evr_streams *streams, const evr_record *post)
{
    const evr_side_stream *side = streams->side;
    evr_sender_kind kind = EVR_SENT_BY_LOGIC;
    if (side)
        kind = side->is_job ? EVR_SENT_BY_JOB : EVR_SENT_BY_THREAD;
    put(streams, &streams->senders, post->event_id,
        (uint64_t)kind << 32 | (side ? side->name_id : 0));
    if (side && side->key)
        put(streams, &streams->sender_keys, post->event_id, side->key);
}

static void forget_sender(evr_streams *streams, uint64_t event)
{
    evr_map_remove(&streams->senders, event);
    evr_map_remove(&streams->sender_keys, event);
}

/* For a record of a thread that is in no stream. */
static void leave_out(evr_streams *streams, const evr_record *record)
{
    if (record->kind == EVR_RECORD_RECEIVE)
        forget_sender(streams, record->event_id);
    if (evr_record_is_post(record))
        return;
    streams->left_out += evr_record_has_payload(record) ||
                         (record->kind == EVR_RECORD_DELIVER &&
                          !evr_id_set_has(&streams->outside_events, record->event_id));
    if (record->kind == EVR_RECORD_EVENT && record->event_kind != EVR_EVENT_IMMEDIATE &&
        !evr_id_set_add(&streams->outside_events, record->event_id))
        evr_recording_lacks_memory(streams->recording);
}

static bool is_wanted(const evr_streams *streams, const evr_record *record)
{
    return (streams->kinds >> record->kind & 1 || evr_record_is_input(record) ||
            (evr_record_is_post(record) && streams->kinds >> EVR_RECORD_RECEIVE & 1)) &&
           (streams->wants_sides || !streams->side);
}

/* Whether only digests have the EVENT of one that the logic's full trace now meets. */
static bool was_digested(const evr_streams *streams, const evr_stored_event *event)
{
    return streams->stretch && !evr_event_comes_by_inbox(event->kind) &&
           (event->frame < streams->full_from || event->thread);
}

static void complete_cancel(const evr_streams *streams, evr_record *cancel)
{
    evr_stored_event event;
    if (!evr_recording_event(streams->recording, cancel->event_id, &event))
        return;
    cancel->type = event.type;
    if (evr_id_set_has(&streams->outside_events, event.id) || was_digested(streams, &event))
        cancel->event_id = 0;
}

static evr_record *complete_receipt(evr_streams *streams, evr_record *receipt)
{
    const uint64_t sender = evr_map_get(&streams->senders, receipt->event_id);
    evr_stored_event event;
    receipt->variant = (uint32_t)(sender >> 32);
    receipt->name = (evr_name_id)sender;
    receipt->posting.job_key = evr_map_get(&streams->sender_keys, receipt->event_id);
    receipt->posting.ordinal = streams->side ? 1 : streams->ordinal;
    forget_sender(streams, receipt->event_id);
    if (!is_wanted(streams, receipt) ||
        !evr_recording_event(streams->recording, receipt->event_id, &event))
        return NULL;
    receipt->type = event.type;
    receipt->data = event.payload;
    receipt->site = event.site;
    return receipt;
}

/* Returns the record to give next. */
static evr_record *inherit(evr_streams *streams, evr_record *delivery)
{
    if (delivery->event_kind == EVR_EVENT_INPUT) {
        delivery->event_id = 0;
        return delivery;
    }
    streams->left_out -= !was_digested(streams, delivery->event);
    streams->made = evr_event_of_delivery(delivery);
    streams->made.data = delivery->event->payload;
    streams->held = delivery;
    return &streams->made;
}

static evr_record *complete(evr_streams *streams, evr_record *record)
{
    switch (record->kind) {
    case EVR_RECORD_EVENT:
        record->posting.ordinal = streams->side ? 1 : streams->ordinal;
        if (record->event_kind == EVR_EVENT_POSTED) {
            record->source = 0;
            keep_sender(streams, record);
        }
        break;
    case EVR_RECORD_DELIVER:
        if (evr_id_set_has(&streams->outside_events, record->event_id) ||
            was_digested(streams, record->event))
            return inherit(streams, record);
        break;
    case EVR_RECORD_SWAP:
        streams->ordinal = record->ordinal;
        streams->swaps++;
        break;
    case EVR_RECORD_FRAME:
        record->totals.swaps = streams->swaps;
        /* A frame that has lost its digests must not pass for want of them. */
        record->totals.has_digests |= evr_recording_run(streams->recording)->setup.lean;
        record->totals.has_digests &= record->frame < streams->full_from;
        streams->swaps = 0;
        break;
    case EVR_RECORD_CANCEL:
        if (is_wanted(streams, record))
            complete_cancel(streams, record);
        break;
    case EVR_RECORD_RECEIVE:
        return complete_receipt(streams, record);
    default:
        break;
    }
    return record;
}

/* A thread may come to its stream inside its own dispatcher's handler, and the rest of those spans
 * is left out. False for that, and for a swap. */
static bool follow_spans(evr_side_stream *side, const evr_record *record)
{
    const bool ends = record->kind == EVR_RECORD_END;
    if (record->span == EVR_SPAN_SWAP) {
        side->swaps += ends ? -(uint32_t)(side->swaps > 0) : 1;
        return false;
    }
    if ((record->kind == EVR_RECORD_DELIVER && !side->swaps) ||
        ((record->kind == EVR_RECORD_CALL || ends) && !side->deliveries))
        return false;
    if (record->span == EVR_SPAN_DELIVERY)
        side->deliveries += ends ? UINT32_MAX : 1;
    return true;
}

/* Returns the record to give for it, if any. */
static evr_record *take_from_other_thread(evr_streams *streams, evr_record *record)
{
    streams->side = evr_map_pointer(&streams->by_thread, record->thread);
    if (record->kind == EVR_RECORD_THREAD || record->kind == EVR_RECORD_JOB)
        return take_edge(streams, record);
    evr_side_stream *side = streams->side;
    if (!side) {
        leave_out(streams, record);
        return NULL;
    }
    side->has_turns |= record->kind == EVR_RECORD_TURN;
    if (record->kind == EVR_RECORD_TURN)
        return end_frame(streams, side, record);
    if (!follow_spans(side, record))
        return NULL;
    record->frame = side->frame;
    if (record->kind == EVR_RECORD_READ)
        record->read.segment = 0;
    return complete(streams, record);
}

static evr_record *take(evr_streams *streams, evr_record *record)
{
    streams->logic_frame = record->frame;
    streams->side = NULL;
    if (evr_record_is_annotation(record))
        return NULL;
    if (!record->thread)
        return record->kind == EVR_RECORD_JOB ? NULL : complete(streams, record);
    record = take_from_other_thread(streams, record);
    if (record && streams->side) {
        const int64_t silence_ns = record->time_ns - streams->side->time_ns;
        if (silence_ns > streams->side->longest_silence_ns)
            streams->side->longest_silence_ns = silence_ns;
        streams->side->time_ns = record->time_ns;
        streams->side->logic_frame = streams->logic_frame;
    }
    return record;
}

static evr_cut judge_cut(const evr_side_stream *side, const evr_run *run)
{
    const int64_t silence_ns = run->duration_ns - side->time_ns;
    if (side->is_job || side->deliveries)
        return EVR_CUT_AT_WORK;
    /* With no times, only frames say how near the end was. */
    if (side->logic_frame + 1 >= run->frames && (run->setup.untimed || silence_ns < NEAR_END_NS))
        return run->setup.untimed && run->frames < FEW_FRAMES ? EVR_CUT_IN_DOUBT : EVR_CUT_AT_WORK;
    /* No bus says when such a thread works, so it may only have been pausing. */
    const bool may_go_on =
        run->setup.untimed || silence_ns < NEAR_END_NS || silence_ns / 2 < side->longest_silence_ns;
    return !side->has_turns && may_go_on ? EVR_CUT_IN_DOUBT : EVR_CUT_ASLEEP;
}

static evr_record *next_unfinished(evr_streams *streams)
{
    if (!streams->is_past_trace)
        streams->unfinished = streams->newest;
    streams->is_past_trace = true;
    while (streams->unfinished && !streams->unfinished->is_open)
        streams->unfinished = streams->unfinished->older;
    evr_side_stream *side = streams->side = streams->unfinished;
    if (!side)
        return NULL;
    streams->unfinished = side->older;
    side->cut = judge_cut(side, evr_recording_run(streams->recording));
    /* A thread's last turn is in the ring's header, unless too many threads had streams. */
    streams->left_out += evr_recording_run(streams->recording)->setup.lean && !side->is_job &&
                         !side->open_frame.has_digests;
    streams->made = (evr_record){.kind = EVR_RECORD_LAST,
                                 .time_ns = side->time_ns,
                                 .frame = side->frame,
                                 .totals = side->open_frame,
                                 .thread = side->thread};
    return &streams->made;
}

EVR_NOINLINE evr_record *next_filtered(evr_streams *streams)
{
    evr_lean_records given = {.second = streams->unfiltered};
    while (!given.first && !given.second) {
        evr_record *record = evr_trace_next(streams->trace);
        if (!record || (!record->thread && record->frame >= streams->full_from))
            return record;
        given = evr_lean_filter_take(&streams->filter, record,
                                     record->event_id <= streams->stretch->earlier_events);
    }
    streams->unfiltered = given.first ? given.second : NULL;
    return given.first ? given.first : given.second;
}

evr_record *evr_streams_next_in_trace(evr_streams *streams)
{
    return EVR_UNLIKELY(streams->stretch) ? next_filtered(streams) : evr_trace_next(streams->trace);
}

evr_record *evr_streams_next(evr_streams *streams)
{
    for (;;) {
        evr_record *record = streams->held;
        streams->held = NULL;
        if (EVR_UNLIKELY(streams->ended)) {
            destroy_side(streams, streams->ended);
            streams->ended = streams->side = NULL;
        }
        if (!record && !streams->is_past_trace && (record = evr_streams_next_in_trace(streams))) {
            if (!(record = take(streams, record)))
                continue;
        } else if (!record) {
            if (!streams->newest || evr_recording_error(streams->recording) ||
                !(record = next_unfinished(streams)))
                return NULL;
        }
        if (is_wanted(streams, record)) {
            evr_recording_resolve(streams->recording, record);
            return record;
        }
    }
}

evr_record evr_logic_stream_last(evr_recording *recording)
{
    const evr_run *run = evr_recording_run(recording);
    evr_stored_frame frame = {0};
    evr_recording_frame(recording, run->frames, &frame);
    return (evr_record){.kind = EVR_RECORD_LAST,
                        .time_ns = run->duration_ns,
                        .frame = run->frames,
                        .totals = evr_frame_totals_of(&frame)};
}

void evr_sender_describe(evr_buffer *out, evr_sender_kind kind, const evr_name *name, uint64_t key)
{
    evr_buffer_add_text(
        out, EVR_WORD_FOR(kind, "a thread with no name", "the logic thread", "thread ", "job "));
    if (kind >= EVR_SENT_BY_THREAD)
        evr_escape_text(out, evr_name_text(name));
    if (kind == EVR_SENT_BY_JOB)
        evr_buffer_printf(out, " %" PRIu64, key);
}
