/* Taking a thread's stack when the program crashes, is interrupted, or is asked about a hang. */
#ifndef EVR_SESSION_STACKS_H
#define EVR_SESSION_STACKS_H

#include "replay/channel.h"

/* On the logic thread, as a session starts, and before capture does. */
void evr_stacks_start(evr_channel *channel);

/* The program's handler of that crash is ending the process. */
void evr_stacks_take_at_exit(int fault);

/* As evr_backtrace_interrupted, on any thread. Writes as many whole lines of stream/stack.h as fit,
 * and a terminator. It writes none if another thread keeps the unwinder for too long. */
void evr_stacks_write_trapped(char *text, size_t capacity, void *context);

#endif
