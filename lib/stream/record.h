/* The record: one thing that happened on one thread.
 *
 * A hook reports a record, the ring, the rows and the text form encode it, and the replayer, the
 * comparator and the tools read it. A thread's records, in order, make a stream.
 *
 * Swaps, deliveries, handler calls and zones are spans: all that comes between the record that
 * opens one and the record that closes it happened inside it.
 *
 *     item     = EVENT (waiting) | swap | delivery | zone | FRAME | READ | CHECK | ...
 *     swap     = SWAP item* END
 *     zone     = ZONE item* END
 *     delivery = (DELIVER | EVENT (immediate)) (CALL item*)* END
 *
 * A call has no END of its own. The next CALL, or the delivery's END, closes it and says how it
 * ended, so that one hook and one reading of the clock serve both. A frame is not a span, since it
 * may end inside a handler. Where a run ended inside a span, nothing closes it. A DELIVER stands
 * directly in its swap, and a CALL in its delivery, with no zone in between.
 *
 * Thread 0 runs the logic, and all its records are one stream. Any other thread is in a *side
 * stream* between two THREAD or two JOB records, and otherwise in none: see stream/sides.h. */
#ifndef EVR_STREAM_RECORD_H
#define EVR_STREAM_RECORD_H

#include "base/compiler.h"
#include "stream/names.h"

/* Recordings store the numbers of every enum in this file, so new values go at the end. */

typedef enum evr_record_kind {
    EVR_RECORD_NONE,
    EVR_RECORD_EVENT,    /* an event came to exist; an immediate one opens its delivery too */
    EVR_RECORD_DELIVER,  /* a swap opens the delivery of a waiting event */
    EVR_RECORD_CALL,     /* a handler is about to run */
    EVR_RECORD_END,      /* closes the innermost span that is not a call */
    EVR_RECORD_FRAME,    /* a frame ended */
    EVR_RECORD_LAST,     /* stands for the end of the stream, where one is compared with another */
    EVR_RECORD_BUS,      /* a thread took a bus, or let it go */
    EVR_RECORD_REGISTER, /* a bus learnt a type */

    /* The rest are marks: a file holds each as it is, and needs no more code for a new one. */
    EVR_RECORD_SWAP,
    EVR_RECORD_READ,
    EVR_RECORD_CHECK,
    EVR_RECORD_CANCEL,
    EVR_RECORD_SUBSCRIBE,
    EVR_RECORD_UNSUBSCRIBE,
    EVR_RECORD_SOURCE,
    EVR_RECORD_FAILURE,
    EVR_RECORD_DELAY,    /* follows a timer's EVENT */
    EVR_RECORD_TOLERANT, /* in a lean recording: an event with a tolerance, which no digest holds */
    EVR_RECORD_ZONE,
    EVR_RECORD_LOG,
    EVR_RECORD_THUMBNAIL, /* see stream/picture.h */
    EVR_RECORD_THREAD,    /* a thread takes up the side stream of its name, or leaves it */
    EVR_RECORD_JOB,       /* a job begins or ends */
    EVR_RECORD_TURN,      /* comes before each swap of a side stream */
    EVR_RECORD_RECEIVE,   /* a bus takes in a posted event */
    EVR_RECORD_KINDS
} evr_record_kind;

typedef enum evr_span {
    EVR_SPAN_NONE,
    EVR_SPAN_SWAP,
    EVR_SPAN_DELIVERY,
    EVR_SPAN_CALL,
    EVR_SPAN_ZONE,
    EVR_SPANS
} evr_span;

typedef enum evr_event_kind {
    EVR_EVENT_INPUT,
    EVR_EVENT_IMMEDIATE,
    EVR_EVENT_QUEUED,
    EVR_EVENT_TIMER,
    EVR_EVENT_POSTED /* queued by a job, or by a thread that does not own the bus */
} evr_event_kind;

typedef enum evr_edge {
    EVR_EDGE_NONE,
    EVR_EDGE_BEGIN,
    EVR_EDGE_END,
    EVR_EDGE_PAUSE, /* the thread has given its bus away, and another may go on with the stream */
    EVR_EDGE_CUT    /* the run ended while the thread was in its stream */
} evr_edge;

typedef enum evr_call_phase {
    EVR_CALL_DIRECT, /* the listener is not bound to a source */
    EVR_CALL_CAPTURE,
    EVR_CALL_TARGET,
    EVR_CALL_BUBBLE
} evr_call_phase;

typedef enum evr_call_outcome {
    EVR_CALL_NONE, /* there was no call, or it has not ended */
    EVR_CALL_RETURNED,
    EVR_CALL_CONSUMED,
    EVR_CALL_STOPPED, /* it stopped propagation */
    EVR_CALL_ABORTED  /* it left by an exception or longjmp */
} evr_call_outcome;

typedef enum evr_removal {
    EVR_REMOVED_BY_CALL,
    EVR_REMOVED_ONCE, /* a one-shot listener; reported after its CALL, before the handler runs */
    EVR_REMOVED_WITH_OWNER,
    EVR_REMOVED_WITH_SOURCE,
    EVR_REMOVED_WITH_BUS /* only the flight recorder is told, and no recording has it */
} evr_removal;

typedef enum evr_source_change {
    EVR_SOURCE_CREATED,
    EVR_SOURCE_MOVED,
    EVR_SOURCE_DESTROYED
} evr_source_change;

typedef enum evr_bus_change {
    EVR_BUS_OPENED,    /* created or adopted */
    EVR_BUS_CLOSED,    /* destroyed or released */
    EVR_BUS_DESTROYING /* before that, while it still has its listeners */
} evr_bus_change;

typedef enum evr_delay_kind {
    EVR_DELAY_AFTER_NS,
    EVR_DELAY_AFTER_FRAMES,
    EVR_DELAY_EVERY_NS,
    EVR_DELAY_EVERY_FRAMES
} evr_delay_kind;

typedef enum evr_read_kind {
    EVR_READ_VALUE,
    EVR_READ_BLOB,
    EVR_READ_POLL,
    EVR_READ_CLOCK,
    EVR_READ_BUDGET /* whether a dispatch's time is spent; 0 once the recorded results run out */
} evr_read_kind;

/* A value or blob is consumed by being read, so where and how often it is read is behaviour. The
 * other kinds look at a state, which a program may do more or less often. */
static inline bool evr_read_is_counted(evr_read_kind kind)
{
    return kind == EVR_READ_VALUE || kind == EVR_READ_BLOB;
}

/* How an event came to wait. */
typedef struct evr_posting {
    uint32_t ordinal; /* for an input that a replay is to inject: its swap's `ordinal` */
    bool repeats;     /* the first firing of a repeating timer */
    bool with_bus;    /* a CANCEL or RECEIVE: it was dropped because its bus was destroyed */
    union {
        uint64_t first_id; /* a repeating timer's later firing: the `event_id` of its first */
        /* A CANCEL: 1 for the bus's newest ticket, 2 for the one before, and 0 if that is not
         * known. It tells apart those that have no `event_id`. */
        uint64_t ticket_age;
        uint64_t job_key; /* a RECEIVE from store/streams.h: its sender's */
    };
    int64_t waited_ns; /* an input: how long before this record it was posted */

    /* A hook has these instead of ids and times. */
    evr_slots *slots;             /* stay with the event for as long as it waits */
    const evr_slots *first_slots; /* those of a repeating timer's first firing */
    uint64_t posted_ticks;        /* an input: evr_ticks() when it was posted, or 0 */
} evr_posting;

/* One read, or several of one name. From a file, all but a blob have their results in `data`, as
 * runs (stream/runs.h); otherwise all `count` reads had the result `bits`. */
typedef struct evr_reading {
    uint64_t count;
    uint64_t bits;    /* in evr_wire_bits's form; a blob's size, or its negative error */
    uint64_t idle;    /* a poll's result when nothing has happened */
    evr_kind number;  /* the program's own type for the result */
    int32_t error;    /* errno, if the expression set it; otherwise 0 */
    uint32_t segment; /* how many swaps the thread had begun in this frame */
} evr_reading;

typedef struct evr_subscription {
    uint64_t serial;     /* with the bus, pairs a removal with its subscription */
    uint64_t categories; /* 0 for one type or everything */
    int32_t priority;
    bool once;
    bool capture;
} evr_subscription;

/* What a file knows of a zone, already at its beginning. */
typedef struct evr_zone_times {
    int64_t duration_ns; /* both are 0 until it has finished */
    int64_t self_ns;     /* less the zones and deliveries nested in it */
    uint64_t parent;     /* the `id` of the nearest zone around it, or 0 */
    bool finished;
} evr_zone_times;

/* What a lean recording keeps of a frame's events and calls: see stream/digest.h. */
typedef struct evr_digests {
    uint64_t events;
    uint64_t calls;
} evr_digests;

/* The same for a frame that has not ended, as the ring and a side stream's marks hold it. */
typedef struct evr_open_frame {
    evr_digests digests;
    uint64_t events;
} evr_open_frame;

typedef struct evr_frame_totals {
    evr_digests digests;
    uint64_t events;
    uint32_t swaps; /* only where a stream is compared; in a side stream, the idle ones */
    bool has_digests;
    bool by_dispatch; /* a dispatch ended the frame, not evr_frame */
} evr_frame_totals;

/* The handler call in which something happened. A repeating timer's later firing has its first
 * firing as `event`, and no handler. */
typedef struct evr_cause {
    uint64_t event;
    uint32_t call; /* from 0 */
    evr_name_id handler;
} evr_cause;

/* A member that a kind has no use for is zero. A record owns nothing.
 *
 *     kind         bus  name     source  type  data
 *     EVENT        bus           target  type  payload
 *     DELIVER      bus           target  type
 *     CALL              handler  node
 *     END                                type, for a delivery
 *     SWAP         bus
 *     READ              name                   a blob's bytes, or runs
 *     CHECK             name             type  value
 *     CANCEL       bus                   type, if known
 *     (UN)SUBSCRIBE bus handler  source  type, unless it hears several
 *     SOURCE       bus           source
 *     FAILURE      bus  see `failure`          the detail, as text
 *     DELAY        bus                   type
 *     TOLERANT                           type  payload
 *     ZONE              name                   (from a file, its END has the same)
 *     LOG                                      the message
 *     THREAD, JOB       name                   in a lean recording, an evr_open_frame
 *     TURN         bus                         the same
 *     RECEIVE      bus           target */
typedef struct evr_record {
    evr_record_kind kind;
    evr_span span;            /* the one that it opens, or that an END closes */
    evr_call_outcome outcome; /* of the call that it closes, if any */
    union {
        uint32_t variant;          /* any of these, for code that treats all kinds alike */
        evr_event_kind event_kind; /* EVENT, DELIVER */
        evr_call_phase phase;      /* CALL */
        evr_read_kind read_kind;   /* READ */
        evr_removal removal;       /* UNSUBSCRIBE */
        evr_source_change change;  /* SOURCE */
        evr_bus_change bus_change; /* BUS */
        evr_delay_kind delay_kind; /* DELAY */
        evr_edge edge;             /* THREAD, JOB; a side stream's FRAME */
        /* FAILURE. With a name, that read or check is not in the recording; or if the name is the
         * bus's, an event of that dispatcher is not. */
        evr_status failure;
    };

    /* A hook gives these. From a file they are set only on request, since it may have millions. */
    struct {
        evr_name *bus, *name, *source;
        const char *site;
    } names;
    /* The same as numbers, in the file that the record comes from or goes to. */
    evr_name_id bus, name, source, site;
    evr_type_info *type;

    /* EVENT, DELIVER, CANCEL and RECEIVE. A file numbers its events from 1. On the way into one,
     * this is any number above 0 that no other waiting event has; an input with none is stored, and
     * never followed. The CANCEL of a repeating timer that has fired has 0. */
    uint64_t event_id;
    int64_t time_ns; /* from the session's start; on the way into a file, 0 is "no later" */
    evr_bytes data;
    uint64_t frame; /* only from a file */

    union {
        evr_posting posting;       /* EVENT, DELIVER, CANCEL, RECEIVE */
        uint64_t left;             /* a swap's END: events that stay due */
        uint64_t number;           /* a DELAY's length, a JOB's key, a TURN's idle swaps */
        evr_reading read;          /* READ */
        evr_subscription listener; /* SUBSCRIBE, UNSUBSCRIBE */
        evr_frame_totals totals;   /* FRAME, LAST */
        evr_zone_times zone;       /* ZONE and its END, from a file */
        struct {                   /* SWAP */
            uint32_t ordinal; /* among this frame's swaps of buses with its name, from 1; or 0 */
            uint64_t swap_id;
        };
        struct { /* SOURCE */
            evr_name *parent_name;
            evr_name_id parent;
        };
    };

    uint32_t thread;    /* 0 is the logic thread; a hook leaves this and the time to its observer */
    const void *native; /* a hook gives the program's own struct in place of `data` */

    /* The rest comes only from a file. */
    uint32_t depth;       /* spans open around it; an END has that of the record that it closes */
    uint64_t id;          /* a mark's number */
    uint64_t after_event; /* a mark: the newest event at that moment */
    evr_cause cause;      /* a mark's */

    /* The rows that it is part of, which also tell what came later (store/rows.h). */
    const struct evr_stored_event *event; /* EVENT, and all records of a delivery */
    const struct evr_stored_call *call;   /* CALL */
    const struct evr_stored_swap *swap;   /* SWAP and its END */
    const struct evr_stored_frame *ended; /* FRAME */
} evr_record;

/* For paths that run once for every record. gcc clears a struct of this size with a string
 * instruction, which takes longer to start than these copies take in all. */
static inline void evr_record_clear(evr_record *record)
{
    static const evr_record blank;
    const evr_record *from = &blank;
    __asm__("" : "+r"(from));
    *record = *from;
}

static inline bool evr_record_is_mark(const evr_record *record)
{
    return record->kind >= EVR_RECORD_SWAP;
}

static inline bool evr_record_is_input(const evr_record *record)
{
    return record->kind == EVR_RECORD_EVENT && record->event_kind == EVR_EVENT_INPUT;
}

static inline bool evr_record_is_post(const evr_record *record)
{
    return record->kind == EVR_RECORD_EVENT && record->event_kind == EVR_EVENT_POSTED;
}

/* Such an event goes through the bus's inbox, and even a lean recording has it whole. */
static inline bool evr_event_comes_by_inbox(evr_event_kind kind)
{
    return kind == EVR_EVENT_INPUT || kind == EVR_EVENT_POSTED;
}

/* Zones and logs are only for people. No comparison or verdict may depend on them. */
static inline bool evr_record_is_annotation(const evr_record *record)
{
    return record->span == EVR_SPAN_ZONE || record->kind == EVR_RECORD_LOG;
}

/* How many spans it closes, innermost first. That comes before it opens one. */
static inline uint32_t evr_record_closes(const evr_record *record)
{
    return (uint32_t)(record->outcome != EVR_CALL_NONE) + (record->kind == EVR_RECORD_END);
}

static inline evr_span evr_record_opens(const evr_record *record)
{
    return record->kind == EVR_RECORD_END ? EVR_SPAN_NONE : record->span;
}

/* The EVENT for a hook's DELIVER, where an observer meets that event for the first time. */
static inline evr_record evr_event_of_delivery(const evr_record *delivery)
{
    evr_record event = *delivery;
    event.kind = EVR_RECORD_EVENT;
    event.span = EVR_SPAN_NONE;
    return event;
}

/* The TOLERANT for a hook's EVENT. */
static inline evr_record evr_tolerant_of_event(const evr_record *event)
{
    return (evr_record){.kind = EVR_RECORD_TOLERANT,
                        .names.site = event->names.site,
                        .type = event->type,
                        .native = event->native};
}

/* How closely two streams are compared. Each level adds to the one before. */
typedef enum evr_strictness {
    EVR_COMPARE_NOTHING,
    EVR_COMPARE_FRAMES,
    EVR_COMPARE_LOOSE,
    EVR_COMPARE_STRICT
} evr_strictness;

/* What code that treats all kinds alike needs to know of one. */
typedef struct evr_record_traits {
    const char *word;        /* "check", as dump's JSON has it */
    const char *phrase;      /* "check ", which a report follows with the name */
    const char *activity;    /* "a check", as the last thing that a program did */
    evr_name_role role;      /* of its `name` */
    evr_strictness compared; /* from this level on; or never */
    uint32_t since_format;   /* earlier formats lack it */
    bool in_lean;            /* a lean recording stores it */
    bool has_payload;        /* its data is a value of its type */
} evr_record_traits;

extern EVR_HIDDEN const evr_record_traits evr_traits[EVR_RECORD_KINDS];

static inline bool evr_record_has_payload(const evr_record *record)
{
    return evr_traits[record->kind].has_payload;
}

/* The kind's words, but for an END, which has those of its span. Any numbers are safe. */
const char *evr_record_phrase(evr_record_kind kind, evr_span span);
const char *evr_record_activity(evr_record_kind kind, evr_span span);

/* The words that the views and tools use. */
const char *evr_event_kind_name(evr_event_kind kind);
const char *evr_call_outcome_name(evr_call_outcome outcome);
const char *evr_call_phase_name(evr_call_phase phase);
const char *evr_read_kind_name(evr_read_kind kind);
const char *evr_delay_kind_name(evr_delay_kind kind);
const char *evr_edge_name(evr_edge edge);
const char *evr_removal_name(evr_removal removal);
const char *evr_source_change_name(evr_source_change change);

/* Its data is NULL if the check is of anything but a string. */
evr_bytes evr_checked_text(const evr_record *check);

/* "after 50 ms", "every 2 frames". It is exact, since a report may set two side by side. */
void evr_delay_describe(evr_buffer *out, const evr_record *delay);

#endif
