/* What the scopes keep for each thread, and the lock over what threads share. */
#ifndef EVR_SCOPES_THREAD_H
#define EVR_SCOPES_THREAD_H

#include "base/map.h"
#include "evr/scopes.h"
#include "stream/hooks.h"
#include "stream/sides.h"

/* A span that a scope has opened in the session. */
typedef struct evr_open_scope {
    evr_span span;            /* EVR_SPAN_NONE for a job */
    evr_call_outcome outcome; /* a call's own; a delivery's is that of its latest call */
    uint64_t id;              /* 0 if no scope of the program's stands for it */
    const evr_scope *address; /* only ever compared */
    const char *site;
    uint64_t unloads;    /* `site` is good while evr_unloads is still this */
    evr_name *name;      /* of the handler, zone or dispatcher */
    evr_type_info *type; /* a delivery's */
    uint32_t bus_spans;  /* a bus's swaps and deliveries that are open directly above it */
    bool is_over;        /* it closes as soon as nothing is open above it */
    uint32_t logic_of;   /* a job's: these two are the thread's again when it ends */
    evr_sender sender;
} evr_open_scope;

/* The name that a text at some address was last found to be. */
typedef struct evr_recent_name {
    evr_name *name;
    const char *site;
    evr_name_role role;
} evr_recent_name;

enum {
    EVR_RECENT_NAME_BITS = 8
};

typedef struct evr_scope_thread {
    uint32_t session; /* that `open` and `tokens_made` belong to */
    uint64_t scopes_made, tokens_made;
    EVR_ARRAY(evr_open_scope) open;

    /* Observers write to the slots of names and types, so each thread has its own. */
    evr_map names, types_by_layout;
    evr_map types_by_address;
    uint64_t unloads; /* evr_unloads, when that last map was emptied */
    evr_recent_name recent_names[1 << EVR_RECENT_NAME_BITS];

    /* As in bus/records.h, these are kept so that only what changes need be set. */
    evr_record call, end;
} evr_scope_thread;

/* NULL until the thread first uses a scope in a session. */
extern EVR_HIDDEN _Thread_local evr_scope_thread *evr_this_scope_thread
    __attribute__((tls_model("initial-exec")));

/* Sets that. `at_exit` is called as the thread ends, before all is freed; it must always be the
 * same function. False when memory runs out. */
bool evr_scope_thread_create(void (*at_exit)(evr_scope_thread *self));

/* No observer is called under this lock. */
void evr_scopes_lock(void);
void evr_scopes_unlock(void);

#endif
