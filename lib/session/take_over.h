/* The session's part in taking a replay over: see replay/take_over.h. */
#ifndef EVR_SESSION_TAKE_OVER_H
#define EVR_SESSION_TAKE_OVER_H

#include "session/session.h"

/* On the logic thread: replaces the replayer's hooks, and has capture go live. `recorder` is NULL
 * if the run is not recorded. `time_ns` is the recording's time at that place. */
void evr_session_go_live(const evr_session_options *options, const evr_hook_table *recorder,
                         int64_t time_ns);

#endif
