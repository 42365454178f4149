/* Asking the threads of a replay that has hung for their stacks, from another process. It takes a
 * signal and no ptrace. session/stacks.c answers. */
#ifndef EVR_REPLAY_HANG_STACKS_H
#define EVR_REPLAY_HANG_STACKS_H

#include "replay/channel.h"

#include <signal.h>

enum {
    /* Few programs use it, a stray one is ignored, and debuggers pass it on in silence. */
    EVR_STACK_REQUEST = SIGURG
};

/* Returns once the channel has the stacks of those that answer. They then stand still until the
 * caller ends, or clears the channel's `holds_threads`. */
void evr_request_stacks(evr_channel *channel);

bool evr_is_stack_request(const siginfo_t *info);

#endif
