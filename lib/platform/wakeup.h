/* A descriptor that a thread can sleep on, and that becomes readable on a signal from any thread or
 * when a timer runs out. It is closed on exec. In a forked child it keeps its number, but is the
 * child's own, and starts out readable. On Windows it is the handle of an event. All of these keep
 * errno, unless they say otherwise. */
#ifndef EVR_PLATFORM_WAKEUP_H
#define EVR_PLATFORM_WAKEUP_H

#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define EVR_WAKEUP_NEVER UINT64_MAX

/* Each system's struct begins with this. */
typedef struct evr_wakeup {
    int fd; /* -1 in a child that could not be given its own */
    atomic_uint holders;
    struct evr_wakeup *next;
} evr_wakeup;

/* NULL on failure, with errno set. */
evr_wakeup *evr_wakeup_create(void);

/* Waits for those that hold it. */
void evr_wakeup_destroy(evr_wakeup *wakeup);

/* Any thread or signal handler may call these three. A hold keeps it from being destroyed. */
void evr_wakeup_hold(evr_wakeup *wakeup);
void evr_wakeup_signal(evr_wakeup *wakeup);
void evr_wakeup_let_go(evr_wakeup *wakeup);

/* Takes back all signals. */
void evr_wakeup_clear(evr_wakeup *wakeup);

/* Replaces the timer. The delay is above 0. If the old one may have run out, clear it first. */
void evr_wakeup_set_timer(evr_wakeup *wakeup, uint64_t delay_ns);

/* Sleeps until it is readable. False after the timeout, or when a signal handler has run. */
bool evr_wakeup_sleep(evr_wakeup *wakeup, uint64_t timeout_ns);

/* The rest is between wakeup.c and platform/systems. The first sets errno if it fails, and the
 * others may change it. */
evr_wakeup *evr_wakeup_open(void);
void evr_wakeup_close(evr_wakeup *wakeup);
void evr_wakeup_renew_in_child(evr_wakeup *wakeup);

/* Rounded up, or -1 for never. */
static inline int evr_wakeup_timeout_ms(uint64_t timeout_ns)
{
    const uint64_t timeout_ms = timeout_ns / 1000000 + (timeout_ns % 1000000 != 0);
    if (timeout_ns == EVR_WAKEUP_NEVER)
        return -1;
    return timeout_ms < INT_MAX ? (int)timeout_ms : INT_MAX;
}

#endif
