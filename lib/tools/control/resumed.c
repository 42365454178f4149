#include "tools/control/resumed.h"

#include "base/escape.h"
#include "platform/files.h"
#include "platform/process.h"
#include "platform/ticks.h"
#include "tools/control/collector.h"
#include "tools/control/process_tree.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

enum {
    LONGEST_LOOK_NS = 200000000, /* after a longer wait, the watcher itself was held up */
    RECORDED_GAPS = 10           /* as for a hang */
};

struct evr_resumed {
    evr_channel *channel;
    evr_collector collector;
    char folder[PATH_MAX];
    evr_checkpoint from; /* without its screen */
    uint64_t stall_ns;
    uint64_t consumed, looked_ns, cpu_ns, idle_ns;
};

static bool open_channel(evr_resumed *run, const evr_checkpoints *set, int number)
{
    char made[PATH_MAX], wanted[PATH_MAX + sizeof EVR_RESUMED_CHANNEL];
    errno = ENAMETOOLONG;
    if (snprintf(made, sizeof made, "%s/run%d", evr_launch_checkpoint_folder(set->launch),
                 number) >= PATH_MAX ||
        mkdir(made, S_IRWXU))
        return false;
    memcpy(run->folder, made, sizeof made);
    snprintf(wanted, sizeof wanted, "%s/" EVR_RESUMED_CHANNEL, run->folder);
    run->channel = evr_channel_create_in(run->folder, made);
    return run->channel && !rename(made, wanted);
}

static bool send_order(const evr_checkpoint *from, int number)
{
    errno = ESRCH;
    return evr_is_descendant(from->pid) &&
           !sigqueue(from->pid, EVR_RESUME_SIGNAL, (union sigval){.sival_int = number});
}

static bool cannot_resume(const evr_checkpoint *from, const char *cause, evr_error *error)
{
    return EVR_FAIL(error, EVR_ERROR_STATE,
                    "the checkpoint at frame %" PRIu64 " could not be resumed: %s", from->frames,
                    cause);
}

evr_resumed *evr_resumed_start(const evr_checkpoints *set, const evr_checkpoint *from,
                               evr_destination place, uint64_t last_stop, evr_error *error)
{
    static int number;
    evr_resumed *run = malloc(sizeof *run);
    if (!run) {
        cannot_resume(from, "out of memory", error);
        return NULL;
    }
    *run = (evr_resumed){.from = *from, .stall_ns = set->limits.stall_ns};
    run->from.screen = (evr_buffer){0};
    if (evr_launch_open_like(set->launch, &run->collector) && open_channel(run, set, ++number)) {
        evr_launch_fill_link(set->launch, &run->collector, &run->channel->checkpoints);
        run->channel->checkpoints.last_stop = last_stop;
        evr_channel_run_until(run->channel, place.until, place.value);
        if (send_order(from, number))
            return run;
    }
    cannot_resume(from, strerror(errno), error);
    evr_resumed_destroy(run);
    return NULL;
}

void evr_resumed_destroy(evr_resumed *run)
{
    if (!run)
        return;
    const pid_t pid =
        run->channel ? atomic_exchange(&run->channel->checkpoints.resumed_pid, -1) : 0;
    /* It leads a group, which has any children that it has started. */
    if (evr_is_descendant(pid))
        kill(-pid, SIGKILL);
    evr_collector_close(&run->collector);
    evr_shared_destroy(run->channel, sizeof *run->channel);
    if (*run->folder)
        evr_folder_remove(run->folder);
    free(run);
}

evr_channel *evr_resumed_channel(const evr_resumed *run)
{
    return run->channel;
}

evr_buffer *evr_resumed_output(evr_resumed *run)
{
    return &run->collector.output;
}

uint64_t evr_resumed_origin(const evr_resumed *run)
{
    return run->from.stop;
}

/* Time counts while it sleeps or computes, and not while it waits for a processor. */
static bool has_stalled(evr_resumed *run, pid_t pid)
{
    const evr_channel *channel = run->channel;
    const evr_activity activity = evr_channel_activity(channel);
    const uint64_t now_ns = evr_monotonic_ns(), cpu_ns = evr_process_cpu_ns(pid);
    const bool is_excused = activity.consumed != run->consumed ||
                            !channel->checkpoints.is_resumed || channel->checkpoints.stage ||
                            evr_channel_is_paused(channel);
    const evr_process_state state = is_excused ? (evr_process_state){0} : evr_process_look(pid);
    const uint64_t spent_ns = state.running ? cpu_ns - run->cpu_ns : now_ns - run->looked_ns;
    run->idle_ns += spent_ns < LONGEST_LOOK_NS ? spent_ns : LONGEST_LOOK_NS;
    if (is_excused || state.traced)
        run->idle_ns = 0;
    run->consumed = activity.consumed;
    run->looked_ns = now_ns;
    run->cpu_ns = cpu_ns;
    return run->idle_ns > run->stall_ns + RECORDED_GAPS * activity.gap_ns;
}

static evr_resumed_state fail(const evr_resumed *run, const char *deed, evr_error *failure)
{
    const evr_channel *channel = run->channel;
    const evr_checkpoint_link *link = &channel->checkpoints;
    char refusal[EVR_REFUSAL_TEXT];
    snprintf(refusal, sizeof refusal, "%.*s", EVR_REFUSAL_TEXT - 1, link->refusal);
    if (!link->is_resumed)
        cannot_resume(&run->from, *refusal ? refusal : "its process has gone", failure);
    else
        evr_error_set(failure, EVR_ERROR_STATE,
                      "the checkpoint at frame %" PRIu64 " %s in frame %" PRIu64
                      ", which the program itself did not%s",
                      run->from.frames, deed, (uint64_t)channel->progress.frame,
                      run->from.had_threads ? " (a checkpoint lacks its other threads)" : "");
    return EVR_RESUMED_FAILED;
}

evr_resumed_state evr_resumed_poll(evr_resumed *run, evr_error *failure)
{
    const evr_channel *channel = run->channel;
    const evr_checkpoint_link *link = &channel->checkpoints;
    const bool has_caught_up = link->has_caught_up, is_resumed = link->is_resumed;
    const pid_t pid = link->resumed_pid ? link->resumed_pid : run->from.pid;
    evr_collector_take(&run->collector);
    if (has_caught_up)
        return EVR_RESUMED_CAUGHT_UP;
    if (channel->concluded && channel->finding.kind == EVR_FOUND_DIVERGENCE)
        return fail(run, "differed from the recording", failure);
    if (channel->concluded || !evr_process_is_alive(pid))
        return fail(run, "ended", failure);
    if (has_stalled(run, pid))
        return fail(run, "stalled", failure);
    return is_resumed ? EVR_RESUMED_GOES_ON : EVR_RESUMED_BEGINS;
}
