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
#include <unistd.h>

enum {
    BLOCK_BYTES = 4096,
    LOOK_S = 1
};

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
    to->request = from->request;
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

static bool separate(const evr_replay *replay, const evr_process_traits *traits)
{
    evr_checkpoint_link *link = &replay->channel->checkpoints;
    return evr_separate(&(evr_separation_options){.folder = folder,
                                                  .old_terminal = traits->terminal,
                                                  .terminal = link->terminal,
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

static void become_checkpoint(evr_replay *replay, const evr_process_traits *traits)
{
    evr_channel *channel = replay->channel;
    evr_checkpoint_link *link = &channel->checkpoints;
    setsid();
    prctl(PR_SET_NAME, "evr-checkpoint");
    evr_loader_let_go(replay->loader);
    evr_channel *saved = mmap(NULL, sizeof *saved, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (!(saved != MAP_FAILED || EVR_FAIL_MEMORY(&error)) || !make_folder(link->folder) ||
        !separate(replay, traits))
        give_up(link);
    copy_program_side(saved, channel);
    saved->tool_pid = channel->tool_pid;
    memcpy(saved->checkpoints.folder, link->folder, sizeof link->folder);
    link->offered = getpid();
    *link->refusal = '\0';
    link->stage = EVR_CHECKPOINT_OFFERED;
    replace_channel(channel, saved);
}

static evr_channel *attach(const char *parent, int number)
{
    const int size =
        snprintf(folder, sizeof folder, "%s/run%d/" EVR_RESUMED_CHANNEL, parent, number);
    const int file = evr_open_raw(folder, O_RDWR, 0);
    evr_channel *channel = mmap(NULL, sizeof *channel, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    evr_close_raw(file);
    folder[size - (int)strlen("/" EVR_RESUMED_CHANNEL)] = '\0';
    pid_t none = 0;
    if (channel == MAP_FAILED ||
        !atomic_compare_exchange_strong(&channel->checkpoints.resumed_pid, &none, getpid()))
        evr_unseen_child_exit();
    return channel;
}

static void become_resumed_run(evr_replay *replay, const evr_process_traits *traits, int number)
{
    evr_channel *channel = replay->channel;
    evr_checkpoint_link *link = &channel->checkpoints;
    const pid_t old_process = channel->succession.holder, old_thread = evr_replaying.logic_thread;
    setsid();
    evr_channel *own = attach(link->folder, number);
    copy_program_side(own, channel);
    replace_channel(channel, own);
    channel->first_pid = channel->succession.holder = getpid();
    evr_replaying.logic_thread = replay->shared->logic_thread = getpid();
    replay->pace.speed = 0;
    if (!separate(replay, traits) || !evr_loader_restart(replay->loader, &error))
        give_up(link);
    replay->options.resumed(old_process, old_thread);
    evr_process_traits_restore(traits, link->terminal);
    link->is_resumed = true;
}

/* The supervisor ends checkpoints, and this is for when it has been killed too. */
static bool is_wanted(const evr_channel *channel)
{
    return evr_process_is_alive(channel->tool_pid) &&
           !syscall(SYS_faccessat, AT_FDCWD, folder, F_OK);
}

void evr_checkpoint_await_resumption(evr_replay *replay, const evr_process_traits *traits)
{
    sigset_t order;
    sigemptyset(&order);
    sigaddset(&order, EVR_RESUME_SIGNAL);
    become_checkpoint(replay, traits);
    while (is_wanted(replay->channel)) {
        siginfo_t info;
        const bool is_ordered = sigtimedwait(&order, &info, &(struct timespec){LOOK_S, 0}) > 0 &&
                                info.si_code == SI_QUEUE;
        while (evr_unseen_child_reap(-1) > 0)
            continue;
        if (is_ordered && evr_fork_unseen() == 0) {
            become_resumed_run(replay, traits, info.si_value.sival_int);
            return;
        }
    }
    evr_remove_tree_raw(AT_FDCWD, folder);
    evr_unseen_child_exit();
}
