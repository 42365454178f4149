/* The *command* is what the user asked to run, and may be a wrapper script. The *program* is the
 * process that attaches to the channel: the command itself, or any of its descendants.
 *
 * The supervisor is a subreaper, so every orphan in the command's process tree becomes its child,
 * even one that has left the session. It starts the command, and then sleeps until a child ends or
 * the tool sends a request. The run is over when both the command and the program have ended.
 *
 * After a replay it kills the rest of the tree, and it does so at once if the tool dies. A
 * recording is the user's real run, so that is killed only when the tool asks. Checkpoints are in
 * the tree too, and with those it lasts until the tool has closed the socket. */
#include "tools/control/supervisor.h"

#include "base/assertion.h"
#include "platform/ticks.h"
#include "tools/control/process_tree.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    POLL_INTERVAL_MS = 50,
    COMMAND_POLL_INTERVAL_MS = 1000,
    TOOL_SOCKET = 0 /* where the supervisor moves it, so that it can close all the rest */
};

#define CURRENT_PERSONALITY 0xffffffffu

/* How long a recording waits for something that the command left running to attach. */
#define ATTACH_GRACE_NS 5000000000u

typedef struct supervisor {
    const evr_channel *channel;
    pid_t command; /* 0 once it has ended */
    pid_t waited;  /* the program, when it was last reaped */
    uint64_t command_ended_ns, program_ended_ns;
    bool has_children;
    bool tool_is_gone, was_interrupted;
    evr_supervisor_report report;
} supervisor;

static bool redirect_streams(const evr_supervisor_setup *setup)
{
    const evr_standard_streams streams = setup->options->streams;
    if (setup->output < 0)
        return streams != EVR_STREAMS_STDERR || dup2(STDERR_FILENO, STDOUT_FILENO) >= 0;
    if (setsid() < 0 || (streams == EVR_STREAMS_PTY && ioctl(setup->output, TIOCSCTTY, 0)))
        return false;
    const int input =
        streams == EVR_STREAMS_PTY ? setup->output : open("/dev/null", O_RDONLY | O_CLOEXEC);
    const int output =
        streams == EVR_STREAMS_ERRORS ? open("/dev/null", O_WRONLY | O_CLOEXEC) : setup->output;
    return input >= 0 && output >= 0 && dup2(input, STDIN_FILENO) >= 0 &&
           dup2(output, STDOUT_FILENO) >= 0 && dup2(setup->output, STDERR_FILENO) >= 0;
}

/* A sanitizer ends a program with _exit(1), which a replay would then expect and call a match; the
 * user's own options may undo that, since they come later. Some let the program go on, which only
 * a recording may do. */
static bool set_sanitizer_options(const char *variable, bool is_recording)
{
    const char *own = getenv(variable);
    char *options;
    if (asprintf(&options, "abort_on_error=1:%s%s", own ? own : "",
                 is_recording ? "" : ":halt_on_error=1") < 0)
        return false;
    const bool set = setenv(variable, options, true) == 0;
    free(options);
    return set;
}

static bool prepend(const char *variable, const char *value)
{
    const char *own = getenv(variable);
    char *both;
    if (asprintf(&both, "%s%s%s", value, own ? ":" : "", own ? own : "") < 0)
        return false;
    const bool set = setenv(variable, both, true) == 0;
    free(both);
    return set;
}

/* AddressSanitizer otherwise refuses to start after another library. */
static bool preload(const char *library)
{
    return !library || !*library ||
           (prepend("LD_PRELOAD", library) && prepend("ASAN_OPTIONS", "verify_asan_link_order=0"));
}

static bool set_environment(const evr_supervisor_setup *setup)
{
    for (char *const *setting = setup->options->environment; setting && *setting; setting++)
        if (putenv(*setting))
            return false;
    static const char *const sanitizers[] = {"ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS",
                                             "MSAN_OPTIONS"};
    for (size_t i = 0; i < EVR_COUNT_OF(sanitizers); i++)
        if (!set_sanitizer_options(sanitizers[i], setup->channel->request.mode == EVR_MODE_RECORD))
            return false;
    return preload(setup->options->preload) && preload(setup->channel->request.preload_path) &&
           !unsetenv("EVR_RECORD") && !unsetenv("EVR_REPLAY") &&
           !setenv(EVR_CHANNEL_VARIABLE, setup->channel_path, true) &&
           !setenv(EVR_PARENT_VARIABLE, setup->channel_path, true);
}

/* A signal that came between here and exec would otherwise run the tool's handler. */
static void reset_signal_handlers(void)
{
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (!sigaction(number, NULL, &action) && action.sa_handler != SIG_IGN)
            signal(number, SIG_DFL);
    }
}

static void add_words(evr_buffer *command, char *const *words)
{
    for (; words && *words; words++)
        evr_buffer_add(command, words, sizeof *words);
}

/* Returns only on failure. */
static void execute(const evr_launch_options *options)
{
    if (options->fixed_addresses)
        personality((unsigned long)personality(CURRENT_PERSONALITY) | ADDR_NO_RANDOMIZE);
    evr_buffer command = {0};
    add_words(&command, options->debugger);
    add_words(&command, options->program);
    evr_buffer_add(&command, &(char *){NULL}, sizeof(char *));
    char *const *words = (void *)command.data;
    if (!command.failed)
        execvp(words[0], words);
}

/* Returns 0 or an errno. The child sends its errno down a pipe that a successful exec closes. */
static int start_command(const evr_supervisor_setup *setup, const sigset_t *mask, pid_t *command)
{
    int failure = 0, failures[2];
    if (pipe2(failures, O_CLOEXEC) || (*command = fork()) < 0)
        return errno;
    if (!*command) {
        reset_signal_handlers();
        if (redirect_streams(setup) && set_environment(setup) && !sigprocmask(SIG_SETMASK, mask, 0))
            execute(setup->options);
        failure = errno;
        _exit(write(failures[1], &failure, sizeof failure) < 0);
    }
    close(failures[1]);
    if (read(failures[0], &failure, sizeof failure) > 0)
        waitpid(*command, NULL, 0);
    return failure;
}

/* The next child that has ended; or 0, or -1 if there are no children. It is left to be reaped. */
static pid_t find_ended_child(siginfo_t *info)
{
    info->si_pid = 0;
    return waitid(P_ALL, 0, info, WEXITED | WNOHANG | WNOWAIT) == 0 ? info->si_pid : -1;
}

/* Collects every child that has ended, without blocking. */
static void reap(supervisor *self)
{
    pid_t child;
    for (siginfo_t info; (child = find_ended_child(&info)) > 0;) {
        const bool is_program = child == self->channel->succession.holder;
        if (is_program && info.si_code != CLD_EXITED)
            self->report.faulting_thread = evr_process_faulting_thread(child, info.si_status);
        int status = 0;
        waitpid(child, &status, 0);
        if (child == self->command) {
            self->command = 0;
            self->command_ended_ns = evr_monotonic_ns();
            self->report.command_status = status;
        }
        if (is_program) {
            self->waited = child;
            self->report.program_status = status;
        }
    }
    self->has_children = !child;
    /* A program that daemonises is its child from then on. */
    self->report.program_waited = self->waited && self->waited == self->channel->succession.holder;
}

static bool program_runs(const supervisor *self)
{
    const pid_t program = self->channel->succession.holder;
    return !self->report.program_waited &&
           ((program && program == self->command) || evr_is_descendant(program));
}

static bool is_recording(const supervisor *self)
{
    return self->channel->request.mode == EVR_MODE_RECORD;
}

/* A program that forks and exits may have left all its work to the child. */
static bool waits_for_child(supervisor *self)
{
    const evr_channel *channel = self->channel;
    const bool may_pass =
        channel->request.mode == EVR_MODE_RECORD ||
        (channel->request.mode == EVR_MODE_REPLAY && channel->concluded &&
         evr_found_no_fault(channel->finding.kind) && channel->finding.ending.kind == EVR_END_EXIT);
    if (!self->program_ended_ns)
        self->program_ended_ns = evr_monotonic_ns();
    return may_pass && channel->has_forked && !(channel->flags & EVR_UNRECORDED_CHILD) &&
           evr_monotonic_ns() - self->program_ended_ns < EVR_CHILD_GRACE_NS;
}

static bool may_change_hands(const supervisor *self)
{
    const evr_succession *succession = &self->channel->succession;
    return (evr_succession_is_vacant(succession) && evr_succession_has_heirs(succession) &&
            !self->was_interrupted) ||
           succession->offer < 0 ||
           (self->report.program_waited && self->waited != succession->holder);
}

static bool run_is_over(supervisor *self)
{
    if (self->command)
        return false;
    if (!self->has_children)
        return true;
    if (self->channel->succession.holder)
        return !may_change_hands(self) && !program_runs(self) && !waits_for_child(self);
    /* Something that the command left running may yet attach. In a replay, the tool's check for a
     * hang puts an end to this wait. */
    return is_recording(self) && evr_monotonic_ns() - self->command_ended_ns > ATTACH_GRACE_NS;
}

static void forward_signal(const supervisor *self, int signal_number)
{
    EVR_ASSERT(signal_number != SIGKILL); /* which ends the whole tree instead */
    const pid_t program = self->channel->succession.holder;
    if (program != self->command && program_runs(self))
        kill(program, signal_number);
    if (self->command)
        kill(self->command, signal_number);
}

/* False when the tool wants the run ended. */
static bool handle_request(supervisor *self)
{
    int signal_number;
    if (recv(TOOL_SOCKET, &signal_number, sizeof signal_number, 0) <= 0) {
        self->tool_is_gone = true;
        return is_recording(self);
    }
    self->was_interrupted = true;
    if (signal_number != SIGKILL)
        forward_signal(self, signal_number);
    return signal_number != SIGKILL;
}

static bool tool_has_gone(supervisor *self)
{
    return self->tool_is_gone;
}

/* False when the tool ended the run. */
static bool supervise(supervisor *self, bool (*is_over)(supervisor *self))
{
    sigset_t child_signal;
    sigemptyset(&child_signal);
    sigaddset(&child_signal, SIGCHLD);
    const int child_exits = signalfd(-1, &child_signal, SFD_NONBLOCK);
    for (reap(self); !is_over(self); reap(self)) {
        struct pollfd descriptors[] = {
            {.fd = self->tool_is_gone ? -1 : TOOL_SOCKET, .events = POLLIN},
            {.fd = child_exits, .events = POLLIN}};
        /* A program that is not our child ends without a SIGCHLD, hence the timeout. That
         * cannot end the run while the command lasts. */
        poll(descriptors, EVR_COUNT_OF(descriptors),
             self->command && child_exits >= 0 ? COMMAND_POLL_INTERVAL_MS : POLL_INTERVAL_MS);
        struct signalfd_siginfo info;
        while (read(child_exits, &info, sizeof info) > 0)
            continue;
        if (descriptors[0].revents && !handle_request(self))
            return false;
    }
    return true;
}

static void kill_run(supervisor *self)
{
    reap(self);
    self->report.command_killed = self->command;
    self->report.program_killed = program_runs(self);
    if (self->command) {
        self->report.command_status = W_EXITCODE(0, SIGKILL);
        /* The rest can be found only if there is a /proc. */
        kill(self->command, SIGKILL);
    }
}

/* The command leads a group, and checkpoints have left it. */
static void keep_checkpoints(supervisor *self)
{
    if (self->command)
        kill(-self->command, SIGKILL);
    if (self->report.program_killed)
        kill(self->channel->succession.holder, SIGKILL);
    send(TOOL_SOCKET, &self->report, sizeof self->report, MSG_NOSIGNAL);
    while (!supervise(self, tool_has_gone))
        continue;
}

_Noreturn void evr_supervisor_run(const evr_supervisor_setup *setup, const sigset_t *mask)
{
    supervisor self = {.channel = setup->channel};
    signal(SIGCHLD, SIG_DFL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    const int failure = start_command(setup, mask, &self.command);

    /* A signal to the tool's process group must not end the supervisor. Nor may it keep the tool's
     * descriptors, since whoever reads one of those pipes would go on waiting. */
    setsid();
    prctl(PR_SET_NAME, "evr-supervisor");
    dup2(setup->socket, TOOL_SOCKET);
    closefrom(TOOL_SOCKET + 1);
    send(TOOL_SOCKET, &failure, sizeof failure, MSG_NOSIGNAL);
    if (failure)
        _exit(0);

    if (!supervise(&self, run_is_over) || !is_recording(&self)) {
        kill_run(&self);
        if (setup->options->checkpoints)
            keep_checkpoints(&self);
        if (self.has_children)
            evr_kill_descendants();
    }
    /* The tool has the channel mapped already, and may be killed before it can remove the file. */
    evr_channel_remove_files(setup->channel_path);
    send(TOOL_SOCKET, &self.report, sizeof self.report, MSG_NOSIGNAL);
    _exit(0);
}
