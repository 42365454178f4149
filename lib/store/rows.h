/* The rows of a recording, as the reader hands them out. A row folds several records together, so
 * it tells an event's whole life. Ids start at 1, and 0 means "none". Frames count from 0. Times
 * count from the session's start. Thread 0 is the logic thread. */
#ifndef EVR_STORE_ROWS_H
#define EVR_STORE_ROWS_H

#include "store/ending.h"
#include "stream/record.h"

typedef enum evr_event_outcome {
    EVR_OUTCOME_PENDING, /* still waiting */
    EVR_OUTCOME_RUNNING, /* its delivery never ended */
    EVR_OUTCOME_DELIVERED,
    EVR_OUTCOME_UNHEARD,
    EVR_OUTCOME_CONSUMED,
    EVR_OUTCOME_STOPPED,
    EVR_OUTCOME_ABORTED,
    EVR_OUTCOME_CANCELLED,
    EVR_OUTCOME_UNTRACED /* an input or a posted event, in a lean recording or a scenario */
} evr_event_outcome;

typedef struct evr_stored_call {
    evr_name_id handler;
    evr_name_id node;
    evr_call_phase phase;
    evr_call_outcome outcome; /* EVR_CALL_NONE: still running, so both durations are 0 */
    int64_t start_ns;
    int64_t duration_ns;
    int64_t self_ns; /* less the deliveries and zones nested in it */
} evr_stored_call;

typedef struct evr_stored_event {
    uint64_t id;
    uint64_t frame; /* in which it was published */
    uint32_t thread;
    evr_name_id bus;
    evr_name_id source;
    evr_name_id site;
    evr_type_info *type;
    evr_event_kind kind;
    evr_event_outcome outcome;
    evr_cause cause;
    int64_t time_ns;
    evr_bytes payload; /* a valid wire form of `type` */

    /* These are 0 until its delivery begins. */
    uint64_t delivery; /* its place among all deliveries, from 1 */
    uint64_t swap;     /* 0 for an immediate event */
    int64_t wait_ns;
    int64_t duration_ns;
    uint64_t route; /* events with the same have the same calls, but for their times */
    uint32_t call_count;
    const evr_stored_call *calls;

    /* Every event that one of its handlers published has an id in this range, or both are 0. */
    uint64_t first_effect;
    uint64_t last_effect;
} evr_stored_event;

static inline int64_t evr_delivery_end_ns(const evr_stored_event *event)
{
    return event->time_ns + event->wait_ns + event->duration_ns;
}

typedef struct evr_stored_swap {
    uint64_t id;
    uint64_t frame;
    uint32_t thread;
    evr_name_id bus;
    uint32_t ordinal; /* among this frame's swaps of buses with this name, from 1; 0 off thread 0 */
    bool finished;
    int64_t time_ns;
    int64_t duration_ns;
    uint64_t delivered;
    uint64_t left; /* due, but carried over; delivered + left is the queue's depth */
} evr_stored_swap;

/* The last frame is what followed the last frame's end. It is never finished, and may be empty. */
typedef struct evr_stored_frame {
    uint64_t number;
    bool finished;
    bool by_dispatch; /* a dispatch ended it, not evr_frame */
    bool has_digests;
    int64_t time_ns;
    int64_t duration_ns;
    uint64_t events;      /* published in it; a lean recording counts them and stores only inputs */
    uint64_t first_event; /* its stored events; first > last when there are none */
    uint64_t last_event;
    evr_digests digests;
} evr_stored_frame;

static inline evr_frame_totals evr_frame_totals_of(const evr_stored_frame *frame)
{
    return (evr_frame_totals){.digests = frame->digests,
                              .events = frame->events,
                              .has_digests = frame->has_digests,
                              .by_dispatch = frame->by_dispatch};
}

/* Why a recording stops before its run did. */
typedef enum evr_truncation {
    EVR_NOT_TRUNCATED,
    EVR_TRUNCATED_SIZE_LIMIT,
    EVR_TRUNCATED_DISK_FULL,
    EVR_TRUNCATED_WRITE_FAILED,
    EVR_TRUNCATED_STALLED,
    EVR_TRUNCATED_NO_MEMORY,
    EVR_TRUNCATED_SIDE_FILE_MISSING,
    EVR_TRUNCATED_RING_DAMAGED,
    EVR_TRUNCATED_FELL_BEHIND /* only a reader's copy of a live recording: see store/live_copy.h */
} evr_truncation;

/* What a recording says about the program, fixed when it is created. */
typedef struct evr_setup {
    evr_bytes command;     /* the arguments, each ending in NUL */
    const char *directory; /* the working directory */
    const char *build_id;  /* in hex; may be empty */
    int64_t started_unix_ns;
    int64_t keep_ns; /* --keep-last, or 0 */
    uint32_t format; /* when a recording is made, 0 is the newest */
    bool lean;       /* its frames have digests; it may have an evr_stretch too */
    bool captured;   /* it has the program's unmarked calls, which a replay must serve too */
    bool untimed;    /* made from text, so its times mean nothing */
} evr_setup;

/* What a recording has of the run before its last stretch. */
typedef enum evr_history {
    EVR_HISTORY_NONE, /* there is no such stretch: the whole run is recorded in one way */
    EVR_HISTORY_LEAN, /* so is the recording, and the stretch has its other records in addition */
    EVR_HISTORY_LOST  /* the stretch is all there is, so the recording can only be browsed */
} evr_history;

/* The last part of a run that outlasted --keep-last, which alone has every record. It opens with
 * what is *carried over* from before: the sources, subscriptions, waiting events and open spans.
 * Those have their own times and sites, but no causes. Without a stretch, all is zero. */
typedef struct evr_stretch {
    evr_history history;
    uint64_t frame; /* in which it begins; the next is its first whole one */
    int64_t time_ns;
    uint64_t earlier_events; /* the highest id of those that were published before it */
} evr_stretch;

typedef struct evr_run {
    evr_setup setup;
    evr_stretch stretch;
    bool live; /* a program is writing it now */
    evr_ending ending;
    evr_truncation truncation;
    int64_t duration_ns;
    uint64_t frames; /* finished ones; also the number of the last frame */
    uint64_t events; /* stored ones; also the highest id */
    uint64_t inputs;
    uint64_t calls;
    uint64_t swaps;
    uint64_t marks;
    uint64_t checks;
    uint64_t reads;
    uint64_t failures;
    uint64_t side_events; /* of those, the ones off thread 0 */
    uint64_t side_checks;
    uint64_t unrebuildable_input; /* the first input on thread 0 that replay cannot rebuild */
    uint32_t names;
    uint32_t types;
    evr_cause running; /* thread 0's innermost handler that never returned */
} evr_run;

/* Whether it has deliveries and handler calls, if only in its last stretch. */
static inline bool evr_run_is_traced(const evr_run *run)
{
    return !run->setup.lean || run->stretch.history;
}

static inline bool evr_run_is_traced_at(const evr_run *run, int64_t time_ns)
{
    return !run->setup.lean || (run->stretch.history && time_ns >= run->stretch.time_ns);
}

/* The frame from which a replay compares the logic record by record, and not by digests. */
static inline uint64_t evr_run_first_compared_frame(const evr_run *run)
{
    if (!run->setup.lean)
        return 0;
    return run->stretch.history ? run->stretch.frame + 1 : UINT64_MAX;
}

/* Nothing is known of what caused such an event. */
static inline bool evr_event_is_carried_over(const evr_run *run, const evr_stored_event *event)
{
    return event->id <= run->stretch.earlier_events && event->kind != EVR_EVENT_INPUT;
}

/* Frames keep their numbers when the start of the run is dropped. */
static inline uint64_t evr_run_first_frame(const evr_run *run)
{
    return run->stretch.history == EVR_HISTORY_LOST ? run->stretch.frame : 0;
}

static inline int64_t evr_run_recorded_ns(const evr_run *run)
{
    return run->duration_ns - (run->stretch.history == EVR_HISTORY_LOST ? run->stretch.time_ns : 0);
}

const char *evr_event_outcome_name(evr_event_outcome outcome);

/* "it reached its size limit" */
const char *evr_truncation_reason(evr_truncation truncation);

#endif
