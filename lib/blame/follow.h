/* The program's side of `evr blame`. A process follows at most one field, for all its life. */
#ifndef EVR_BLAME_FOLLOW_H
#define EVR_BLAME_FOLLOW_H

#include "replay/channel.h"
#include "stream/hooks.h"

/* In a signal handler: writes the stack of the instruction that has trapped. */
typedef void evr_trap_unwinder(char *text, size_t capacity, void *context);

/* Maps the log that the channel's request names. Returns the hooks to use in place of the replay's,
 * or NULL. */
const evr_hook_table *evr_blame_open(evr_channel *channel, evr_error *error);

/* On the logic thread, once signals can be claimed, and before capture starts; or else as a
 * checkpoint is resumed. */
void evr_blame_start(evr_trap_unwinder *unwind);

/* From any thread: the struct is tracked no more, and may be freed. */
void evr_blame_forget(const void *object);

#endif
