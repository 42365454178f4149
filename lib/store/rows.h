/* What a recording holds, as the reader hands it out. Ids start at 1, and 0 means "none". Frames
 * count from 0. Times count from the session's start. Thread 0 is the logic thread. */
#ifndef EVR_STORE_ROWS_H
#define EVR_STORE_ROWS_H

#include "bus/terms.h"
#include "types/layout.h"

typedef uint32_t evr_name_id;
typedef uint32_t evr_type_id;

/* Within a role, equal text has one id; but each source that is created has an id of its own. */
typedef enum evr_name_role {
    EVR_ROLE_BUS,
    EVR_ROLE_HANDLER,
    EVR_ROLE_SOURCE,
    EVR_ROLE_SITE,
    EVR_ROLE_CHECK,
    EVR_ROLE_READ
} evr_name_role;

typedef enum evr_type_use {
    EVR_TYPE_OF_EVENT,
    EVR_TYPE_OF_AWAITED,
    EVR_TYPE_OF_CHECK, /* a described struct */
    EVR_TYPE_OF_SCALAR /* a check of "int", "uint", "float", "double", "bool", "string" or "hash" */
} evr_type_use;

static inline bool evr_use_is_event(evr_type_use use)
{
    return use == EVR_TYPE_OF_EVENT || use == EVR_TYPE_OF_AWAITED;
}

/* Two types share a name only if the program gave it to different layouts or uses. */
typedef struct evr_stored_type {
    evr_type_id id;
    const evr_layout *layout;
    evr_type_use use;
    uint64_t categories;
} evr_stored_type;

typedef enum evr_event_outcome {
    EVR_OUTCOME_PENDING, /* still waiting */
    EVR_OUTCOME_RUNNING, /* its delivery never ended */
    EVR_OUTCOME_DELIVERED,
    EVR_OUTCOME_UNHEARD,
    EVR_OUTCOME_CONSUMED,
    EVR_OUTCOME_STOPPED,
    EVR_OUTCOME_ABORTED,
    EVR_OUTCOME_CANCELLED,
    EVR_OUTCOME_UNTRACED /* an input in a lean recording or a scenario */
} evr_event_outcome;

/* The handler call in which something happened. A repeating timer's later firing has its first
 * firing as `event`, and no handler. */
typedef struct evr_cause {
    uint64_t event;
    uint32_t call; /* from 0 */
    evr_name_id handler;
} evr_cause;

typedef struct evr_stored_call {
    evr_name_id handler;
    evr_name_id node;
    evr_call_phase phase;
    evr_call_outcome outcome; /* EVR_CALL_NONE: still running, so both durations are 0 */
    int64_t start_ns;
    int64_t duration_ns;
    int64_t self_ns; /* less the deliveries nested in it */
} evr_stored_call;

typedef struct evr_stored_event {
    uint64_t id;
    uint64_t frame; /* in which it was published */
    uint32_t thread;
    evr_name_id bus;
    evr_name_id source;
    evr_name_id site;
    const evr_stored_type *type;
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
    uint32_t call_count;
    const evr_stored_call *calls;

    /* Every event that one of its handlers published has an id in this range, or both are 0. */
    uint64_t first_effect;
    uint64_t last_effect;
} evr_stored_event;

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

/* Lean recordings only: see record/digest.h. */
typedef struct evr_digests {
    uint64_t events;
    uint64_t calls;
} evr_digests;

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

typedef enum evr_mark_kind {
    EVR_MARK_SWAP,
    EVR_MARK_READ,
    EVR_MARK_CHECK,
    EVR_MARK_CANCEL,
    EVR_MARK_SUBSCRIBE,
    EVR_MARK_UNSUBSCRIBE,
    EVR_MARK_SOURCE,
    EVR_MARK_FAILURE
} evr_mark_kind;

/* Anything that happened and is not an event. */
typedef struct evr_stored_mark {
    uint64_t id;
    evr_mark_kind kind;
    uint64_t frame;
    uint32_t thread;
    int64_t time_ns;
    uint64_t after_event; /* the newest event at that moment */
    evr_cause cause;
    evr_name_id site;
    evr_name_id bus;
    evr_name_id name;   /* of the read, check or handler */
    evr_type_id type;   /* of the check, or the one type listened to */
    evr_name_id source; /* listened to, or changed */
    /* A check's wire form, a blob read's bytes, other reads' runs (store/runs.h), or a failure's
     * detail as text. */
    evr_bytes data;
    union {
        uint64_t swap;
        uint64_t cancelled; /* the event, or 0 for a repeating timer that has already fired */
        /* Consecutive reads of a value share a mark. So do all of one segment's reads of a poll or
         * clock, at the place of the first; a long segment may have several marks for a name. */
        struct {
            evr_read_kind kind;
            evr_kind number;
            uint32_t segment; /* how many swaps thread 0 had begun in this frame */
            int32_t error;    /* a blob's errno */
            uint64_t count;
            uint64_t bits; /* a blob's result, or a poll's idle value */
        } read;
        struct {
            uint64_t serial; /* with `bus`, pairs a removal with its subscription */
            uint64_t categories;
            int32_t priority;
            bool once;
            bool capture;
            evr_removal removal;
        } listener;
        struct {
            evr_source_change change;
            evr_name_id parent;
        } tree;
        /* EVR_ERROR_TOO_LARGE with a `name`: that read or check is missing from the recording. */
        evr_status failure;
    };
} evr_stored_mark;

typedef enum evr_end_kind {
    EVR_END_NONE,   /* still running, never found out, or a scenario that does not say */
    EVR_END_EXIT,   /* `code` is the exit status */
    EVR_END_STOP,   /* the program ended the session by a call */
    EVR_END_SIGNAL, /* `code` is the signal */
    EVR_END_DEATH   /* the process went away, and nobody saw how */
} evr_end_kind;

typedef struct evr_ending {
    evr_end_kind kind;
    int32_t code;
} evr_ending;

/* Why a recording stops before its run did. */
typedef enum evr_cut {
    EVR_CUT_NONE,
    EVR_CUT_SIZE_LIMIT,
    EVR_CUT_DISK_FULL,
    EVR_CUT_WRITE_FAILED,
    EVR_CUT_STALLED,
    EVR_CUT_NO_MEMORY,
    EVR_CUT_SIDE_FILE_MISSING,
    EVR_CUT_RING_DAMAGED
} evr_cut;

/* What a recording says about the program, fixed when it is created. */
typedef struct evr_origin {
    evr_bytes command;     /* the arguments, each ending in NUL */
    const char *directory; /* the working directory */
    const char *build_id;  /* in hex; may be empty */
    int64_t started_unix_ns;
    bool lean;
    bool untimed; /* made from text, so its times mean nothing */
} evr_origin;

typedef struct evr_run {
    evr_origin origin;
    uint32_t format;
    bool live; /* a program is writing it now */
    evr_ending ending;
    evr_cut cut;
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

/* The words that the views and tools use. */
const char *evr_event_kind_name(evr_event_kind kind);
const char *evr_event_outcome_name(evr_event_outcome outcome);
const char *evr_call_outcome_name(evr_call_outcome outcome);
const char *evr_call_phase_name(evr_call_phase phase);
const char *evr_read_kind_name(evr_read_kind kind);
const char *evr_removal_name(evr_removal removal);
const char *evr_source_change_name(evr_source_change change);

/* "it reached its size limit" */
const char *evr_cut_reason(evr_cut cut);

/* "exited with status 0", "crashed with SIGSEGV", "was killed by SIGINT" */
void evr_ending_describe(evr_ending ending, evr_buffer *out);

/* Whether it is a signal that someone sent, such as Ctrl-C's, and not the program's own fault. */
bool evr_ending_is_interruption(evr_ending ending);

#endif
