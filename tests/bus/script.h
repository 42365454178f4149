/* Seeded random programs, which run the same on the real bus and on a simple model of it. */
#ifndef EVR_TESTS_BUS_SCRIPT_H
#define EVR_TESTS_BUS_SCRIPT_H

#include "base/buffer.h"
#include "evr.h"

/* A type's categories are its number, and the last one does not bubble. */
enum {
    SCRIPT_TYPES = 4,
    SCRIPT_DEPTH_LIMIT = 4,
    SCRIPT_STEPS = 600,
    SCRIPT_OWNERS = 3
};

typedef enum verb {
    DO_SUBSCRIBE,
    DO_UNSUBSCRIBE,
    DO_UNSUBSCRIBE_OWNER,
    DO_CREATE_SOURCE,
    DO_MOVE_SOURCE,
    DO_DESTROY_SOURCE,
    DO_PUBLISH,
    DO_ENQUEUE,
    DO_INPUT,
    DO_SCHEDULE,
    DO_CANCEL,
    DO_DISPATCH,
    DO_CONSUME,
    DO_STOP,
    DO_DEFER,
    DO_FRAME,
    DO_WAIT
} verb;

/* Listeners, sources and tickets are numbered from 1 as they are made; 0 is none. */
typedef struct subscription {
    int type;       /* -1 for a watcher */
    int categories; /* 0 for everything */
    int source, priority, tag, owner;
    bool once, capture;
} subscription;

typedef struct step {
    verb verb;
    int type, value;
    int source, parent, listener, ticket;
    subscription subscription;
    evr_when when;
    evr_budget budget;
} step;

typedef struct call {
    int listener, tag, type, value, target, node, phase;
} call;

typedef struct script {
    /* Gives a status, or the number of what it made. */
    int (*perform)(struct script *self, const step *next);
    void *backend;
    uint64_t random, now_ns;
    int steps, listeners, sources, tickets;
    bool calls_frame;
    bool favours_fast_path; /* sources, watchers and one-shot listeners are rare */
    evr_buffer *log;
} script;

/* Logs each step's result and each handler call, a line apiece. */
void script_run(script *self, uint64_t seed);

/* What a backend does in place of a handler. */
void script_handle(script *self, call made);

void run_on_model(uint64_t seed, evr_buffer *log);

/* How the bus reached the typed handlers. */
typedef struct routes {
    size_t invoked, looped;
} routes;

/* With `clock_stopped` the bus's live clock stands still. */
routes run_on_bus(uint64_t seed, bool clock_stopped, evr_buffer *log);

/* Fails at the first line that differs. */
void assert_same_log(evr_buffer *expected, evr_buffer *actual, uint64_t seed);

#endif
