/* Ending the session when the process ends, whichever way it goes. */
#ifndef EVR_SESSION_PROCESS_END_H
#define EVR_SESSION_PROCESS_END_H

#include "session/session.h"

/* For a session that has just started. */
void evr_watch_process_end(const evr_session_options *options);

#endif
