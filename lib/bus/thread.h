/* What evr knows about the calling thread. Its address is the thread's identity. */
#ifndef EVR_BUS_THREAD_H
#define EVR_BUS_THREAD_H

#include "stream/sides.h"

typedef struct evr_thread {
    uint32_t reading;      /* how many reads' expressions are being evaluated */
    uint32_t logic_of;     /* the number of the session whose logic this thread runs, if any */
    uint64_t frames;       /* how many this thread has ended; timers count them */
    bool calls_frame;      /* evr_frame has been called, so dispatches no longer end frames */
    bool has_loops;        /* one of its buses has, or once had, a descriptor */
    const void *first_bus; /* the bus whose dispatches end frames, until `calls_frame` */
    struct evr_bus *buses; /* those that it owns, newest first */
    uint32_t jobs;         /* how many it is inside */

    /* See bus/sides.h. */
    uint32_t joined;        /* the session in which it has looked for a side stream */
    evr_sender sender;      /* of its innermost side stream, or 0 */
    bool has_side;          /* it has begun one as a thread, in session `joined` */
    const void *naming_bus; /* which gave that its name, if any */
    char *name;             /* the one that the program gave it */
} evr_thread;

extern _Thread_local evr_thread evr_this_thread __attribute__((tls_model("initial-exec")));

void evr_thread_end_frame(bool by_dispatch);

/* The calling thread becomes, or stops being, the bus's owner. Both tell the session. The bus's
 * count of frames carries on from one owner to the next. */
void evr_thread_add_bus(struct evr_bus *bus);
void evr_thread_remove_bus(struct evr_bus *bus);

/* Inside a job, evr_enqueue posts to the thread's own buses too, so that it does not matter which
 * thread runs the job. */
void evr_thread_enter_job(void);
void evr_thread_leave_job(void);

#endif
