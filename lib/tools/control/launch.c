/* The tool's side of a launch. It writes the request into a new channel and forks the supervisor,
 * which runs the command. Polling then collects output, checks the channel for progress, and looks
 * for the supervisor's final report. */
#include "platform/ticks.h"
#include "replay/hang_stacks.h"
#include "tools/control/launch_internal.h"
#include "tools/control/supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    WAIT_MS = 40,
    RECORDING_WAIT_MS = 400, /* there is no hang or progress to look for */
    WAITED_LAUNCHES_MAX = 256
};

/* `path` is absolute, or empty. */
static int open_folder_of(const char *path)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s", (int)(basename(path) - path), path);
    return open(folder, O_PATH | O_CLOEXEC);
}

static ssize_t receive(const evr_launch *launch, void *packet, size_t size, int flags)
{
    return TEMP_FAILURE_RETRY(recv(launch->socket, packet, size, flags));
}

/* Returns 0 or an errno. */
static int start_supervisor(evr_launch *launch, const evr_launch_options *options)
{
    int sockets[2];
    if (!evr_collector_open(&launch->collector, options) ||
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets))
        return errno;
    if (options->checkpoints && !evr_launch_prepare_checkpoints(launch, options))
        return ENAMETOOLONG;
    const evr_supervisor_setup setup = {options, launch->channel, launch->channel_path, sockets[1],
                                        launch->collector.program_end};
    /* Signals are blocked across the fork, so that no handler of ours runs in the supervisor. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    launch->supervisor = fork();
    if (!launch->supervisor)
        evr_supervisor_run(&setup, &before);
    int failure = launch->supervisor < 0 ? errno : ECHILD;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    close(sockets[1]);
    launch->socket = sockets[0];
    receive(launch, &failure, sizeof failure, 0);
    return failure;
}

static void explain_failure(const evr_launch_options *options, int failure, evr_error *error)
{
    const char *name = options->debugger ? options->debugger[0] : options->program[0];
    const bool missing = failure == ENOENT;
    if (missing && !strchr(name, '/'))
        evr_error_set(error, EVR_ERROR_NOT_FOUND, "cannot run %s: it is not in PATH%s", name,
                      access(name, X_OK) ? "" : "; for the one in this folder, put ./ before it");
    else
        evr_error_set(error, missing ? EVR_ERROR_NOT_FOUND : EVR_ERROR_IO, "cannot run %s: %s",
                      name, strerror(failure));
}

evr_launch *evr_launch_start(const evr_launch_options *options, evr_error *error)
{
    evr_launch *launch = malloc(sizeof *launch);
    if (!launch) {
        (void)EVR_FAIL_MEMORY(error);
        return NULL;
    }
    *launch = (evr_launch){.collector = {.our_end = -1, .program_end = -1},
                           .socket = -1,
                           .record_folder = -1,
                           .started_ns = evr_monotonic_ns(),
                           .timeout_s = options->timeout_s,
                           .in_debugger = options->debugger,
                           .writes_picture = options->writes_picture};
    if (options->streams == EVR_STREAMS_SHARED || options->streams == EVR_STREAMS_STDERR)
        launch->terminal = evr_terminal_save();
    if (evr_launch_open_channel(launch, options, error)) {
        launch->record_folder = open_folder_of(launch->channel->request.record_path);
        const int failure = start_supervisor(launch, options);
        if (!failure)
            return launch;
        explain_failure(options, failure, error);
    }
    launch->finished = true;
    evr_launch_destroy(launch);
    return NULL;
}

void evr_launch_destroy(evr_launch *launch)
{
    if (!launch)
        return;
    evr_launch_finish(launch);
    if (launch->socket >= 0)
        close(launch->socket);
    if (launch->record_folder >= 0)
        close(launch->record_folder);
    if (launch->supervisor > 0)
        TEMP_FAILURE_RETRY(waitpid(launch->supervisor, NULL, 0));
    evr_collector_close(&launch->collector);
    if (launch->channel)
        evr_channel_destroy(launch->channel, launch->channel_path);
    evr_buffer_free(&launch->command);
    free(launch);
}

evr_channel *evr_launch_channel(evr_launch *launch)
{
    return launch->channel;
}

evr_buffer *evr_launch_output(evr_launch *launch)
{
    return &launch->collector.output;
}

static void send_signal(const evr_launch *launch, int signal_number)
{
    send(launch->socket, &signal_number, sizeof signal_number, MSG_NOSIGNAL | MSG_DONTWAIT);
}

void evr_launch_interrupt(evr_launch *launch, int signal_number, bool pass_on)
{
    launch->interruption = signal_number;
    launch->interrupted_ns = evr_monotonic_ns();
    /* The terminal's signals do not reach a daemon. */
    if (pass_on || evr_launch_has_daemonised(launch))
        send_signal(launch, signal_number);
}

static void take_report(evr_launch *launch, int flags)
{
    ssize_t size = receive(launch, &launch->report, sizeof launch->report, flags);
    /* A supervisor that left a packet of ours unread resets the socket, but its report is still
     * there.
     */
    if (size < 0 && errno == ECONNRESET)
        size = receive(launch, &launch->report, sizeof launch->report, flags);
    launch->reported = size >= 0 || errno != EAGAIN;
    /* A supervisor that was itself killed sends no report. */
    if (launch->reported && size <= 0)
        launch->report = (evr_supervisor_report){.command_status = W_EXITCODE(0, SIGKILL),
                                                 .command_killed = true};
}

static void check_for_hang(evr_launch *launch)
{
    if (launch->in_debugger || launch->channel->request.mode == EVR_MODE_RECORD)
        return;
    const double elapsed_s = (double)(evr_monotonic_ns() - launch->started_ns) / 1e9;
    launch->outcome.timed_out = launch->timeout_s > 0 && elapsed_s > launch->timeout_s;
    launch->hung =
        launch->outcome.timed_out || evr_channel_is_hung(launch->channel, &launch->hang_watch);
}

bool evr_launch_poll(evr_launch *launch)
{
    if (!launch->reported)
        take_report(launch, MSG_DONTWAIT);
    evr_collector_take(&launch->collector);
    if (!launch->reported && !launch->hung)
        check_for_hang(launch);
    return launch->reported || launch->hung;
}

bool evr_launch_is_hung(const evr_launch *launch)
{
    return launch->hung;
}

void evr_launch_wait(evr_launch *const *launches, size_t count)
{
    struct pollfd descriptors[2 * WAITED_LAUNCHES_MAX];
    nfds_t watched = 0;
    bool only_records = count > 0;
    for (size_t i = 0; i < count && watched < EVR_COUNT_OF(descriptors); i++) {
        only_records &= launches[i] && launches[i]->channel->started &&
                        launches[i]->channel->request.mode == EVR_MODE_RECORD;
        if (launches[i]) {
            descriptors[watched++] = (struct pollfd){launches[i]->socket, POLLIN, 0};
            descriptors[watched++] = (struct pollfd){launches[i]->collector.our_end, POLLIN, 0};
        }
    }
    poll(descriptors, watched, only_records ? RECORDING_WAIT_MS : WAIT_MS);
}

const evr_outcome *evr_launch_finish(evr_launch *launch)
{
    evr_outcome *outcome = &launch->outcome;
    if (launch->finished)
        return outcome;
    launch->finished = true;
    if (!launch->reported) {
        outcome->stopped = !launch->hung;
        if (launch->hung && !outcome->timed_out && !launch->channel->progress.aligning)
            evr_request_stacks(launch->channel);
        send_signal(launch, SIGKILL);
        take_report(launch, 0);
    }
    evr_collector_take(&launch->collector);
    evr_launch_conclude(launch);
    return outcome;
}

const evr_outcome *evr_launch_await(evr_launch *launch, int (*interrupted)(void))
{
    while (!evr_launch_poll(launch) && !(interrupted && interrupted()))
        evr_launch_wait(&launch, 1);
    return evr_launch_finish(launch);
}
