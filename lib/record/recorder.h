/* The observer that writes a session into a recording. A process has at most one at a time. */
#ifndef EVR_RECORD_RECORDER_H
#define EVR_RECORD_RECORDER_H

#include "platform/succession.h"
#include "store/rows.h"
#include "stream/hooks.h"
#include "stream/stack.h"

typedef struct evr_recorder_options {
    const char *path;
    uint32_t session; /* the thread whose logic_of is this number is thread 0 */
    bool lean;
    bool captured;
    bool is_warm; /* the main lane gets all its pages at the start, which takes some milliseconds */
    uint64_t max_bytes;  /* 0: until the disk is nearly full */
    int64_t keep_ns;     /* --keep-last, or 0 */
    uint64_t ring_bytes; /* 0: the default */
    uint64_t stall_ns;   /* how long to wait for a writer that makes no progress; 0: 10 s */
    /* evr_run_flag bits that other threads and processes set, and the recording is to have. It is
     * never freed. */
    _Atomic uint32_t *flags;
    const struct evr_unrecorded_table *unrecorded; /* likewise; it may be NULL */
    const evr_succession *succession; /* like `flags`, it is in memory that forks share */
    bool has_own_thread;              /* evr will have one in the program */
    /* Told once of each thing that the user should know, on one of the program's threads. */
    void (*warn)(const char *message);
} evr_recorder_options;

/* Returns the hooks to install, or NULL. An existing path is EVR_ERROR_EXISTS. */
const evr_hook_table *evr_recorder_start(const evr_recorder_options *options, evr_error *error);

/* Waits until everything is in the file. False if the recording is incomplete. Call it on the logic
 * thread with EVR_END_STOP; or on any thread as the process ends, which leaves memory in place for
 * those still running. */
bool evr_recorder_stop(evr_ending ending, evr_error *error);

/* In a fork, which has no recorder until this call: goes on with the parent's. */
void evr_recorder_inherit(uint32_t session);

/* For a process whose child has done that. */
void evr_recorder_give_away(void);

/* From any thread: the program is about to have another, which a crash may then be on. */
void evr_recorder_mark_threads(void);

/* For a process that ends at once: only leaves the ending in the ring, for recovery. It is safe in
 * a signal handler. */
void evr_recorder_leave_ending(evr_ending ending);

/* Likewise for a stack, which replaces any earlier one. */
void evr_recorder_leave_stack(const evr_taken_stack *taken);

/* On the logic thread: takes a wait that has just ended off the recording's clock. */
void evr_recorder_discount(uint64_t ticks);

/* On the logic thread: moves the recording's clock on to that time, unless it is past it. */
void evr_recorder_catch_up(int64_t time_ns);

/* As the hook `skips_swap`. */
bool evr_recorder_skips_swap(evr_name *bus, evr_bus_work work);

#endif
