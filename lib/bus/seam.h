/* The one seam through which a session observes the program and supplies its inputs and time.
 * The bus calls it; the recorder and the replayer each implement it. */
#ifndef EVR_BUS_SEAM_H
#define EVR_BUS_SEAM_H

#include "bus/terms.h"
#include "types/layout.h"

#include <stdatomic.h>

/* Room for the observers' own identity of an object. The bus zeroes it and never reads it. Objects
 * outlive sessions, so an observer stores its session's number in it too. */
typedef struct evr_note {
    uint64_t recorder;
    uint64_t replayer;
} evr_note;

/* In these, `name_hash` is evr_hash_text of the name. */
typedef struct evr_seen_bus {
    const char *name;
    uint64_t name_hash;
    evr_note note;
} evr_seen_bus;

typedef struct evr_seen_type {
    const evr_layout *layout;
    uint64_t name_hash; /* only for a registered type */
    uint64_t categories;
    bool awaited;
    evr_note note;
} evr_seen_type;

typedef struct evr_seen_source {
    const char *name;
    struct evr_seen_source *parent;
    evr_note note;
} evr_seen_source;

typedef struct evr_seen_listener {
    const char *name;
    uint64_t name_hash;
    const char *site;
    evr_seen_type *type; /* NULL for categories or everything */
    uint64_t categories; /* 0 for one type or everything */
    evr_seen_source *source;
    int32_t priority;
    bool once;
    bool capture;
    uint64_t serial; /* counts the bus's subscriptions from 1 */
    evr_note note;
} evr_seen_listener;

typedef struct evr_seen_event {
    evr_seen_bus *bus;
    evr_seen_type *type;
    evr_seen_source *source; /* the source or target, if any */
    const void *payload;     /* native */
    const char *site;
    evr_event_kind kind;
    uint64_t posted_ticks; /* an input: evr_ticks() when it was posted, or 0 */
    evr_note *note;        /* stays with the event while it waits; NULL for an immediate one */
    const evr_note *first; /* a repeating timer's later firings: the note of its first */
    bool repeats;          /* the first firing of a repeating timer */
} evr_seen_event;

/* One read of the outside. The bus's own are a clock and a budget. */
typedef struct evr_seen_read {
    evr_read_kind kind;
    const char *name;
    const char *site;
    evr_kind number; /* the program's own type for the result */
    uint64_t bits;   /* the result, in evr_wire_bits's form; a blob's size, or its negative error */
    uint64_t idle;   /* EVR_READ_POLL */
    int error;       /* errno, if the expression set it; otherwise 0 */
    void *buffer;    /* EVR_READ_BLOB */
    size_t capacity;
} evr_seen_read;

/* A number or string is checked as a type with the one field "value", and so is a hash of bytes. */
typedef struct evr_seen_check {
    const char *name;
    const char *site;
    evr_seen_type *type;
    const void *value; /* native */
    bool scalar;       /* not a described struct */
} evr_seen_check;

/* Every hook is set. Each runs on the thread that made the call, and keeps errno. */
typedef struct evr_observer {
    /* The bus was created or adopted by this thread; it is being destroyed or released. */
    void (*bus_opened)(evr_seen_bus *bus);
    void (*bus_closed)(evr_seen_bus *bus);
    void (*registered)(evr_seen_bus *bus, evr_seen_type *type);
    void (*subscribed)(evr_seen_bus *bus, evr_seen_listener *listener);
    void (*unsubscribed)(evr_seen_bus *bus, evr_seen_listener *listener, evr_removal why,
                         const char *site);
    void (*source_changed)(evr_seen_bus *bus, evr_seen_source *source, evr_source_change change,
                           const char *site);

    /* An event exists. For an immediate one this also begins its delivery. Inputs and a repeating
     * timer's later firings come after swap_began and before that swap delivers anything. */
    void (*published)(const evr_seen_event *event);
    /* A waiting event will never be delivered: it was cancelled, or lost its target or its bus.
     * For a repeating timer that has fired, `note` is that of its first firing. */
    void (*cancelled)(evr_seen_bus *bus, evr_note *note, const char *site);
    /* A swap begins to deliver a waiting event. */
    void (*delivering)(const evr_seen_event *event);
    /* A handler is about to run. `previous` is how this delivery's last handler ended, or
     * EVR_CALL_NONE before its first. `node` is the source being visited, if any. */
    void (*calling)(evr_seen_listener *listener, evr_seen_source *node, evr_call_phase phase,
                    evr_call_outcome previous);
    /* The innermost delivery ends: also when an exception leaves it, or on recovery from longjmp.
     */
    void (*delivered)(evr_call_outcome last);

    void (*swap_began)(evr_seen_bus *bus, const char *site);
    /* `left` events stay due, because a budget ran out or a handler threw. */
    void (*swap_ended)(evr_seen_bus *bus, uint64_t left);
    /* This thread's frame ends, by evr_frame or else by a dispatch. */
    void (*frame_ended)(bool by_dispatch);

    /* A bus call failed; from any thread, so only names are given. `detail` may be NULL. */
    void (*failed)(const char *bus_name, evr_status status, const char *detail, const char *site);

    /* Whether to drop a live input as it is posted; from any thread, so the notes are off limits.
     * `owner` is the owning thread's evr_this_thread, or NULL while the bus has no owner. */
    bool (*drops_input)(const evr_seen_type *type, const void *owner);
    /* Called once in each swap, after its due timers. True: the observer has chosen this swap's
     * inputs with evr_seam_inject and evr_seam_await, and the bus discards the live ones, except
     * those of awaited types, which stay. False: the bus admits the live ones. */
    bool (*supplies_inputs)(evr_seen_bus *bus);

    /* True: `read` now holds the result, and its expression is not to be evaluated. */
    bool (*serves)(evr_seen_read *read);
    /* A read's result, served or live. */
    void (*read)(const evr_seen_read *read);
    void (*checked)(const evr_seen_check *check);
} evr_observer;

/* NULL without a session. */
extern const evr_observer *_Atomic evr_seam_observer;

static inline const evr_observer *evr_seam(void)
{
#ifdef EVR_BARE
    return NULL;
#else
    return atomic_load_explicit(&evr_seam_observer, memory_order_acquire);
#endif
}

/* What observers may ask of a bus, on its owner's thread. The look-ups return NULL for no match. */
evr_seen_type *evr_seam_find_type(evr_seen_bus *bus, const char *name);
evr_seen_source *evr_seam_find_source(evr_seen_bus *bus, const char *name);

/* Reports the types, sources and listeners that the bus already has, for a session that starts
 * after the bus was set up. */
void evr_seam_introduce(evr_seen_bus *bus, const evr_observer *observer);

/* Inside supplies_inputs: admits a copy of a native payload as this swap's next input. */
evr_status evr_seam_inject(evr_seen_bus *bus, evr_seen_type *type, evr_seen_source *source,
                           const void *payload, const char *site);

/* Inside supplies_inputs: admits the oldest live post of `type` that `matches` accepts, waiting up
 * to `timeout_ns` for one. EVR_ERROR_NOT_FOUND when none came. */
typedef bool (*evr_seam_matcher)(const evr_seen_event *posted, void *context);
evr_status evr_seam_await(evr_seen_bus *bus, evr_seen_type *type, evr_seam_matcher matches,
                          void *context, uint64_t timeout_ns);

#endif
