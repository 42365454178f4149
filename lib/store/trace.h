/* A recording as its records, in the order in which they happened. It takes constant memory.
 *
 * Threads interleave. A swap's own EVENTs are its inputs and repeating timers. A lean recording has
 * only the swaps that took inputs, and no deliveries.
 *
 * A record is handed out only once its frame's row, and the whole row of its event, swap or mark,
 * have passed their checksums. */
#ifndef EVR_STORE_TRACE_H
#define EVR_STORE_TRACE_H

#include "store/recording.h"

typedef struct evr_trace evr_trace;

/* Starts at the beginning of a frame, which may be inside a handler: then records close things that
 * this trace did not open. NULL on failure. Several traces may be open on one recording. */
evr_trace *evr_trace_open(evr_recording *recording, uint64_t frame);

/* In format 1, one that reads each frame once instead of twice. It tests a frame's checksum only on
 * giving its FRAME, or at the end of the stream, so the caller must not act on a record before
 * then. */
evr_trace *evr_trace_open_unverified(evr_recording *recording, uint64_t frame);
void evr_trace_close(evr_trace *trace);

/* The next record, which the caller may change until the next call. NULL at the end, or on an
 * error, which is in evr_recording_error. A live recording's trace goes on after
 * evr_recording_refresh. */
evr_record *evr_trace_next(evr_trace *trace);

/* A fast path, for after a record that opens an event's delivery. True if its CALLs and its END
 * come next, with nothing between them; it may be false even so. The caller may then skip them. */
bool evr_trace_has_only_calls(evr_trace *trace, const evr_stored_event *event);
void evr_trace_skip_calls(evr_trace *trace);

/* A second trace at the same place, to come back to inside a long frame. NULL on failure. */
evr_trace *evr_trace_copy(const evr_trace *trace);

/* The ZONE of a zone that a thread is in, after the latest record: 0 is the innermost. It is NULL
 * past those that began inside the thread's innermost delivery, and lasts as a record does. */
const evr_record *evr_trace_zone(const evr_trace *trace, uint32_t thread, size_t outward);

/* Visits the spans that are open after the latest record, each thread's from the outermost. Each
 * is given as the record that opened it, except that every delivery is a DELIVER. */
typedef void evr_span_visitor(void *context, const evr_record *opening);
void evr_trace_each_open_span(const evr_trace *trace, evr_span_visitor *visit, void *context);

/* The call that a record closes, which has an outcome. */
static inline const evr_stored_call *evr_record_closed_call(const evr_record *record)
{
    return record->call ? record->call - 1 : &record->event->calls[record->event->call_count - 1];
}

#endif
