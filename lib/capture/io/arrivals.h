/* Arrivals: the blobs that hold what came through a descriptor, a new connection, or which
 * descriptors became ready. `evr shrink` may leave out any of their lines, and a program that is no
 * longer compared may ask for one that the recording lacks. It is then told that nothing has come,
 * or goes on waiting into the next frame. */
#ifndef EVR_CAPTURE_IO_ARRIVALS_H
#define EVR_CAPTURE_IO_ARRIVALS_H

#include "capture/io/descriptors.h"

#include <sys/types.h>

enum {
    EVR_ARRIVAL_MAX = (1 << 20) + 4096 /* more than any pipe holds */
};

typedef struct evr_arrival {
    const char *name;
    bool ends_frame;
    bool is_endless; /* it waits until something has come */
    /* The program may well spin on it. So a poll comes first, and a blob only if something came. */
    bool is_polled;
    bool zero_is_nothing; /* and not the end of a stream */
    size_t capacity;      /* in a replay too, unless it is 0 */
    /* Makes the real call, as read(2). */
    ssize_t (*perform)(void *context, void *room);
    void *context;
} evr_arrival;

/* As read(2), for a captured call. Nothing is EAGAIN, or EINTR if the wait was to be endless. The
 * bytes, with a terminator, are at `*bytes` until the next arrival. */
ssize_t evr_arrive(evr_call *call, const evr_arrival *arrival, char **bytes);

/* Fills in how a read or accept of that descriptor waits. */
void evr_arrival_from(evr_arrival *arrival, evr_descriptor *descriptor, bool must_not_wait);

/* In a replay, waits until a loopback really has something to read. False if it never does. */
bool evr_loopback_await(evr_descriptor *descriptor);

/* In a replay, really reads as much from a loopback or a child's pipe as the recorded run did. A
 * loopback's own bytes replace `bytes`, since they may hold pointers. */
void evr_loopback_follow(evr_descriptor *descriptor, char *bytes, size_t size, bool peeks);

#endif
