/* The calling thread's return addresses, from the compiler's unwinder. Nothing here allocates, so
 * it all works in a signal handler. One thread at a time may take a backtrace. */
#ifndef EVR_PLATFORM_BACKTRACE_H
#define EVR_PLATFORM_BACKTRACE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

enum {
    EVR_BACKTRACE_MAX = 64,
    EVR_BACKTRACE_COUNTED = 1000
};

typedef struct evr_backtrace {
    /* The caller sets these. */
    size_t limit;
    bool leaves_handler; /* start where a second signal came, if one is being handled */
    bool is_lost;        /* the thread has called an address that has no code */

    size_t count;
    bool is_cut;
    uint32_t depth; /* with the highest limit, it counts calls beyond that too, up to a point */
    struct {
        uintptr_t address; /* just after the instruction */
        uint32_t repeats;
    } frames[EVR_BACKTRACE_MAX];
} evr_backtrace;

/* Call it once beforehand, outside any handler. */
void evr_backtrace_prepare(void);

/* Of the code that the innermost signal interrupted. `context` is that signal's, and may be NULL. A
 * stack that has been written over gives the frames before the damage. */
void evr_backtrace_interrupted(evr_backtrace *trace, ucontext_t *context);

/* The start of the function whose frame holds that address, among this thread's callers; or 0. */
uintptr_t evr_backtrace_find_owner(const void *address);

#endif
