/* Finding out whether the calling thread is inside a signal handler, and what that interrupted. */
#ifndef EVR_PLATFORM_SIGNALS_H
#define EVR_PLATFORM_SIGNALS_H

#include <signal.h>
#include <stdbool.h>
#include <ucontext.h>

#ifdef __x86_64__
#define EVR_PROGRAM_COUNTER(context) ((context)->uc_mcontext.gregs[REG_RIP])
#define EVR_STACK_POINTER(context) ((context)->uc_mcontext.gregs[REG_RSP])
#else
#define EVR_PROGRAM_COUNTER(context) ((context)->uc_mcontext.pc)
#define EVR_STACK_POINTER(context) ((context)->uc_mcontext.sp)
#endif

typedef struct evr_signal_context {
    bool in_handler;
    int fault; /* SIGSEGV or the like, if that is what it handles; otherwise 0 */
} evr_signal_context;

evr_signal_context evr_signal_context_here(void);

/* The signal of a crash that is in that mask. 0 unless just one is: any handler may block them all.
 */
int evr_signal_blocked_fault(const sigset_t *blocked);

/* Runs a handler at a place where a replay will run it too, so that it does not count as one. */
void evr_signal_run_in_order(void (*handler)(void *argument), void *argument);

typedef struct evr_interrupted {
    const void *address;
    bool waits;         /* in a system call */
    bool holds_no_lock; /* it is not in the C library, the loader, the allocator or evr */
} evr_interrupted;

/* The first is called beforehand, outside any handler. */
void evr_signal_prepare_interrupted(void);
evr_interrupted evr_signal_interrupted(const ucontext_t *context);

#endif
