/* A recording as one stream, in the order in which things happened. It takes constant memory.
 *
 *     item     = EVENT (waiting) | EVENT delivery (immediate) | swap | MARK | FRAME
 *     swap     = SWAP (EVENT | MARK | delivery)* SWAP_END
 *     delivery = DELIVER (CALL item* RETURN)* DONE
 *
 * That holds for each thread; threads interleave. A swap's own EVENTs are its inputs and repeating
 * timers. FRAME ends a frame, and may come inside a handler. Where the run ended inside something,
 * its closing records never come. A lean recording has only the swaps that took inputs, and no
 * deliveries.
 *
 * Each frame's checksum is verified as it ends, and the last frame's at the end of the stream. So a
 * reader that must not act on damaged data reads up to FRAME first. */
#ifndef EVR_STORE_TRACE_H
#define EVR_STORE_TRACE_H

#include "store/recording.h"

typedef enum evr_record_kind {
    EVR_RECORD_EVENT,
    EVR_RECORD_DELIVER,
    EVR_RECORD_CALL,
    EVR_RECORD_RETURN,
    EVR_RECORD_DONE,
    EVR_RECORD_SWAP,
    EVR_RECORD_SWAP_END,
    EVR_RECORD_MARK,
    EVR_RECORD_FRAME
} evr_record_kind;

typedef struct evr_record {
    evr_record_kind kind;
    uint32_t thread;
    uint32_t depth; /* swaps, deliveries and calls open around it; a pair has the same depth */
    uint64_t frame;
    int64_t time_ns;
    const evr_stored_event *event; /* EVENT, DELIVER, CALL, RETURN, DONE */
    const evr_stored_call *call;   /* CALL, RETURN: one of event->calls */
    const evr_stored_swap *swap;   /* SWAP, SWAP_END */
    const evr_stored_mark *mark;   /* MARK; SWAP too, for its site and cause */
    const evr_stored_frame *ended; /* FRAME */
} evr_record;

typedef struct evr_trace evr_trace;

/* Starts at the beginning of a frame, which may be inside a handler: then records close things that
 * this trace did not open. NULL on failure. Several traces may be open on one recording. */
evr_trace *evr_trace_open(evr_recording *recording, uint64_t frame);
void evr_trace_close(evr_trace *trace);

/* The next record, valid until the next call. NULL at the end, or on an error, which is in
 * evr_recording_error. A live recording's trace goes on after evr_recording_refresh. */
const evr_record *evr_trace_next(evr_trace *trace);

/* A second trace at the same place, to come back to inside a long frame. NULL on failure. */
evr_trace *evr_trace_copy(const evr_trace *trace);

#endif
