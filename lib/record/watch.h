/* Keeps the ring's header saying what a replay needs to know of how the run ended. The program may
 * die at any moment, so the writer brings that up to date at least five times a second. */
#ifndef EVR_RECORD_WATCH_H
#define EVR_RECORD_WATCH_H

#include "store/ring/ring.h"

#include <sys/types.h>

typedef struct evr_watch {
    const _Atomic uint32_t *flags;        /* evr_run_flag bits that others set */
    const _Atomic uint64_t *waited_ticks; /* how far the recording's clock is behind */
    uint64_t activity;                    /* changes with every record of the logic thread */
    bool has_own_thread;                  /* evr has one in the program */
    bool saw_threads;
} evr_watch;

/* In the writer. */
void evr_watch_look(evr_watch *watch, evr_ring_header *header, pid_t program);

/* Part of a look, for when the program has died since the last. */
void evr_watch_copy_flags(const evr_watch *watch, evr_ring_header *header);

/* On the thread that ends the run. It is safe in a signal handler. */
void evr_watch_end(const evr_watch *watch, evr_ring_header *header, evr_ending ending);

/* Likewise. */
void evr_watch_leave_stack(const evr_watch *watch, evr_ring_header *header,
                           const evr_taken_stack *taken);

/* Where the main lane's latest record ends that is not a zone or a log. */
uint64_t evr_watch_position(const evr_ring_header *header);

#endif
