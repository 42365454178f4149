/* What evr knows about the calling thread. Its address is the thread's identity. */
#ifndef EVR_BUS_THREAD_H
#define EVR_BUS_THREAD_H

#include <stdbool.h>
#include <stdint.h>

typedef struct evr_thread {
    uint32_t reading;  /* how many reads' expressions are being evaluated */
    uint32_t logic_of; /* the number of the session whose logic this thread runs, if any */
    uint64_t frames;   /* how many this thread has ended; timers count them */
    bool calls_frame;  /* evr_frame has been called, so dispatches no longer end frames */
    const void *first_bus;
    struct evr_bus *buses; /* those that it owns */
} evr_thread;

extern _Thread_local evr_thread evr_this_thread __attribute__((tls_model("initial-exec")));

void evr_thread_end_frame(bool by_dispatch);

/* A session is starting on this thread: frames are implicit again, no read is open, and the
 * thread's buses are restored as after a longjmp. Call it before the observer is installed. */
void evr_thread_restart(void);

#endif
