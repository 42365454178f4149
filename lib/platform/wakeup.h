/* A descriptor that a thread can sleep on, and that becomes readable on a signal from any thread or
 * when a timer runs out. It is closed on exec. In a forked child it keeps its number, but is the
 * child's own, and starts out readable. All of these keep errno, unless they say otherwise. */
#ifndef EVR_PLATFORM_WAKEUP_H
#define EVR_PLATFORM_WAKEUP_H

#include <stdbool.h>
#include <stdint.h>

#define EVR_WAKEUP_NEVER UINT64_MAX

typedef struct evr_wakeup evr_wakeup;

/* NULL on failure, with errno set. */
evr_wakeup *evr_wakeup_create(void);

/* Waits for those that hold it. */
void evr_wakeup_destroy(evr_wakeup *wakeup);

/* -1 in a child that could not be given its own. */
int evr_wakeup_fd(const evr_wakeup *wakeup);

/* Any thread or signal handler may call these three. A hold keeps it from being destroyed. */
void evr_wakeup_hold(evr_wakeup *wakeup);
void evr_wakeup_signal(const evr_wakeup *wakeup);
void evr_wakeup_let_go(evr_wakeup *wakeup);

/* Takes back all signals. */
void evr_wakeup_clear(const evr_wakeup *wakeup);

/* Replaces the timer, even one that has run out. The delay is above 0. */
void evr_wakeup_set_timer(evr_wakeup *wakeup, uint64_t delay_ns);

/* Sleeps until it is readable. False after the timeout, or when a signal handler has run. */
bool evr_wakeup_sleep(const evr_wakeup *wakeup, uint64_t timeout_ns);

#endif
