/* The tool's side of a launch. It writes the request into a new channel and forks the supervisor,
 * which runs the command. Polling then collects output, checks the channel for progress, and looks
 * for the supervisor's final report.
 *
 * The verdict is the one that the program left in the channel. If it left none, the verdict is
 * worked out from how far it got and from how the supervisor saw it end. */
#include "tools/control/launch.h"

#include "base/assertion.h"
#include "base/quote.h"
#include "effects/effects.h"
#include "platform/process.h"
#include "platform/terminal.h"
#include "platform/ticks.h"
#include "replay/finding.h"
#include "replay/hang_stacks.h"
#include "replay/suspects.h"
#include "store/recording.h"
#include "store/recovery.h"
#include "store/resume.h"
#include "tools/control/collector.h"
#include "tools/control/picture_file.h"
#include "tools/control/preload.h"
#include "tools/control/supervisor.h"
#include "tools/symbols/obstacles.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    WAIT_MS = 40,
    RECORDING_WAIT_MS = 400, /* there is no hang or progress to look for */
    WRITER_LOOKS = 1000,
    WRITER_LOOK_NS = 5000000,
    WAITED_LAUNCHES_MAX = 256,
    COMMAND_WORDS_KEPT = 32,
    FEWEST_CHECKPOINTS = 4, /* that fit the limit on their size */
    SHELL_SIGNAL_BASE = 128 /* a shell exits with this plus the signal that ended its command */
};

/* An exit this soon after an interruption is taken to have been caused by it. */
#define INTERRUPT_RESPONSE_NS 5000000000u

struct evr_launch {
    evr_channel *channel;
    char channel_path[PATH_MAX];
    evr_buffer command; /* its first words, each with a terminator */
    evr_collector collector;
    evr_terminal_state terminal;
    pid_t supervisor;
    int socket;
    int record_folder; /* open, since it may be renamed during the run */
    uint64_t started_ns;
    double timeout_s;
    bool in_debugger, writes_picture;
    uint16_t rows, columns;
    evr_checkpoint_limits limits;
    char checkpoint_folder[PATH_MAX];

    evr_hang_watch hang_watch;
    int interruption;
    uint64_t interrupted_ns;
    bool hung;
    bool reported;
    evr_supervisor_report report;

    bool finished;
    evr_outcome outcome;
};

static bool make_absolute(char absolute[PATH_MAX], const char *path, evr_error *error)
{
    char folder[PATH_MAX] = "";
    if (!path)
        return true;
    if (*path != '/' && !getcwd(folder, sizeof folder))
        return EVR_FAIL(error, EVR_ERROR_IO, "cannot find the current folder: %s", strerror(errno));
    return snprintf(absolute, PATH_MAX, "%s%s%s", folder, *folder ? "/" : "", path) < PATH_MAX ||
           EVR_FAIL(error, EVR_ERROR_IO, "the path is too long: %s", path);
}

static void fill_shown_names(evr_request *request, const evr_launch_options *options)
{
    const char *path = options->shown_path ? options->shown_path : options->replay_path;
    snprintf(request->shown_path, sizeof request->shown_path, "%s", path ? path : "");
    evr_buffer command = {0};
    evr_quote_words(&command, options->program);
    const bool whole = !command.failed && command.size < sizeof request->shown_command;
    snprintf(request->shown_command, sizeof request->shown_command, "%s",
             whole ? evr_buffer_text(&command) : "PROGRAM...");
    evr_buffer_free(&command);
}

/* If the recording cannot be read, the program will say why. */
static bool was_captured(const char *replay_path)
{
    evr_recording *recording = evr_recording_open(replay_path, NULL);
    const bool captured = recording && evr_recording_run(recording)->setup.captured;
    evr_recording_close(recording);
    return captured;
}

static bool prepare_capture(evr_request *request, const char *replay_path, evr_error *error)
{
    if (!(replay_path ? was_captured(replay_path) : request->record.capture))
        return true;
    const char *path = evr_preload_path(EVR_PRELOAD_EVR, error);
    snprintf(request->preload_path, sizeof request->preload_path, "%s", path ? path : "");
    return path;
}

static bool open_channel(evr_launch *launch, const evr_launch_options *options, evr_error *error)
{
    evr_channel *channel = launch->channel = evr_channel_create(launch->channel_path, error);
    if (!channel)
        return false;
    channel->request = options->request;
    channel->speed = options->speed;
    fill_shown_names(&channel->request, options);
    if (options->until != EVR_UNTIL_END || options->checkpoints)
        evr_channel_run_until(channel, options->until, options->until_value);
    return evr_request_set_ignore(&channel->request, options->ignore, error) &&
           prepare_capture(&channel->request, options->replay_path, error) &&
           make_absolute(channel->request.replay_path, options->replay_path, error) &&
           make_absolute(channel->request.record_path, options->record_path, error) &&
           (!options->keep_path ||
            evr_effects_make_keep_folder(options->keep_path, channel->request.keep_path, error));
}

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

const char *evr_launch_checkpoint_folder(const evr_launch *launch)
{
    return launch->checkpoint_folder;
}

static void fill_link(const evr_launch *launch, const evr_collector *collector,
                      evr_checkpoint_link *link)
{
    struct stat output = {0};
    fstat(collector->program_end, &output);
    link->spacing_ns = launch->limits.spacing_ns;
    link->work_per_cost = launch->limits.work_per_cost;
    link->copied_bytes_max = launch->limits.bytes / FEWEST_CHECKPOINTS;
    memcpy(link->folder, launch->checkpoint_folder, sizeof link->folder);
    link->has_terminal = !ttyname_r(collector->program_end, link->output, sizeof link->output);
    link->output_device = output.st_dev;
    link->output_inode = output.st_ino;
}

bool evr_launch_open_like(const evr_launch *launch, const char *pipe_path, evr_collector *collector,
                          evr_checkpoint_link *link)
{
    const evr_launch_options options = {
        .streams = EVR_STREAMS_PTY, .rows = launch->rows, .columns = launch->columns};
    if (!(isatty(launch->collector.program_end) ? evr_collector_open(collector, &options)
                                                : evr_collector_open_named(collector, pipe_path)))
        return false;
    fill_link(launch, collector, link);
    return link->has_terminal || snprintf(link->output, PATH_MAX, "%s", pipe_path) < PATH_MAX;
}

static bool prepare_checkpoints(evr_launch *launch, const evr_launch_options *options)
{
    launch->rows = options->rows;
    launch->columns = options->columns;
    launch->limits = *options->checkpoints;
    const int size = snprintf(launch->checkpoint_folder, PATH_MAX,
                              "%s" EVR_PRIVATE_SUFFIX "/.checkpoints", launch->channel_path);
    fill_link(launch, &launch->collector, &launch->channel->checkpoints);
    return size < PATH_MAX;
}

/* Returns 0 or an errno. */
static int start_supervisor(evr_launch *launch, const evr_launch_options *options)
{
    int sockets[2];
    if (!evr_collector_open(&launch->collector, options) ||
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets))
        return errno;
    if (options->checkpoints && !prepare_checkpoints(launch, options))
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
    for (size_t i = 0; i < COMMAND_WORDS_KEPT && options->program[i]; i++)
        evr_buffer_add(&launch->command, options->program[i], strlen(options->program[i]) + 1);
    if (open_channel(launch, options, error)) {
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

bool evr_launch_has_daemonised(const evr_launch *launch)
{
    const evr_succession *succession = &launch->channel->succession;
    return succession->holder != launch->channel->first_pid ||
           (evr_succession_is_vacant(succession) && !evr_process_is_alive(succession->holder));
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

/* How the program ended. That is exact if the supervisor reaped it. Otherwise there is only the
 * status of the wrapper, which may have passed a signal on as a shell does. */
static evr_ending end_of_program(const evr_launch *launch)
{
    const evr_supervisor_report *report = &launch->report;
    const bool direct = report->program_waited;
    const int status = direct ? report->program_status : report->command_status;
    const int passed_on = WEXITSTATUS(status) - SHELL_SIGNAL_BASE;
    if (report->program_killed)
        return (evr_ending){.kind = EVR_END_SIGNAL, .code = SIGKILL};
    if (!direct && report->command_killed)
        return (evr_ending){.kind = EVR_END_DEATH};
    if (WIFSIGNALED(status))
        return (evr_ending){.kind = EVR_END_SIGNAL, .code = WTERMSIG(status)};
    /* ncurses, for one, turns Ctrl-C into _exit(1). */
    if (launch->interruption && evr_monotonic_ns() - launch->interrupted_ns < INTERRUPT_RESPONSE_NS)
        return (evr_ending){.kind = EVR_END_SIGNAL, .code = launch->interruption};
    if (direct)
        return (evr_ending){.kind = EVR_END_EXIT, .code = WEXITSTATUS(status)};
    if (passed_on > 0 && passed_on < NSIG)
        return (evr_ending){.kind = EVR_END_SIGNAL, .code = passed_on};
    return (evr_ending){.kind = EVR_END_DEATH};
}

static uint32_t crashed_thread(const evr_launch *launch)
{
    const bool logic_is_main = launch->channel->logic_is_main_thread;
    if (launch->report.faulting_thread == EVR_FAULT_ON_MAIN_THREAD)
        return logic_is_main ? EVR_ENDED_ON_LOGIC_THREAD : EVR_ENDED_ON_OTHER_THREAD;
    const bool on_other = launch->report.faulting_thread == EVR_FAULT_ON_OTHER_THREAD;
    return on_other && logic_is_main ? EVR_ENDED_ON_OTHER_THREAD : 0;
}

/* The status of a command that ended by itself, and otherwise 0. In a debugger it is not the
 * user's.
 */
static int command_status(const evr_launch *launch)
{
    return launch->report.command_killed || launch->in_debugger ? 0 : launch->report.command_status;
}

static evr_ending ending_seen(const evr_launch *launch)
{
    evr_ending ending = end_of_program(launch);
    ending.flags = (launch->channel->flags & EVR_RUN_FLAGS) | crashed_thread(launch);
    if (launch->outcome.finding.kind == EVR_FOUND_HANG)
        ending.flags |= EVR_ENDED_STALLED;
    /* A replay's status is its verdict. And if the program is the command, then a status that it
     * did not give is a sanitizer's or valgrind's, which no replay is to accept. */
    if ((launch->channel->request.mode == EVR_MODE_RECORD || launch->channel->take_over.is_live) &&
        (!launch->report.program_waited ||
         launch->channel->succession.holder != launch->channel->first_pid))
        ending.wrapper_status = (uint32_t)WEXITSTATUS(command_status(launch));
    return ending;
}

static void follow_renamed_folder(const evr_launch *launch, char path[PATH_MAX])
{
    char by_folder[PATH_MAX + 32], found[PATH_MAX];
    snprintf(by_folder, sizeof by_folder, "/proc/self/fd/%d/%s", launch->record_folder,
             basename(path));
    if (access(path, F_OK) != 0 && realpath(by_folder, found))
        snprintf(path, PATH_MAX, "%s", found);
}

static void finish_recording(evr_launch *launch)
{
    const evr_channel *channel = launch->channel;
    evr_outcome *outcome = &launch->outcome;
    if (!channel->started || !channel->request.record_path[0])
        return;
    snprintf(outcome->recorded_path, PATH_MAX, "%.*s", PATH_MAX - 1, channel->recorded_path);
    follow_renamed_folder(launch, outcome->recorded_path);
    /* A daemon's recording is live until the writer has noticed its end. */
    for (int look = 0; look < WRITER_LOOKS && evr_launch_has_daemonised(launch) &&
                       evr_recording_is_live(outcome->recorded_path);
         look++)
        evr_sleep_ns(WRITER_LOOK_NS);
    const bool has_addresses =
        channel->unrecorded.finished || channel->request.record.capture || channel->stack.checksum;
    /* If this fails, the recording is still whole, and its lines are found when it is read. */
    if (evr_recover(outcome->recorded_path, ending_seen(launch), &outcome->recovery) &&
        has_addresses && !evr_recording_is_live(outcome->recorded_path))
        evr_file_add_lines(outcome->recorded_path, &channel->unrecorded, NULL);
}

static evr_fate fate_of(const evr_launch *launch)
{
    const evr_supervisor_report *report = &launch->report;
    if (report->program_waited)
        return EVR_FATE_WAITED;
    const evr_channel *channel = launch->channel;
    /* The supervisor cannot tell whether such a program still ran. */
    const bool is_unknown = !channel->attached || (channel->has_other_pids && !channel->concluded);
    if (launch->hung && (report->program_killed || is_unknown))
        return EVR_FATE_HUNG;
    const bool unseen = report->command_killed || report->program_killed || launch->in_debugger;
    return unseen ? EVR_FATE_UNKNOWN : EVR_FATE_WRAPPED;
}

/* Gives the verdict on a replay that we ended. It names only the frame, because whatever the
 * program happened to be doing is not to blame. */
static void cut_short(evr_launch *launch, evr_finding_kind kind, const char *reason)
{
    const evr_position position = evr_channel_position(launch->channel);
    const evr_result result = kind == EVR_FOUND_HANG ? EVR_DIVERGED : EVR_CANNOT_VERIFY;
    evr_finding *finding = &launch->outcome.finding;
    *finding = (evr_finding){.kind = kind,
                             .verdict = {.result = result, .counts = position.counts},
                             .frame = position.frame};
    snprintf(finding->summary, sizeof finding->summary, "%s in frame %" PRIu64, reason,
             position.frame);
    snprintf(finding->verdict.report, sizeof finding->verdict.report, "%s\n", finding->summary);
}

static void decide_verdict(evr_launch *launch)
{
    const evr_channel *channel = launch->channel;
    const evr_supervisor_report *report = &launch->report;
    evr_outcome *outcome = &launch->outcome;
    EVR_ASSERT(launch->reported);
    EVR_ASSERT(!(report->program_waited && report->program_killed));
    const bool undecided = !channel->concluded;
    int status = report->program_waited ? report->program_status : report->command_status;
    /* As the new recording has it, where a handler turned Ctrl-C into an exit. */
    if (channel->take_over.is_live && channel->flags & EVR_ENDED_IN_SIGNAL_HANDLER &&
        end_of_program(launch).kind == EVR_END_SIGNAL)
        status = W_EXITCODE(0, end_of_program(launch).code);
    if (channel->request.mode == EVR_MODE_RECORD)
        outcome->finding = channel->finding;
    else if (undecided && (outcome->stopped || (launch->in_debugger && channel->attached)))
        cut_short(launch, EVR_FOUND_UNVERIFIABLE, "cannot verify: the replay was stopped");
    else if (undecided && outcome->timed_out && report->program_killed)
        cut_short(launch, EVR_FOUND_HANG, "timed out: the time allowed for the replay ran out");
    else
        evr_channel_conclude(channel,
                             (evr_process_end){fate_of(launch), status, command_status(launch),
                                               crashed_thread(launch)},
                             &outcome->finding);
}

static void explain_absence(evr_launch *launch)
{
    const bool captures = *launch->channel->request.preload_path;
    evr_buffer reason = {0};
    char *command[COMMAND_WORDS_KEPT + 1] = {0};
    for (size_t at = 0, i = 0; at < launch->command.size; at += strlen(command[i++]) + 1)
        command[i] = (char *)launch->command.data + at;
    if (evr_say_why_not_attached(&reason, command, captures))
        evr_finding_refuse(&launch->outcome.finding, evr_buffer_text(&reason));
    else if (captures)
        evr_finding_refuse(
            &launch->outcome.finding,
            "no program attached; a wrapper must pass on LD_PRELOAD and " EVR_CHANNEL_VARIABLE
            ", and a script must start a program from /usr/bin "
            "with exec");
    evr_buffer_free(&reason);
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
    outcome->duration_ns = evr_monotonic_ns() - launch->started_ns;
    outcome->attached = launch->channel->attached;
    outcome->wait_status = launch->report.command_status;
    decide_verdict(launch);
    if (!outcome->attached && !outcome->stopped)
        explain_absence(launch);
    evr_finding_name_sites(&outcome->finding);
    if (launch->channel->has_gone_on)
        evr_finding_name_sites(&launch->channel->divergence);
    if (launch->writes_picture)
        evr_picture_file_write(launch->channel, launch->channel->has_gone_on
                                                    ? &launch->channel->divergence
                                                    : &outcome->finding);
    evr_terminal_restore(&launch->terminal,
                         outcome->wait_status || outcome->finding.verdict.result != EVR_MATCHED);
    finish_recording(launch);
    return outcome;
}

const evr_outcome *evr_launch_await(evr_launch *launch, int (*interrupted)(void))
{
    while (!evr_launch_poll(launch) && !(interrupted && interrupted()))
        evr_launch_wait(&launch, 1);
    return evr_launch_finish(launch);
}
