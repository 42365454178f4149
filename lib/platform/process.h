/* What the system says about a running process. */
#ifndef EVR_PLATFORM_PROCESS_H
#define EVR_PLATFORM_PROCESS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Never the one that a captured replay gives the program. */
pid_t evr_own_thread_id(void);

typedef struct evr_process_state {
    bool traced;  /* a debugger is attached */
    bool stopped; /* by job control, or by that debugger */
    bool running; /* its main thread is not waiting for anything but a processor or a disk */
} evr_process_state;

/* All false for a process that cannot be seen. */
evr_process_state evr_process_look(pid_t pid);

typedef enum evr_wait_reason {
    EVR_WAITS_FOR_OTHER, /* or for nothing, or it cannot be told */
    EVR_WAITS_FOR_TIME,
    EVR_WAITS_FOR_CHILD
} evr_wait_reason;

/* Of its main thread. */
evr_wait_reason evr_process_wait_reason(pid_t pid);

/* False for a zombie too, where /proc shows that. */
bool evr_process_is_alive(pid_t pid);

/* 0 if it cannot be told. It is safe in a signal handler. */
unsigned evr_process_thread_count(pid_t pid);

/* The processor time that it has used; 0 if that cannot be told. */
uint64_t evr_process_cpu_ns(pid_t pid);

/* Whether it was started with just these words, which end with NULL. */
bool evr_process_has_command(pid_t pid, char *const *words);

/* Of the memory that no file holds. */
typedef struct evr_process_memory {
    uint64_t whole_bytes;
    uint64_t share_bytes; /* each page is divided among those that have it */
    uint64_t own_bytes;   /* of the pages that no other process has */
    uint64_t page_table_bytes;
} evr_process_memory;

/* Zero if it cannot be told. It takes time in proportion to the process's size. */
evr_process_memory evr_process_measure(pid_t pid);

/* Whether any thread of this process but the caller is running, or waits only for a processor or a
 * disk. */
bool evr_other_threads_run(void);

/* How many bytes the living threads of that process have written, apart from one of them. */
uint64_t evr_other_threads_written(pid_t pid, pid_t thread);

/* Offers each thread of that process but the caller, until `is_so` is true. 0 is this process. */
bool evr_process_find_thread(pid_t pid, bool (*is_so)(pid_t thread, void *context), void *context);

/* Whether that signal would run a handler on the thread now. */
bool evr_thread_handles(pid_t thread, int signal_number);

/* How many of this process's threads are known to sleep until another wakes them, with no timeout.
 */
unsigned evr_parked_thread_count(void);

/* Whether another thread is known to be asleep in locking a pthread mutex that the caller holds. */
bool evr_holds_wanted_mutex(void);

/* For this process. */
bool evr_is_in_debugger(void);

typedef enum evr_faulting_thread {
    EVR_FAULT_UNKNOWN,
    EVR_FAULT_ON_MAIN_THREAD,
    EVR_FAULT_ON_OTHER_THREAD
} evr_faulting_thread;

/* For a child that this signal has killed, and that has not been reaped yet. */
evr_faulting_thread evr_process_faulting_thread(pid_t pid, int signal_number);

#endif
