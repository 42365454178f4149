/* What a session may ask of a bus, on the thread that owns it. A bus and a source are known by the
 * names that their records carry. */
#ifndef EVR_BUS_SESSION_ACCESS_H
#define EVR_BUS_SESSION_ACCESS_H

#include "stream/hooks.h"
#include "stream/sides.h"

/* The names of a bus's own reads: its clock, and when a timer from before the session is due. */
#define EVR_TIME_READ "evr.time"
#define EVR_DUE_READ "evr.due"
/* And the result of evr_wait, and which descriptor's bus is about to swap: see bus/loop.c. */
#define EVR_WAIT_READ "evr.wait"
#define EVR_WAKE_READ "evr.wake"

/* Makes the descriptors of this thread's buses readable until their next swap. */
void evr_thread_wake_loops(void);

/* Whether the bus whose swaps end this thread's frames has given out its descriptor. */
bool evr_thread_frames_need_wakes(void);

/* This thread has begun or ceased to be replayed, so its descriptors mean something else. */
void evr_thread_refresh_loops(void);

/* A session is starting on this thread: frames are implicit again, no read is open, and the
 * thread's buses are restored as after a longjmp. Call it before the observer is installed. */
void evr_thread_restart(void);

/* NULL when the bus has none of that name. */
evr_type_info *evr_bus_find_type(evr_name *bus, const char *name);
evr_name *evr_bus_find_source(evr_name *bus, const char *name);

/* The same for an input's type, which a bus that registers types by itself may not have met yet. */
evr_type_info *evr_bus_need_type(evr_name *bus, const char *name);

/* Reports the types, sources and listeners that the bus already has, for a session that starts
 * after the bus was set up. */
void evr_bus_report_setup(evr_name *bus_name, evr_observer observer);

/* At EVR_BUS_DESTROYING: reports that its listeners and sources go too. */
void evr_bus_report_teardown(evr_name *bus_name, evr_observer observer);

/* Inside supplies_inputs: admits a copy of a native payload as this swap's next input. */
evr_status evr_bus_inject(evr_name *bus_name, evr_type_info *type, evr_name *source,
                          const void *payload, const char *site);

/* What waits in an inbox for a replay to ask for it: a posted event, or an awaited input. */
typedef struct evr_post_info {
    evr_type_info *type; /* NULL when there is no such post */
    const evr_name *source;
    const void *payload;
    const char *site;
    evr_slots *slots;
    bool is_input;
    evr_sender sender; /* 0 for an input */
    uint64_t stamp;    /* tells it from an earlier one at its address */
} evr_post_info;

typedef enum evr_post_choice {
    EVR_POST_PASS,
    EVR_POST_FOUND, /* the search ends, and the post stays */
    EVR_POST_TAKE   /* it ends, and the bus admits the post */
} evr_post_choice;

/* It is called under the inbox's lock. */
typedef evr_post_choice (*evr_post_chooser)(const evr_post_info *post, void *context);

/* Shows `choose` the posts, oldest first, and waits up to `timeout_ns` for more. False if it passed
 * them all. One may be taken only inside supplies_inputs or supplies_last_posts. */
bool evr_bus_find_post(evr_name *bus_name, evr_post_chooser choose, void *context,
                       uint64_t timeout_ns);

/* Whether it was made outside any stream, so that nothing has compared it yet. */
static inline bool evr_post_is_anonymous(const evr_post_info *post)
{
    return !evr_sender_name(post->sender);
}

/* From any thread: how many anonymous posts no swap has taken, since the process began. */
uint64_t evr_awaited_posts_left(void);

#endif
