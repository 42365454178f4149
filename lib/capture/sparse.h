/* A poll for something rare, such as a signal. Its idle value is 0, and the idle results after a
 * frame's last other one are not stored, so most frames have nothing of it. */
#ifndef EVR_CAPTURE_SPARSE_H
#define EVR_CAPTURE_SPARSE_H

#include "capture/call.h"

typedef struct evr_sparse_poll {
    const char *name;
    uint64_t frame, idle_count; /* of the results that are not stored yet */
} evr_sparse_poll;

/* For a captured call. Records `value` and returns it, or returns the recorded one. */
int64_t evr_sparse_read(evr_sparse_poll *poll, const evr_call *call, int64_t value);

/* In a replay, what that would return. */
int64_t evr_sparse_peek(const evr_sparse_poll *poll);

#endif
