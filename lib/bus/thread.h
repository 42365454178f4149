/* What evr knows about the calling thread. Its address is the thread's identity. */
#ifndef EVR_BUS_THREAD_H
#define EVR_BUS_THREAD_H

#include <stdbool.h>
#include <stdint.h>

typedef struct evr_thread {
    uint32_t reading;      /* how many reads' expressions are being evaluated */
    uint32_t logic_of;     /* the number of the session whose logic this thread runs, if any */
    uint64_t frames;       /* how many this thread has ended; timers count them */
    bool calls_frame;      /* evr_frame has been called, so dispatches no longer end frames */
    bool has_loops;        /* one of its buses has, or once had, a descriptor */
    const void *first_bus; /* the bus whose dispatches end frames, until `calls_frame` */
    struct evr_bus *buses; /* those that it owns */
} evr_thread;

extern _Thread_local evr_thread evr_this_thread __attribute__((tls_model("initial-exec")));

void evr_thread_end_frame(bool by_dispatch);

/* The calling thread becomes, or stops being, the bus's owner. Both tell the session. The bus's
 * count of frames carries on from one owner to the next. */
void evr_thread_add_bus(struct evr_bus *bus);
void evr_thread_remove_bus(struct evr_bus *bus);

#endif
