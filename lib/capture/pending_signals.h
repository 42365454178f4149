/* Signals that have arrived, and whose handlers have not run yet. Any thread may call these, while
 * it has all signals blocked. */
#ifndef EVR_CAPTURE_PENDING_SIGNALS_H
#define EVR_CAPTURE_PENDING_SIGNALS_H

#include <signal.h>
#include <stdbool.h>

typedef struct evr_pending_signal {
    siginfo_t info;
    bool is_own; /* the logic thread sent it to itself, so it is no input */
} evr_pending_signal;

/* This alone needs no signals blocked. */
bool evr_pending_signals_any(void);

/* False if there is no room. As in the kernel, only real-time signals wait more than once. */
bool evr_pending_signals_add(const evr_pending_signal *arrival);

/* Takes the oldest. False if there is none. */
bool evr_pending_signals_take(evr_pending_signal *arrival);

/* Makes those in the set pending in the kernel again, for the calling thread. */
void evr_pending_signals_hand_back(const sigset_t *blocked);

#endif
