/* The process's one session, whoever starts it. */
#ifndef EVR_SESSION_SESSION_H
#define EVR_SESSION_SESSION_H

#include "replay/replayer.h"

/* How the process is leaving a replay. */
typedef enum evr_leaving {
    EVR_LEAVES_BY_EXIT, /* its exit handlers and destructors have run */
    EVR_LEAVES_AT_ONCE,
    EVR_LEAVES_TO_CHILD, /* which has taken the replay over, and will reach the verdict */
    EVR_LEAVES_UNJUDGED  /* by exec, or at once from a signal handler, where no verdict can be made
                          */
} evr_leaving;

typedef struct evr_session_options {
    evr_channel *channel;    /* has the request */
    const char *record_path; /* NULL for a replay that is not recorded */
    bool from_environment;   /* then no call may end it */
    bool has_tool;           /* which outlives the program, and has the last word */

    void (*warn)(const char *message);
    void (*opened)(void);    /* if set, it is called once the files are open, before any capture */
    void (*concluded)(void); /* these two are as for the replayer */
    void (*hung)(void);
    /* A replay's. If it leaves by exit or at once, the verdict is in the channel and the session
     * has stopped. If it returns, the process goes on leaving. */
    void (*left)(evr_leaving how, int status);
} evr_session_options;

/* The calling thread becomes the logic thread. A `record_path` that exists is EVR_ERROR_EXISTS. */
bool evr_session_start(const evr_session_options *options, evr_error *error);

/* Ends it, and is false if its recording is incomplete. As the process ends, any thread may call
 * it, and nothing is freed. */
bool evr_session_stop(evr_ending ending, evr_error *error);

/* For a process that is about to die: leaves the ending where recovery will find it. It is safe in
 * a signal handler. */
void evr_session_leave_ending(evr_ending ending);

/* At the first sign of an exit: lets a child take the session over, if one is to. */
void evr_session_before_exit(int status);

/* As evr_exit_watcher's `daemonises`. */
void evr_session_mark_daemon(bool begins);

/* Has the calling thread be the one that ends the process. Any other that tries waits for that, or
 * gets false if it cannot wait. */
bool evr_session_claim_exit(bool can_wait);

/* False if there is one, or one is being started or stopped. */
bool evr_session_can_start(evr_error *error);

/* Whether some thread has the logic's role, and has not ended. */
bool evr_session_logic_runs(void);

static inline bool evr_session_is_replay(const evr_session_options *options)
{
    return options->channel->request.mode != EVR_MODE_RECORD;
}

/* NULL without a session. */
const evr_session_options *evr_session_current(void);

bool evr_session_is_logic_thread(void);

/* Unlike evr_is_replaying, it is false in a fork, and once the session has stopped. */
bool evr_session_replays(void);

#endif
