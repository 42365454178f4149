/* A program may have kept its own id, its group's or a child's. In a copy those name the run that
 * it came from, which its signals must not reach. Capture has a table for that; any other program
 * gets wrappers here. */
#include "session/resumption.h"

#include "base/own_calls.h"
#include "blame/follow.h"
#include "capture/capture.h"
#include "capture/ids.h"
#include "intercept/wrappers.h"
#include "platform/service.h"
#include "replay/replay_internal.h"
#include "session/stacks.h"

#include <signal.h>
#include <unistd.h>

enum {
    FORMER_IDS_MAX = 64 /* the last is the latest's */
};

static struct {
    pid_t ids[FORMER_IDS_MAX];
    size_t count;
    pid_t first_group; /* any later one has the number of one of those */
    pid_t present;     /* it leads its group */
} former;

/* False if the signal is for a process that this one did not start. */
static bool aim(pid_t *target, int number)
{
    if (evr_makes_own_calls)
        return true;
    EVR_OWN_CALLS;
    for (size_t i = 0; i < former.count; i++)
        if (*target == former.ids[i])
            *target = former.present;
        else if (*target == -former.ids[i] || *target == -former.first_group)
            *target = -former.present;
    return !number || !*target || *target == former.present || *target == getpid() ||
           *target == -getpgrp() || evr_is_child(*target);
}

EVR_WRAPPER(int, kill, (pid_t target, int number))
{
    return aim(&target, number) ? EVR_REAL(kill)(target, number) : 0;
}

EVR_WRAPPER(int, killpg, (pid_t group, int number))
{
    if (group <= 0)
        return EVR_REAL(killpg)(group, number);
    pid_t target = -group;
    return aim(&target, number) ? EVR_REAL(killpg)(-target, number) : 0;
}

EVR_WRAPPER(int, sigqueue, (pid_t target, int number, union sigval value))
{
    return aim(&target, number) ? EVR_REAL(sigqueue)(target, number, value) : 0;
}

static void take_ids(pid_t old_process, pid_t old_thread)
{
    static const evr_interception table[] = {EVR_WRAPS(kill) EVR_WRAPS(killpg) EVR_WRAPS(sigqueue)};
    if (evr_ids_are_recorded()) {
        evr_capture_resume(old_process, old_thread);
        return;
    }
    if (!former.count)
        evr_intercept(table, EVR_COUNT_OF(table), EVR_ALL_CODE);
    former.count += former.count < FORMER_IDS_MAX;
    former.ids[former.count - 1] = old_process;
    former.present = getpid();
}

void evr_session_prepare_to_resume(void)
{
    EVR_OWN_CALLS;
    former.first_group = getpgrp();
}

void evr_session_resume(pid_t old_process, pid_t old_thread)
{
    evr_channel *channel = evr_replaying.channel;
    take_ids(old_process, old_thread);
    if (!*channel->request.blame_path)
        return;
    const evr_hook_table *hooks = evr_blame_open(channel, NULL);
    if (!hooks)
        evr_unseen_child_exit();
    evr_hooks = hooks;
    evr_blame_start(evr_stacks_write_trapped);
}
