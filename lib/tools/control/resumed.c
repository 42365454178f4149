#include "tools/control/resumed.h"

#include "platform/files.h"
#include "platform/process.h"
#include "platform/ticks.h"
#include "replay/suspects.h"
#include "tools/control/collector.h"
#include "tools/control/process_tree.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

enum {
    LONGEST_LOOK_NS = 200000000, /* after a longer wait, the watcher itself was held up */
    WAIT_NS = 2000000,
    RECORDED_GAPS = 10 /* as for a hang */
};

/* Its files may be large, and a copy may wait for a lock that another thread held. */
#define RESUMING_MAX_NS UINT64_C(10000000000)

struct evr_resumed {
    evr_channel *channel;
    evr_collector collector;
    char folder[PATH_MAX];
    evr_checkpoint from; /* without its screen */
    int number;
    bool may_end;
    uint32_t news_seen;
    uint64_t stall_ns;
    uint64_t started_ns, consumed, looked_ns, cpu_ns, idle_ns;
};

static const char process_has_gone[] = "its process has gone";

static bool make_files(evr_resumed *run, const evr_checkpoints *set)
{
    char made[PATH_MAX], wanted[PATH_MAX + sizeof EVR_RESUMED_CHANNEL];
    errno = ENAMETOOLONG;
    if (snprintf(made, sizeof made, "%s/run%d", evr_launch_checkpoint_folder(set->launch),
                 run->number) >= PATH_MAX ||
        mkdir(made, S_IRWXU))
        return false;
    memcpy(run->folder, made, sizeof made);
    snprintf(wanted, sizeof wanted, "%s/" EVR_RESUMED_CHANNEL, run->folder);
    run->channel = evr_channel_create_in(run->folder, made);
    if (!run->channel || rename(made, wanted))
        return false;
    snprintf(wanted, sizeof wanted, "%s/.output", run->folder);
    return evr_launch_open_like(set->launch, wanted, &run->collector, &run->channel->checkpoints);
}

static bool cannot_resume(const evr_checkpoint *from, const char *cause, evr_error *error)
{
    return EVR_FAIL(error, EVR_ERROR_STATE,
                    "the checkpoint at frame %" PRIu64 " could not be resumed: %s", from->frames,
                    cause);
}

/* Each of these two destroys the run if it fails. */
static evr_resumed *create(const evr_checkpoints *set, const evr_checkpoint *from,
                           uint64_t last_stop, evr_error *error)
{
    static int started;
    evr_resumed *run = malloc(sizeof *run);
    if (!run) {
        cannot_resume(from, "out of memory", error);
        return NULL;
    }
    *run = (evr_resumed){.collector = {.our_end = -1, .program_end = -1},
                         .from = *from,
                         .number = ++started,
                         .stall_ns = set->limits.stall_ns,
                         .started_ns = evr_monotonic_ns()};
    run->from.screen = (evr_buffer){0};
    if (make_files(run, set)) {
        run->channel->checkpoints.last_stop = last_stop;
        return run;
    }
    cannot_resume(from, strerror(errno), error);
    evr_resumed_destroy(run);
    return NULL;
}

static evr_resumed *send_order(evr_resumed *run, evr_error *error)
{
    if (evr_is_descendant(run->from.pid) &&
        !sigqueue(run->from.pid, EVR_RESUME_SIGNAL, (union sigval){.sival_int = run->number}))
        return run;
    cannot_resume(&run->from, process_has_gone, error);
    evr_resumed_destroy(run);
    return NULL;
}

evr_resumed *evr_resumed_start(const evr_checkpoints *set, const evr_checkpoint *from,
                               evr_destination place, uint64_t last_stop, evr_error *error)
{
    evr_resumed *run = create(set, from, last_stop, error);
    if (!run)
        return NULL;
    evr_channel_run_until(run->channel, place.until, place.value);
    return send_order(run, error);
}

evr_resumed *evr_resumed_start_with(const evr_checkpoints *set, const evr_checkpoint *from,
                                    const char *path, uint64_t last_stop)
{
    evr_resumed *run = create(set, from, last_stop, NULL);
    if (!run)
        return NULL;
    run->may_end = true;
    /* If this fails the run finds no recording, and so fails too. */
    (void)!realpath(path, run->channel->request.replay_path);
    return send_order(run, NULL);
}

evr_resumed *evr_resumed_prepare(const evr_checkpoints *set, const evr_checkpoint *from)
{
    evr_resumed *run = create(set, from, 0, NULL);
    if (run)
        run->channel->checkpoints.spacing_ns = 0;
    return run;
}

evr_resumed *evr_resumed_begin(evr_resumed *run)
{
    return send_order(run, NULL);
}

const char *evr_resumed_folder(const evr_resumed *run)
{
    return run->folder;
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
    const bool is_excused =
        activity.consumed != run->consumed ||
        (!channel->checkpoints.is_resumed && now_ns - run->started_ns < RESUMING_MAX_NS) ||
        channel->checkpoints.stage || evr_channel_is_paused(channel);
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
        cannot_resume(&run->from, *refusal ? refusal : process_has_gone, failure);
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
    const bool has_ended = link->has_ended;
    const pid_t pid = link->resumed_pid ? link->resumed_pid : run->from.pid;
    evr_collector_take(&run->collector);
    /* A program that has left its run to a child is beyond this. */
    if (run->may_end && has_ended && is_resumed && channel->succession.holder == pid &&
        !evr_succession_is_vacant(&channel->succession))
        return EVR_RESUMED_ENDED;
    if (has_caught_up)
        return EVR_RESUMED_CAUGHT_UP;
    if (channel->concluded && channel->finding.kind == EVR_FOUND_DIVERGENCE)
        return fail(run, "differed from the recording", failure);
    if (run->may_end ? has_ended : channel->concluded || !evr_process_is_alive(pid))
        return fail(run, "ended", failure);
    if (has_stalled(run, pid))
        return fail(run, "stalled", failure);
    return is_resumed ? EVR_RESUMED_GOES_ON : EVR_RESUMED_BEGINS;
}

void evr_resumed_wait(evr_resumed *run)
{
    evr_bell *const news = &run->channel->checkpoints.news;
    evr_bell_wait(news, run->news_seen, WAIT_NS);
    run->news_seen = *news;
}

void evr_resumed_conclude(const evr_resumed *run, evr_finding *finding)
{
    const evr_process_end end = {.fate = EVR_FATE_WAITED,
                                 .wait_status = run->channel->checkpoints.wait_status};
    evr_channel_conclude(run->channel, end, finding);
    evr_finding_name_sites(finding);
}
