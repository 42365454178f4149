/* Keeping the field's latest value, and adding writes to the log. One thread at a time may use
 * this, and it is safe in a signal handler. */
#ifndef EVR_BLAME_WRITES_H
#define EVR_BLAME_WRITES_H

#include "blame/log.h"
#include "replay/channel.h"

typedef struct evr_writes {
    evr_blame_log *log;
    const evr_channel *channel;
    bool has_value;
    uint8_t value[EVR_BLAME_VALUE_BYTES];
    bool is_early;        /* as the next write is to have it */
    bool shows_unchanged; /* a trap that changes nothing is known to be a write to the field */
    bool may_join;        /* there has been no record since the last write */
    pid_t noticer;        /* the thread that logged the last write without seeing it, or 0 */
} evr_writes;

/* The calling thread has written that value, or with an empty stack has found it there. `progress`
 * is that of its stream, or NULL. */
void evr_writes_add(evr_writes *self, const uint8_t *value, const char *stack,
                    const evr_progress *progress);

/* Takes that as the value, with no write. NULL is none. */
void evr_writes_set_value(evr_writes *self, const uint8_t *value);

#endif
