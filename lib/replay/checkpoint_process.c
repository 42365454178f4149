/* A checkpoint first parts from the run that forked it, while that waits: it copies the channel
 * into its own memory, lets go of the loader, and gets its own files (effects/separation). Then it
 * sleeps. Each time that it is resumed it forks, and the child parts from it in the same way.
 *
 * So no two of these processes share anything that can change, and nothing that a resumed run does
 * can reach the run that the tool started, which alone gives verdicts. */
#include "replay/checkpoint_process.h"

#include "effects/raw.h"
#include "effects/separation/separation.h"
#include "platform/process.h"
#include "platform/service.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    BLOCK_BYTES = 4096,
    LOOK_S = 1,
    RUNS_MAX = 32 /* at once, with those that have been killed and have yet to end */
};

typedef struct resumed_run {
    pid_t pid;
    int number;
} resumed_run;

/* Not on the stack, which is the program's and may be small. */
static char folder[PATH_MAX + 32];
static evr_error error;

static _Noreturn void give_up(evr_checkpoint_link *link)
{
    snprintf(link->refusal, sizeof link->refusal, "%.*s", EVR_REFUSAL_TEXT - 1, error.message);
    link->is_unfit = error.status == EVR_ERROR_STATE;
    evr_bell_set(&link->stage, EVR_CHECKPOINT_NONE);
    evr_remove_tree_raw(AT_FDCWD, folder);
    evr_unseen_child_exit();
}

/* Most of a channel is never written, and it takes no memory in a copy that leaves it so. */
static void copy_program_side(evr_channel *to, const evr_channel *from)
{
    static const uint8_t zeros[BLOCK_BYTES];
    const size_t end =
        offsetof(evr_channel, sides) + (evr_channel_places(from) - 1) * sizeof *from->sides;
    to->checkpoints.stops = from->checkpoints.stops;
    to->checkpoints.work_ns = from->checkpoints.work_ns;
    for (size_t at = offsetof(evr_channel, attached); at < end; at += BLOCK_BYTES) {
        const size_t size = end - at < BLOCK_BYTES ? end - at : BLOCK_BYTES;
        if (memcmp((const uint8_t *)from + at, zeros, size) != 0)
            memcpy((uint8_t *)to + at, (const uint8_t *)from + at, size);
    }
}

/* Everything points at the channel, so another takes its address. */
static void replace_channel(evr_channel *channel, evr_channel *other)
{
    if (mremap(other, sizeof *other, sizeof *other, MREMAP_MAYMOVE | MREMAP_FIXED, channel) ==
        MAP_FAILED)
        evr_unseen_child_exit();
}

/* `old` is the link of the run that it parts from. */
static bool separate(const evr_replay *replay, const evr_checkpoint_link *old)
{
    evr_checkpoint_link *link = &replay->channel->checkpoints;
    return evr_separate(&(evr_separation_options){.folder = folder,
                                                  .output_device = old->output_device,
                                                  .output_inode = old->output_inode,
                                                  .output = link->output,
                                                  .shared = replay->channel,
                                                  .bytes_max = link->copied_bytes_max,
                                                  .copied_file = replay->options.copied_file},
                        &link->copied_bytes, &error);
}

static bool make_folder(const char *parent)
{
    snprintf(folder, sizeof folder, "%s/%d", parent, (int)getpid());
    return ((!syscall(SYS_mkdirat, AT_FDCWD, parent, S_IRWXU) || errno == EEXIST) &&
            !syscall(SYS_mkdirat, AT_FDCWD, folder, S_IRWXU)) ||
           EVR_FAIL(&error, EVR_ERROR_IO, "a checkpoint's folder cannot be made: %s",
                    strerror(errno));
}

static void become_checkpoint(evr_replay *replay)
{
    evr_channel *channel = replay->channel;
    evr_checkpoint_link *link = &channel->checkpoints;
    setsid();
    prctl(PR_SET_NAME, "evr-checkpoint");
    evr_loader_let_go(replay->loader);
    evr_channel *saved = mmap(NULL, sizeof *saved, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (!(saved != MAP_FAILED || EVR_FAIL_MEMORY(&error)) || !make_folder(link->folder) ||
        !separate(replay, link))
        give_up(link);
    memcpy(saved, channel, offsetof(evr_channel, attached));
    copy_program_side(saved, channel);
    link->offered = getpid();
    *link->refusal = '\0';
    link->stage = EVR_CHECKPOINT_OFFERED;
    evr_bell_ring(&link->news);
    replace_channel(channel, saved);
}

/* Of the run with that number; or NULL. */
static evr_channel *attach(const evr_checkpoint_link *link, int number)
{
    static char path[sizeof folder];
    snprintf(path, sizeof path, "%s/run%d/" EVR_RESUMED_CHANNEL, link->folder, number);
    const int file = evr_open_raw(path, O_RDWR, 0);
    return file < 0 ? NULL : evr_channel_map_and_close(file);
}

static void take_channel(evr_channel *channel, int number)
{
    evr_channel *own = attach(&channel->checkpoints, number);
    pid_t none = 0;
    if (!own || !atomic_compare_exchange_strong(&own->checkpoints.resumed_pid, &none, getpid()))
        evr_unseen_child_exit();
    if (channel->request.is_shrinking)
        memcpy(channel->request.replay_path, own->request.replay_path, PATH_MAX);
    memcpy(channel->request.blame_path, own->request.blame_path, sizeof own->request.blame_path);
    own->request = channel->request;
    copy_program_side(own, channel);
    replace_channel(channel, own);
    channel->first_pid = channel->logic_thread = channel->succession.holder = getpid();
}

static void become_resumed_run(evr_replay *replay, const evr_process_traits *traits, int number)
{
    static evr_checkpoint_link old;
    evr_channel *channel = replay->channel;
    evr_checkpoint_link *link = &channel->checkpoints;
    const pid_t old_process = channel->succession.holder, old_thread = evr_replaying.logic_thread;
    setsid();
    memcpy(&old, link, sizeof old);
    snprintf(folder, sizeof folder, "%s/run%d", link->folder, number);
    take_channel(channel, number);
    evr_replaying.logic_thread = replay->shared->logic_thread = getpid();
    replay->pace.speed = 0;
    /* A run of shrink goes on to get another loader: see candidates.c. */
    const bool keeps_recording = !channel->request.is_shrinking;
    if (!separate(replay, &old) || (keeps_recording && !evr_loader_restart(replay->loader, &error)))
        give_up(link);
    replay->options.resumed(old_process, old_thread);
    evr_process_traits_restore(traits, link->output);
    link->is_resumed = keeps_recording;
}

/* It led a group, which has any children that it started. */
static void report_end(const evr_checkpoint_link *link, resumed_run run)
{
    int status = 0;
    syscall(SYS_kill, -run.pid, SIGKILL);
    syscall(SYS_wait4, run.pid, &status, __WCLONE, NULL);
    evr_channel *channel = attach(link, run.number);
    if (!channel)
        return;
    channel->checkpoints.wait_status = status;
    channel->checkpoints.has_ended = true;
    evr_bell_ring(&channel->checkpoints.news);
    munmap(channel, sizeof *channel);
}

/* The supervisor ends checkpoints, and this is for when it has been killed too. */
static bool is_wanted(const evr_channel *channel)
{
    return evr_process_is_alive(channel->tool_pid) &&
           !syscall(SYS_faccessat, AT_FDCWD, folder, F_OK);
}

/* The end of a run sends the same signal as an order, since SIGCHLD may be ignored. */
void evr_checkpoint_await_resumption(evr_replay *replay, const evr_process_traits *traits)
{
    resumed_run runs[RUNS_MAX] = {0};
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, EVR_RESUME_SIGNAL);
    become_checkpoint(replay);
    for (siginfo_t info;;) {
        if (sigtimedwait(&awaited, &info, &(struct timespec){LOOK_S, 0}) < 0) {
            if (!is_wanted(replay->channel))
                break;
            continue;
        }
        const bool is_order = info.si_code == SI_QUEUE;
        resumed_run *run = runs;
        while (run < runs + RUNS_MAX && run->pid != (is_order ? 0 : info.si_pid))
            run++;
        if (run == runs + RUNS_MAX)
            continue;
        if (!is_order) {
            report_end(&replay->channel->checkpoints, *run);
            run->pid = 0;
            continue;
        }
        const pid_t child = evr_fork_unseen(EVR_RESUME_SIGNAL);
        if (!child) {
            become_resumed_run(replay, traits, info.si_value.sival_int);
            return;
        }
        *run = (resumed_run){child > 0 ? child : 0, info.si_value.sival_int};
    }
    evr_remove_tree_raw(AT_FDCWD, folder);
    evr_unseen_child_exit();
}
