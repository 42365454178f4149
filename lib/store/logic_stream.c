#include "store/logic_stream.h"

bool evr_logic_stream_open(evr_logic_stream *stream, evr_recording *recording, uint32_t kinds)
{
    *stream = (evr_logic_stream){
        .recording = recording, .trace = evr_trace_open(recording, 0), .kinds = kinds};
    return stream->trace != NULL;
}

void evr_logic_stream_close(evr_logic_stream *stream)
{
    evr_trace_close(stream->trace);
    stream->trace = NULL;
}

static bool is_wanted(const evr_logic_stream *stream, const evr_record *record)
{
    return stream->kinds >> record->kind & 1 || evr_record_is_input(record);
}

static void complete_cancel(const evr_logic_stream *stream, evr_record *cancel)
{
    evr_stored_event event;
    if (!evr_recording_event(stream->recording, cancel->event_id, &event))
        return;
    cancel->type = event.type;
    if (event.thread)
        cancel->event_id = 0;
}

/* Returns the record to give next. */
static evr_record *inherit(evr_logic_stream *stream, evr_record *delivery)
{
    if (delivery->event_kind == EVR_EVENT_INPUT) {
        delivery->event_id = 0;
        return delivery;
    }
    stream->inherited = evr_event_of_delivery(delivery);
    stream->inherited.data = delivery->event->payload;
    stream->held = delivery;
    return &stream->inherited;
}

static evr_record *complete(evr_logic_stream *stream, evr_record *record)
{
    switch (record->kind) {
    case EVR_RECORD_EVENT:
        record->posting.ordinal = stream->ordinal;
        break;
    case EVR_RECORD_DELIVER:
        return record->event->thread ? inherit(stream, record) : record;
    case EVR_RECORD_SWAP:
        stream->ordinal = record->ordinal;
        stream->swaps++;
        break;
    case EVR_RECORD_FRAME:
        record->totals.swaps = stream->swaps;
        /* A frame that has lost its digests must not pass for want of them. */
        record->totals.has_digests |= evr_recording_run(stream->recording)->setup.lean;
        stream->swaps = 0;
        break;
    case EVR_RECORD_CANCEL:
        if (is_wanted(stream, record))
            complete_cancel(stream, record);
        break;
    default:
        break;
    }
    return record;
}

evr_record *evr_logic_stream_next(evr_logic_stream *stream)
{
    for (;;) {
        evr_record *record = stream->held;
        stream->held = NULL;
        if (!record) {
            record = evr_trace_next(stream->trace);
            if (!record)
                return NULL;
            stream->has_given_away |= evr_record_is_given_away(record);
            if (record->thread || evr_record_is_annotation(record))
                continue;
            record = complete(stream, record);
        }
        if (is_wanted(stream, record)) {
            evr_recording_resolve(stream->recording, record);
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
