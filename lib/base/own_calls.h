/* Telling evr's calls of the C library from the program's. Where evr is linked statically, both go
 * through the same imports, and so through the same wrappers. */
#ifndef EVR_BASE_OWN_CALLS_H
#define EVR_BASE_OWN_CALLS_H

#include <stdbool.h>

#ifdef EVR_BARE
#define EVR_OWN_CALLS (void)0
#else

/* While it is set, this thread's calls are neither captured nor noted. */
extern _Thread_local bool evr_makes_own_calls __attribute__((tls_model("initial-exec")));

/* Sets it to the end of the block. Library code needs this wherever it reads a clock, sleeps, asks
 * for a process id, or uses a file or a descriptor on one of the program's threads. */
#define EVR_OWN_CALLS                                                                              \
    const bool made_own_calls_ __attribute__((cleanup(evr_own_calls_end), unused)) =               \
        evr_own_calls_begin()

static inline bool evr_own_calls_begin(void)
{
    const bool before = evr_makes_own_calls;
    evr_makes_own_calls = true;
    /* The C library declares many functions as never calling back into this file. */
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return before;
}

static inline void evr_own_calls_end(const bool *before)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    evr_makes_own_calls = *before;
}

#endif

#endif
