/* Just after a fork, parent and child have the same state of the session, and either could carry it
 * on. So both are given hooks that first settle which one does (platform/succession.h).
 *
 * - If the parent is the first to make a record, it keeps the session.
 * - A child that is first gets it if the parent is exiting.
 * - A child that has left the parent's terminal session also gets it if the parent stays blocked,
 * as a daemon's does until it hears that the child is ready. One that waits for the child's end
 * does not count.
 * - The other processes are outsiders from then on. */
#include "session/forks.h"

#include "base/own_calls.h"
#include "platform/background.h"
#include "platform/process.h"
#include "platform/ticks.h"
#include "session/outsiders.h"
#include "stream/hooks.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    NAP_NS = 1000000,
    /* How long a parent's exit, or a child's exec, may take to follow the fork. */
    GRACE_NAPS = 200,
    /* How long a detached child waits for a parent that is busy, or sleeps for a set time. */
    PATIENCE_NAPS = 2000
};

static struct {
    pthread_mutex_t lock;
    evr_channel *channel;
    const evr_fork_outcomes *outcomes;
    const evr_hook_table *hooks; /* the session's own */
    evr_headcount claim;
    pid_t parent, parents_terminal_session;
    atomic_bool is_undecided;
    bool is_exiting, has_given_up, has_exit_handler;
} forks = {.lock = PTHREAD_MUTEX_INITIALIZER};

bool evr_forks_are_undecided(void)
{
    return forks.is_undecided;
}

bool evr_forks_has_given_up(void)
{
    return forks.has_given_up && forks.parent == getpid();
}

static bool is_on_offer(void)
{
    return forks.channel->succession.offer == forks.claim.id;
}

/* A parent that sleeps is waiting for its child, or for work. */
static bool parent_is_exiting(void)
{
    const evr_succession *succession = &forks.channel->succession;
    for (int nap = 0; nap < GRACE_NAPS && is_on_offer() && evr_process_look(forks.parent).running &&
                      !evr_succession_is_vacant(succession);
         nap++)
        evr_sleep_ns(NAP_NS);
    return evr_succession_is_vacant(succession);
}

/* Waits for the parent to show that it goes on, or does not. */
static bool parent_is_idle(void)
{
    const evr_succession *succession = &forks.channel->succession;
    for (int naps = 0, blocked_naps = 0; naps < PATIENCE_NAPS && blocked_naps < GRACE_NAPS;
         naps++) {
        const evr_wait_reason reason = evr_process_wait_reason(forks.parent);
        if (!is_on_offer() || evr_succession_is_vacant(succession) ||
            !evr_process_is_alive(forks.parent) ||
            (reason == EVR_WAITS_FOR_CHILD && getppid() == forks.parent))
            return false;
        blocked_naps += reason != EVR_WAITS_FOR_TIME && !evr_process_look(forks.parent).running;
        evr_sleep_ns(NAP_NS);
    }
    return true;
}

static bool child_may_inherit(void)
{
    const bool is_detached = getsid(0) != forks.parents_terminal_session;
    return (is_detached && parent_is_idle()) || parent_is_exiting();
}

static void become_outsider(bool is_parent)
{
    evr_headcount_leave(&forks.claim);
    evr_become_outsider(forks.channel);
    forks.has_given_up = is_parent;
    if (is_parent)
        forks.outcomes->gives_up(forks.is_exiting);
}

void evr_forks_settle(bool is_daemon)
{
    EVR_KEEP_ERRNO;
    EVR_OWN_CALLS;
    pthread_mutex_lock(&forks.lock);
    const bool is_parent = getpid() == forks.parent;
    if (forks.is_undecided && (is_parent || is_daemon || child_may_inherit()) &&
        evr_succession_take(&forks.channel->succession, &forks.claim)) {
        if (!is_parent)
            forks.outcomes->inherits();
        evr_hooks = forks.hooks;
    } else if (forks.is_undecided) {
        become_outsider(is_parent);
    }
    forks.is_undecided = false;
    pthread_mutex_unlock(&forks.lock);
}

void evr_forks_decline(void)
{
    evr_headcount_leave(&forks.claim);
    forks.is_undecided = forks.has_given_up = false;
}

static const evr_hook_table *settled_hooks(void)
{
    evr_forks_settle(false);
    return evr_current_hooks();
}

static void observe(evr_record *record)
{
    if (settled_hooks())
        evr_report(record);
}

/* It is added late, so that it runs before the program's own, whose records would decide. */
static void exit_begins(int status, void *unused)
{
    (void)unused;
    forks.outcomes->exits(status);
}

void evr_forks_offer(evr_channel *channel, const evr_fork_outcomes *outcomes)
{
    static const evr_hook_table undecided = {.observer = observe,
                                             .event = observe,
                                             .deliver = observe,
                                             .call = observe,
                                             .delivery_end = observe,
                                             .settled = settled_hooks};
    EVR_KEEP_ERRNO;
    EVR_OWN_CALLS;
    const evr_hook_table *hooks = evr_current_hooks();
    /* Another thread could be in the middle of a record. */
    if (forks.is_undecided || !hooks || evr_program_has_threads() ||
        !evr_succession_offer(&channel->succession, &forks.claim))
        return;
    if (!forks.has_exit_handler)
        forks.has_exit_handler = on_exit(exit_begins, NULL) == 0;
    forks.channel = channel;
    forks.outcomes = outcomes;
    forks.hooks = hooks;
    forks.parent = getpid();
    forks.parents_terminal_session = getsid(0);
    forks.is_exiting = false;
    forks.is_undecided = true;
    evr_hooks = &undecided;
}

/* A replay knows whether the recording goes on, so it waits for as long as a child may. */
static bool waits_for_child(int naps)
{
    const evr_channel *channel = forks.channel;
    const evr_reach reach = (evr_reach)channel->progress.reach;
    const bool expects_more = channel->request.mode != EVR_MODE_RECORD && reach != EVR_REACH_END &&
                              reach != EVR_REACH_UNREADABLE;
    return evr_succession_has_heirs(&channel->succession) && (naps < GRACE_NAPS || expects_more);
}

void evr_forks_before_exit(int status)
{
    EVR_OWN_CALLS;
    if (!forks.is_undecided || getpid() != forks.parent)
        return;
    evr_succession *succession = &forks.channel->succession;
    forks.is_exiting = true;
    evr_succession_leave(succession, &forks.claim, status);
    evr_headcount_leave(&forks.claim);
    for (int naps = 0; waits_for_child(naps); naps++)
        evr_sleep_ns(NAP_NS);
    const bool has_heirs = evr_succession_has_heirs(succession);
    if (!has_heirs || forks.channel->request.mode != EVR_MODE_RECORD) {
        evr_forks_settle(false);
        return;
    }
    forks.is_undecided = false;
    become_outsider(true);
}
