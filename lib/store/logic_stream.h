/* The logic thread's stream in a recording, in the form that the comparator takes.
 *
 * It differs from the trace in these ways, all of which make it what a replay's hooks would report:
 * - Records have their `names`, and there are no zones or logs.
 * - An event that came with another thread's bus has its EVENT just before its DELIVER, which is
 *   where the logic thread first meets it.
 * - An input of such a bus is live in a replay, and a cancelled event of one was never met, so the
 *   `event_id` of either is 0.
 * - A CANCEL has its event's type, an input has its swap's ordinal, and a FRAME counts its swaps.
 */
#ifndef EVR_STORE_LOGIC_STREAM_H
#define EVR_STORE_LOGIC_STREAM_H

#include "store/trace.h"

typedef struct evr_logic_stream {
    evr_recording *recording;
    evr_trace *trace;
    uint32_t kinds;
    uint32_t ordinal;    /* of the latest swap */
    uint32_t swaps;      /* in this frame */
    bool has_given_away; /* another thread has delivered one of this thread's events */
    evr_record inherited;
    evr_record *held; /* the DELIVER that follows `inherited` */
} evr_logic_stream;

/* Whether a trace's record is another thread's delivery of an event of the logic thread. */
static inline bool evr_record_is_given_away(const evr_record *record)
{
    return record->thread && record->kind == EVR_RECORD_DELIVER && !record->event->thread;
}

/* `kinds` has a bit for each kind of record that is wanted. Inputs always are. False on failure,
 * with the cause in evr_recording_error. Close it either way. */
bool evr_logic_stream_open(evr_logic_stream *stream, evr_recording *recording, uint32_t kinds);
void evr_logic_stream_close(evr_logic_stream *stream);

/* As evr_trace_next. */
evr_record *evr_logic_stream_next(evr_logic_stream *stream);

/* What stands at the end of the stream: the digests of the last frame, which no FRAME ends. */
evr_record evr_logic_stream_last(evr_recording *recording);

#endif
