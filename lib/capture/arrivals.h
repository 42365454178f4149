/* Signals that have arrived, and whose handlers have not run yet. Any thread may call these, while
 * it has all signals blocked. */
#ifndef EVR_CAPTURE_ARRIVALS_H
#define EVR_CAPTURE_ARRIVALS_H

#include <signal.h>
#include <stdbool.h>

typedef struct evr_arrival {
    siginfo_t info;
    bool is_own; /* the logic thread sent it to itself, so it is no input */
} evr_arrival;

/* This alone needs no signals blocked. */
bool evr_arrivals_any(void);

/* False if there is no room. As in the kernel, only real-time signals wait more than once. */
bool evr_arrivals_add(const evr_arrival *arrival);

/* Takes the oldest. False if there is none. */
bool evr_arrivals_take(evr_arrival *arrival);

/* Makes those in the set pending in the kernel again, for the calling thread. */
void evr_arrivals_hand_back(const sigset_t *blocked);

#endif
