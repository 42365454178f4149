/* The process's one session, whoever starts it. */
#ifndef EVR_SESSION_SESSION_H
#define EVR_SESSION_SESSION_H

#include "replay/replayer.h"

typedef struct evr_session_options {
    evr_channel *channel;    /* a replay's; NULL for a recording */
    const char *record_path; /* NULL for a replay that is not recorded */
    evr_record_options record;

    /* Set when the environment starts it, which no call may then end. */
    bool from_environment;
    void (*warn)(const char *message);
    void (*concluded)(void); /* these two are as for the replayer */
    void (*hung)(void);
    void (*exiting)(int status); /* it ends the session */
} evr_session_options;

/* The calling thread becomes the logic thread. A `record_path` that exists is EVR_ERROR_EXISTS. */
bool evr_session_start(const evr_session_options *options, evr_error *error);

/* Ends it, and is false if its recording is incomplete. With EVR_END_EXIT any thread may call it,
 * and nothing is freed. */
bool evr_session_stop(evr_ending ending, evr_error *error);

/* NULL without a session. */
const evr_session_options *evr_session_current(void);

bool evr_session_is_logic_thread(void);

#endif
