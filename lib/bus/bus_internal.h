/* What a bus is made of. Everything belongs to the owner thread unless it says otherwise. */
#ifndef EVR_BUS_BUS_INTERNAL_H
#define EVR_BUS_BUS_INTERNAL_H

#include "base/compiler.h"
#include "bus/handles.h"
#include "bus/links.h"
#include "bus/stack.h"
#include "bus/thread.h"
#include "evr/bus.h"
#include "stream/hooks.h"

#include <pthread.h>

typedef struct evr_subscriber {
    evr_callee_ callee;
    evr_invoker invoke; /* NULL for a watcher */
    bool is_plain;      /* live, not one-shot and of a type that shares its topic's loop */
    bool removed;
    uint32_t holders; /* the rosters that list it, and the bus until it is released */
    evr_name name;
    const char *site;
    struct evr_topic *topic; /* NULL for a watcher */
    struct evr_node *node;   /* NULL unless it listens at a source */
    evr_subscription terms;  /* `serial` counts the bus's subscriptions from 1 */
    uint64_t id, source_id, tag, identity;
    const void *owner;
    void (*release)(void *user);
    evr_link in_bus;   /* among the subscribers, and then among the removed */
    evr_link in_place; /* among its source's subscribers, or else the bus's watchers */
    evr_link in_owner, in_identity;
    char text[]; /* of its name */
} evr_subscriber;

static inline evr_subscriber *evr_subscriber_of(evr_callee_ *callee)
{
    return (evr_subscriber *)(void *)callee;
}

/* Subscribers in calling order. Additions and removals are put in order lazily. */
typedef struct evr_roster {
    EVR_ARRAY(evr_callee_ *) list;
    size_t plain_count; /* all of them, if they are in order and all plain; otherwise 0 */
    size_t unusual;     /* how many are not plain, unless some are removed */
    size_t start;       /* those before this are all removed */
    size_t sorted;      /* those from this on were added out of order */
    size_t removed;
    uint64_t version; /* changes when positions do */
} evr_roster;

/* A registered type. Other threads read all but the roster, which alone changes. */
typedef struct evr_topic {
    evr_roster roster;        /* its subscribers and watchers that have no source */
    evr_call_loop_ call_each; /* `type`'s */
    uint32_t size;
    bool is_flat; /* a copy is `size` bytes and needs no unusual alignment */
    bool bubbles;
    evr_type_info info;
    evr_layout *layout;
    const evr_type *type;
    evr_link in_bus, in_name;
} evr_topic;

typedef struct evr_node_roster {
    struct evr_node_roster *next;
    const evr_topic *topic; /* NULL for the watchers */
    evr_roster roster;
} evr_node_roster;

/* A source. */
typedef struct evr_node {
    evr_name name;
    struct evr_node *parent;
    uint64_t id;
    evr_node_roster *rosters;
    evr_link *children, *subscribers, *appointments;
    evr_link in_parent, in_name;
    char text[]; /* of its name */
} evr_node;

/* An event that waits, followed in memory by its payload. */
typedef struct evr_waiting {
    struct evr_waiting *next;
    evr_topic *topic;
    const char *site;
    uint64_t target;
    struct evr_arena_chunk *chunk; /* NULL when it is an allocation of its own */
    struct evr_appointment *appointment;
    evr_slots slots;
    uint64_t posted_ticks;
    uint32_t payload_offset;
    uint8_t kind; /* an evr_event_kind */
    bool cancelled;
    bool is_usual; /* queued with no target and no ticket */
} evr_waiting;

static inline void *evr_waiting_payload(evr_waiting *waiting)
{
    return (uint8_t *)waiting + waiting->payload_offset;
}

typedef struct evr_line {
    evr_waiting *first;
    evr_waiting **end;
    uint64_t added; /* cancelled ones too */
} evr_line;

typedef struct evr_arena {
    uint8_t *at;
    size_t room;
    struct evr_arena_chunk *current, *spare;
    size_t spare_count;
} evr_arena;

/* What a ticket stands for: a timer, or a queued event that can be cancelled. */
typedef struct evr_appointment {
    uint64_t id, target;
    evr_when when;
    uint64_t due, serial;
    size_t heap_at;
    uint64_t queued_in;   /* the swap count when it was queued, if it is not a timer */
    evr_waiting *pattern; /* what a timer in the heap will send */
    evr_waiting *firing;  /* what is in line now */
    bool has_fired;
    bool first_is_firing;
    evr_link in_target;
} evr_appointment;

typedef EVR_ARRAY(evr_appointment *) evr_timer_heap;

/* An open swap or delivery. These are kept off the C stack so that they outlive a longjmp. */
typedef struct evr_scope {
    evr_calls_ calls; /* `running` is the latest one called; it stays allocated until this closes */
    evr_bus *bus;
    evr_topic *topic;     /* NULL for a swap */
    evr_waiting *waiting; /* NULL for an immediate event */
    uint64_t target;
    uint64_t newest; /* subscribers with a later serial came too late for this event */
    evr_call_outcome outcome;
    bool stopped;
    bool observed;
    size_t path_start;   /* with a target: where its ancestors are in the bus's paths */
    evr_stack_mark mark; /* unset with `waiting`, since the swap below has the same one */
} evr_scope;

static inline evr_subscriber *evr_running(const evr_scope *scope)
{
    return evr_subscriber_of(scope->calls.running);
}

/* Shared with other threads, under `lock`. */
typedef struct evr_inbox {
    pthread_mutex_t lock;
    pthread_cond_t posted;
    evr_line line;
    evr_map topics_by_address;
    atomic_bool has_posts;
    atomic_size_t undelivered; /* here and in the due line */
} evr_inbox;

/* The bus's own time starts at 0, so that a timer set before a session is due at the same reading
 * in every run. */
typedef struct evr_bus_clock {
    uint64_t (*read_ns)(void *user);
    void *user;
    uint64_t now_ns, last_reading_ns;
    bool running;
} evr_bus_clock;

/* One place that a descriptor can be, found without a search. Its type is flat and shares its
 * topic's loop. A bus that is closing has none. */
typedef struct evr_shortcut {
    const evr_type *type;
    evr_topic *topic;
} evr_shortcut;

enum {
    EVR_SHORTCUT_BITS = 9
};

struct evr_bus {
    evr_thread *_Atomic owner;
    bool closing; /* destroyed, but a call is still open */
    bool defers;
    uint32_t depth_limit;
    const evr_scope
        *usual_top; /* while `top` is below it, publishing is neither too deep nor deferred */
    union {
        evr_scope *top; /* `scopes` itself, which is unused, when none is open */
        evr_calls_ *top_calls;
    };
    evr_map topics_by_address;
    uint64_t subscriptions;
    evr_link *removed; /* subscribers that have yet to be released */

    evr_arena arena;
    evr_line queued, due;
    uint64_t taken;   /* from `due`, ever */
    size_t pending;   /* in both lines, and not cancelled */
    size_t cancelled; /* in `queued` */
    size_t timer_count, queue_limit;
    uint64_t swaps;
    uint32_t open_swaps;
    bool releasing; /* a release callback is running */
    evr_stack_mark release_mark;

    evr_handles tickets;
    evr_timer_heap frame_timers, time_timers;
    uint64_t timers_set;
    uint64_t frame_offset; /* the bus's frame count less its owner's */
    evr_bus_clock clock;

    evr_link *topics;
    evr_map topics_by_name; /* changed under the inbox's lock, where other threads read it */

    evr_handles listeners;
    evr_link *subscribers, *watchers;
    evr_map subscribers_by_owner, subscribers_by_identity;

    evr_handles sources;
    evr_link *roots;
    evr_map nodes_by_name;
    EVR_ARRAY(uint64_t) paths;

    evr_scope *scopes;
    evr_bus *next_of_thread;
    bool awaits_restart;
    evr_name name;
    struct {
        evr_record immediate, waiting, call, end; /* see bus/records.h */
    } records;
    evr_shortcut shortcuts[1 << EVR_SHORTCUT_BITS];
    evr_error error;
    evr_inbox inbox;
    char text[]; /* of its name */
};

static inline bool evr_bus_is_mine(const evr_bus *bus)
{
    return !EVR_UNLIKELY(!bus) &&
           !EVR_UNLIKELY(atomic_load_explicit(&bus->owner, memory_order_relaxed) !=
                         &evr_this_thread);
}

/* How many deliveries are open. */
static inline uint32_t evr_bus_depth(const evr_bus *bus)
{
    return (uint32_t)(bus->top - bus->scopes) - bus->open_swaps;
}

static inline evr_node *evr_node_find(const evr_bus *bus, uint64_t id)
{
    return evr_handles_find(&bus->sources, id);
}

static inline evr_bus *evr_bus_of(evr_name *name)
{
    return EVR_HOLDER(name, evr_bus, name);
}

/* These two keep NULL. */
static inline evr_node *evr_node_of(evr_name *name)
{
    return name ? EVR_HOLDER(name, evr_node, name) : NULL;
}

static inline evr_name *evr_node_name(evr_node *node)
{
    return node ? &node->name : NULL;
}

#endif
