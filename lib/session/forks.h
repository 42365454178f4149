/* Following a session into the child of a program that daemonises. */
#ifndef EVR_SESSION_FORKS_H
#define EVR_SESSION_FORKS_H

#include "replay/channel.h"

/* What the session does when the question is settled. */
typedef struct evr_fork_outcomes {
    void (*inherits)(void);            /* this process, a child, has the session from now on */
    void (*gives_up)(bool is_exiting); /* this process had it, and no longer does */
    void (*exits)(int status);         /* for this to call from an exit handler of its own */
} evr_fork_outcomes;

/* Just before the logic thread forks. `outcomes` must last. */
void evr_forks_offer(evr_channel *channel, const evr_fork_outcomes *outcomes);

/* Whether this process may yet turn out to have the session, or to have lost it. */
bool evr_forks_are_undecided(void);

/* Decides that now. `is_daemon` is for a child that is known to be the one that goes on. */
void evr_forks_settle(bool is_daemon);

/* For a child that starts a session of its own. */
void evr_forks_decline(void);

/* For a process that has begun to exit. If a child is to go on, the session is given up. */
void evr_forks_before_exit(int status);

/* Whether this process has given up a session. */
bool evr_forks_has_given_up(void);

#endif
