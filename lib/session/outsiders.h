/* Code that uses evr beside a session without being part of it: a child process, or a second copy
 * of the library. It is neither recorded nor compared, so it sets a flag that keeps a replay from
 * passing. */
#ifndef EVR_SESSION_OUTSIDERS_H
#define EVR_SESSION_OUTSIDERS_H

#include "replay/channel.h"

/* In a descendant of the session's process: has its first event or check set the flag. */
void evr_become_outsider(evr_channel *channel);

/* For a copy that was preloaded into a program with one of its own. It is no gap unless it is used.
 */
void evr_stand_by_for_other_copy(evr_channel *channel);

/* For a session that is starting. */
void evr_look_for_other_copy(evr_channel *channel);

/* For a copy that has just been loaded. True if another one has had a session. */
bool evr_tell_other_copy(void);

#endif
