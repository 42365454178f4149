/* The streams in a recording, in the form that the comparator takes.
 *
 * They differ from the trace in these ways, all of which make them what a replay's hooks would
 * report:
 * - Records have their `names`, and there are no zones or logs.
 * - What a thread does outside any stream is left out, and so is a stream that two threads held at
 *   once. An event from there has its EVENT just before its DELIVER, which is where a stream first
 *   meets it. An input from there is live in a replay, and a cancelled event was never met, so the
 *   `event_id` of either is 0.
 * - A CANCEL has its event's type, an input has its swap's ordinal, and a FRAME counts its swaps.
 * - A posted EVENT has no target. Its RECEIVE has its type, payload and site, and a swap's ordinal.
 *   The `name` of that is the sender's side stream, if it has one; see evr_receipt_sender.
 * - The last stretch of a run under --keep-last is as lean as the rest, unless a replay asks.
 *
 * In a side stream (stream/sides.h):
 * - `frame` counts its own frames, and there are no swaps.
 * - A FRAME with a bus stands for that bus's turn, and one with EVR_EDGE_END for the end of the job
 *   or thread. Its `totals.swaps` is how many idle swaps came before it.
 * - A job begins with its JOB. After the trace's end, each stream that has not ended has a LAST.
 */
#ifndef EVR_STORE_STREAMS_H
#define EVR_STORE_STREAMS_H

#include "base/id_set.h"
#include "base/map.h"
#include "store/lean_filter.h"
#include "store/trace.h"
#include "stream/ignore.h"
#include "stream/sides.h"

/* What a stream was doing when the run's end cut it off. */
typedef enum evr_cut {
    EVR_CUT_ASLEEP, /* it had finished, so anything more is a difference */
    EVR_CUT_IN_DOUBT,
    EVR_CUT_AT_WORK
} evr_cut;

typedef struct evr_side_stream {
    uint64_t number; /* from 1, in the order in which they first begin */
    bool is_job;
    evr_name *name; /* it lasts as long as the recording */
    evr_name_id name_id;
    uint64_t key;                /* a job's */
    uint64_t frame;              /* how many of its own have ended */
    uint32_t thread;             /* that holds it, or held it last */
    bool is_open;                /* it has begun, and has not ended since */
    bool is_held;                /* nor been given away */
    uint32_t swaps, deliveries;  /* that began in it, and are open */
    evr_frame_totals open_frame; /* as of its latest pause, or the run's end */
    int64_t time_ns;             /* of its latest record */
    uint64_t logic_frame;        /* likewise */
    int64_t longest_silence_ns;
    bool has_turns;
    evr_cut cut; /* with its LAST */
    void *user;  /* the caller's */
    struct evr_side_stream *outer, *older, *newer;
} evr_side_stream;

typedef struct evr_streams {
    evr_recording *recording;
    /* Of the latest record: NULL for the logic's stream. A job's lasts until the call after its
     * end. */
    evr_side_stream *side;
    uint64_t logic_frame;
    /* So far: the events and checks that no stream has, and the deliveries of streams' events
     * there. */
    uint64_t left_out;
    /* The caller may set this to evr_run_first_compared_frame. The logic's stream is then a full
     * trace from there on, and treats the events that it has not had as if they came from outside.
     */
    uint64_t full_from;

    evr_trace *trace;
    uint32_t kinds;
    bool wants_sides;
    uint32_t ordinal; /* of the logic's latest swap */
    uint32_t swaps;   /* in its frame */
    evr_record made;  /* the latest one that is not the trace's own */
    evr_record *held; /* the DELIVER that follows that */
    evr_id_set outside_events;
    evr_map by_thread, by_name;   /* each thread's innermost stream; the threads' streams */
    evr_map senders, sender_keys; /* of the posted events that wait */
    evr_map clashes;              /* names that two threads had at once */
    evr_side_stream *newest, *ended, *unfinished;
    uint64_t side_count;
    bool is_past_trace;
    const evr_stretch *stretch; /* if it has one */
    evr_lean_filter filter;
    evr_record *unfiltered; /* which follows what the filter has made */
} evr_streams;

/* `kinds` has a bit for each kind of record that is wanted. Inputs always are. With `wants_sides`,
 * so are the side streams, with their JOBs and LASTs. False on failure, with the cause in
 * evr_recording_error. Close it either way. */
bool evr_streams_open(evr_streams *streams, evr_recording *recording, uint32_t kinds,
                      bool wants_sides);
/* Before the first record: leaves out the threads that `ignore` names, as if each had clashed. */
bool evr_streams_ignore(evr_streams *streams, const evr_ignore *ignore);
void evr_streams_close(evr_streams *streams);

/* As evr_trace_next. */
evr_record *evr_streams_next(evr_streams *streams);

/* In place of that: the trace's next record as it is, of those that the streams are made from. */
evr_record *evr_streams_next_in_trace(evr_streams *streams);

/* What stands at the end of the logic's stream: the digests of the last frame, which no FRAME ends.
 */
evr_record evr_logic_stream_last(evr_recording *recording);

typedef enum evr_sender_kind {
    EVR_SENT_ANONYMOUSLY,
    EVR_SENT_BY_LOGIC,
    EVR_SENT_BY_THREAD,
    EVR_SENT_BY_JOB
} evr_sender_kind;

/* For a RECEIVE from here. */
static inline evr_sender_kind evr_receipt_sender(const evr_record *receipt)
{
    return (evr_sender_kind)receipt->variant;
}

/* "the logic thread", "thread ai", "job path 17", "a thread with no name". The name is escaped. */
void evr_sender_describe(evr_buffer *out, evr_sender_kind kind, const evr_name *name, uint64_t key);

#endif
