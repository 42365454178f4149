/* What a wait for descriptors found, as an arrival with a line for each: "7 in out". */
#ifndef EVR_CAPTURE_IO_READINESS_H
#define EVR_CAPTURE_IO_READINESS_H

#include "capture/io/arrivals.h"

#include <time.h>

/* poll and epoll have the same bits for events. */
typedef struct evr_ready {
    int64_t number;
    uint32_t events;
    /* An epoll event for which no descriptor is known. The number is then its data. */
    bool is_data;
} evr_ready;

typedef struct evr_wait {
    const char *name;
    int timeout; /* only its sign counts: negative is endless, and 0 does not wait */
    /* Makes the real call, and returns its result after evr_ready_write for each that is ready. */
    int (*perform)(void *context, char **lines);
    /* If not NULL, it is called when the wait is over. A signal handler may have waited in it. */
    void (*prepare)(void *context);
    /* Tells the program of one, if it is watching for that. Returns the events that it was told. */
    uint32_t (*give)(void *context, const evr_ready *ready);
    void *context;
} evr_wait;

int evr_timeout_sign(const struct timespec *timeout);

/* The number by which the recording knows it. */
int evr_number_of(int file);

void evr_ready_write(char **lines, evr_ready ready);

/* Waits, or takes the recorded result, and then gives each that is ready. In a replay it first lets
 * the writers of loopbacks catch up. False on failure, with errno. */
bool evr_wait_for(evr_call *call, const evr_wait *wait);

#endif
