/* When to take a checkpoint, and the wait while it is made. The first is taken at the first stop,
 * and the others at frames' ends, after enough work that they cost the run little.
 *
 * The program must not notice. So the fork is the bare system call, which runs no pthread_atfork
 * handler, and makes a child that sends no SIGCHLD and that wait does not report. */
#include "replay/checkpoint.h"

#include "effects/effects.h"
#include "platform/process.h"
#include "platform/service.h"
#include "platform/ticks.h"
#include "replay/checkpoint_process.h"

#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    CHILDREN_MAX = 1024,
    LOOK_NS = 10000000,
    SLEEPING_LOOKS_MAX = 100,
    PAGE_FAULT_NS = 1500, /* about what it takes to copy a page at its first change */
    BUSY_FRAMES_MAX = 8,  /* in which a checkpoint waits for the other threads to sleep */
    REFUSAL_BACK_OFF = 10
};

#define COPYING_MAX_NS UINT64_C(10000000000)

/* Only the logic thread touches it. */
static struct {
    uint64_t origin_ns; /* the clock's reading, less the work done; 0 before the first stop */
    uint64_t last_work_ns, last_cost_ns, gap_ns;
    long last_faults;
    unsigned busy_frames;
    pid_t children[CHILDREN_MAX];
    size_t child_count;
} taken;

void evr_checkpoint_discount(uint64_t waited_ns)
{
    if (taken.origin_ns)
        taken.origin_ns += waited_ns;
}

static struct rusage usage(void)
{
    struct rusage used = {0};
    getrusage(RUSAGE_SELF, &used);
    return used;
}

/* Much of a fork's cost comes after it, as the program changes each of its pages. */
static bool is_worth_it(const evr_checkpoint_link *link, uint64_t work_ns)
{
    const struct rusage used = usage();
    const long pages = used.ru_maxrss * 1024 / sysconf(_SC_PAGESIZE);
    const long faults = used.ru_minflt - taken.last_faults;
    const uint64_t cost_ns =
        taken.last_cost_ns + (uint64_t)(faults < pages ? faults : pages) * PAGE_FAULT_NS;
    if (link->work_per_cost * cost_ns > taken.gap_ns)
        taken.gap_ns = link->work_per_cost * cost_ns;
    return work_ns - taken.last_work_ns >= taken.gap_ns;
}

/* A thread that runs may hold a lock, which nobody would release in the copy. */
static bool others_are_quiet(const evr_checkpoint_link *link)
{
    return !link->had_threads || !evr_other_threads_run() || ++taken.busy_frames > BUSY_FRAMES_MAX;
}

static const char *find_obstacle(const evr_replay *replay)
{
    const evr_channel *channel = replay->channel;
    if (!evr_effects_are_held())
        return "the program's effects are allowed, and cannot be taken back";
    if (replay->outline->run.live)
        return "the recording is still being written";
    if (channel->has_other_pids)
        return "the program is in a PID namespace of its own";
    if (channel->checkpoints.had_threads && (channel->sides_used || replay->outline->sides.count))
        return "the program has threads that are replayed, which a copy of it would lack";
    return evr_is_in_debugger() ? "the program is in a debugger" : NULL;
}

/* A copy has no children. A captured program does not miss them, since what comes from them is
 * recorded. */
static bool needs_children(const evr_replay *replay)
{
    return !replay->outline->run.setup.captured &&
           !waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT);
}

/* The tool kills those that it drops, and they remain as zombies until this. */
static void reap_children(void)
{
    size_t kept = 0;
    for (size_t i = 0; i < taken.child_count; i++)
        if (evr_unseen_child_reap(taken.children[i]) == 0)
            taken.children[kept++] = taken.children[i];
    taken.child_count = kept;
}

static void refuse(evr_checkpoint_link *link, const char *reason, bool is_unfit)
{
    link->is_unfit = is_unfit;
    snprintf(link->refusal, sizeof link->refusal, "%s", reason);
    link->stage = EVR_CHECKPOINT_NONE;
}

static void await_answer(evr_channel *channel, pid_t child)
{
    evr_checkpoint_link *link = &channel->checkpoints;
    unsigned sleeping_looks = 0;
    for (uint32_t stage; (stage = link->stage) != EVR_CHECKPOINT_NONE;) {
        evr_bell_wait(&link->stage, stage, LOOK_NS);
        evr_channel_exit_if_abandoned(channel);
        if (link->stage != EVR_CHECKPOINT_BEGUN)
            continue;
        sleeping_looks = evr_process_look(child).running ? 0 : sleeping_looks + 1;
        if (sleeping_looks > SLEEPING_LOOKS_MAX || evr_process_cpu_ns(child) > COPYING_MAX_NS) {
            kill(child, SIGKILL);
            refuse(link, "a copy of the program could not be finished", false);
        }
    }
}

static void fork_checkpoint(evr_replay *replay)
{
    evr_checkpoint_link *link = &replay->channel->checkpoints;
    const uint64_t began_cpu_ns = evr_process_cpu_ns(0);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const evr_process_traits traits =
        evr_process_traits_save(link->has_terminal ? link->output : NULL);
    reap_children();
    const pid_t child = taken.child_count < CHILDREN_MAX ? evr_fork_unseen(0) : -1;
    if (child < 0) {
        refuse(link, "the system does not let the program fork", false);
    } else if (child) {
        taken.children[taken.child_count++] = child;
        taken.last_cost_ns = evr_process_cpu_ns(0) - began_cpu_ns;
        await_answer(replay->channel, child);
        taken.last_cost_ns += evr_process_cpu_ns(child);
    } else {
        taken.child_count = 0;
        evr_checkpoint_await_resumption(replay, &traits);
        taken.last_cost_ns = evr_process_cpu_ns(0);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/* If the program dies in here, as one that forbids itself system calls may, the stage tells the
 * tool whose fault that was. */
static void take_if_possible(evr_replay *replay, uint64_t work_ns, bool is_first)
{
    EVR_OWN_CALLS;
    evr_checkpoint_link *link = &replay->channel->checkpoints;
    link->stage = EVR_CHECKPOINT_BEGUN;
    link->had_threads = evr_process_thread_count(getpid()) != 1;
    if (!is_first && !(is_worth_it(link, work_ns) && others_are_quiet(link))) {
        link->stage = EVR_CHECKPOINT_NONE;
        return;
    }
    const char *obstacle = find_obstacle(replay);
    link->gap_ns = taken.gap_ns;
    EVR_SHOW(replay, waiting, true);
    if (obstacle)
        refuse(link, obstacle, true);
    else if (needs_children(replay))
        refuse(link, "the program has a child process, which a copy of it would lack", false);
    else
        fork_checkpoint(replay);
    EVR_SHOW(replay, waiting, false);
    taken.origin_ns = evr_monotonic_ns() - work_ns;
    taken.last_work_ns = work_ns;
    taken.last_faults = usage().ru_minflt;
    taken.gap_ns = link->spacing_ns * (*link->refusal ? REFUSAL_BACK_OFF : 1);
    taken.busy_frames = 0;
}

static void take_if_due(evr_replay *replay)
{
    evr_checkpoint_link *link = &replay->channel->checkpoints;
    const bool is_first = !taken.origin_ns;
    const uint64_t work_ns = is_first ? 0 : evr_monotonic_ns() - taken.origin_ns;
    link->work_ns = work_ns;
    if (work_ns - taken.last_work_ns >= taken.gap_ns)
        take_if_possible(replay, work_ns, is_first);
}

void evr_checkpoint_pass(evr_replay *replay, evr_record_kind kind)
{
    replay->channel->checkpoints.stops++;
    if (!replay->side && replay->compares && (kind == EVR_RECORD_FRAME || !taken.origin_ns))
        take_if_due(replay);
}

bool evr_checkpoint_pass_frames(evr_replay *replay)
{
    evr_checkpoint_link *link = &replay->channel->checkpoints;
    if (!link->spacing_ns || !replay->channel->request.is_shrinking || replay->side)
        return false;
    const pid_t process = link->resumed_pid;
    link->stops = replay->now.frame + 1;
    if (link->stops == 1 || link->stops <= link->last_stop)
        take_if_due(replay);
    return link->resumed_pid != process;
}
