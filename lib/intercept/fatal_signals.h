/* Hearing of the signals that end a program, while the program sees only the actions that it has
 * set itself. A static executable cannot be shown those, so there nothing is heard. */
#ifndef EVR_INTERCEPT_FATAL_SIGNALS_H
#define EVR_INTERCEPT_FATAL_SIGNALS_H

#include <signal.h>
#include <stdbool.h>

typedef struct evr_signal_arrival {
    const siginfo_t *info;
    void *context;
    bool is_fatal;    /* otherwise the program has a handler, which may or may not end it */
    bool is_in_crash; /* the thread may be in the program's handler of an earlier crash */
} evr_signal_arrival;

typedef struct evr_signal_watcher {
    bool (*is_of_this_process)(void);                             /* false in a fork */
    void (*hears)(int number, const evr_signal_arrival *arrival); /* in a signal handler */
    bool hears_interruptions; /* Ctrl-C and its like, as well as crashes */
} evr_signal_watcher;

bool evr_signal_is_of_crash(int number);

/* Call it before any other table has `sigaction`. The watcher must last. With NULL, nothing is
 * heard. */
void evr_watch_fatal_signals(const evr_signal_watcher *watcher);

typedef bool (*evr_signal_taker)(const siginfo_t *info, void *context);

/* After that: offers each signal of this number to `takes`, and leaves those that it refuses to the
 * program. False if it cannot. */
bool evr_claim_signal(int number, evr_signal_taker takes);

/* From now on the program cannot block it. Call it at most once, before capture starts. */
void evr_keep_signal_unblocked(int number);

/* Gives the kernel the program's own actions again. */
void evr_unwatch_fatal_signals(void);

#endif
