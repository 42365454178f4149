#include "tools/control/keeper.h"

#include "platform/ticks.h"
#include "tools/control/family.h"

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
    LOOK_INTERVAL_MS = 50,
    TOOL_SOCKET = 0 /* where the keeper moves it, so that it can close all the rest */
};

#define CURRENT_PERSONALITY 0xffffffffu

/* How long a recording waits for something that the command left running to attach. */
#define ATTACH_GRACE_NS 5000000000u

typedef struct keeper {
    const evr_channel *channel;
    pid_t command; /* 0 once it has ended */
    uint64_t command_ended_ns;
    bool has_children;
    bool tool_is_gone;
    evr_keeper_report report;
} keeper;

static bool redirect_streams(const evr_keeper_plan *plan)
{
    const evr_streams streams = plan->options->streams;
    if (plan->output < 0)
        return streams != EVR_STREAMS_STDERR || dup2(STDERR_FILENO, STDOUT_FILENO) >= 0;
    if (setsid() < 0 || (streams == EVR_STREAMS_PTY && ioctl(plan->output, TIOCSCTTY, 0)))
        return false;
    const int input =
        streams == EVR_STREAMS_PTY ? plan->output : open("/dev/null", O_RDONLY | O_CLOEXEC);
    return input >= 0 && dup2(input, STDIN_FILENO) >= 0 && dup2(plan->output, STDOUT_FILENO) >= 0 &&
           dup2(plan->output, STDERR_FILENO) >= 0;
}

/* A sanitizer ends a program with _exit(1), which a replay would then expect and call a match. The
 * user's own options come later, and so win. */
static bool make_findings_crash(const char *variable)
{
    const char *own = getenv(variable);
    char *options;
    if (asprintf(&options, "abort_on_error=1:%s", own ? own : "") < 0)
        return false;
    const bool set = setenv(variable, options, true) == 0;
    free(options);
    return set;
}

static bool set_environment(const evr_keeper_plan *plan)
{
    for (char *const *setting = plan->options->environment; setting && *setting; setting++)
        if (putenv(*setting))
            return false;
    return make_findings_crash("ASAN_OPTIONS") && make_findings_crash("UBSAN_OPTIONS") &&
           !unsetenv("EVR_RECORD") && !unsetenv("EVR_REPLAY") &&
           !setenv(EVR_CHANNEL_VARIABLE, plan->channel_path, true);
}

/* A signal that came between here and exec would otherwise run the tool's handler. */
static void drop_signal_handlers(void)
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

/* Returns 0 or an errno. */
static int start_command(const evr_keeper_plan *plan, const sigset_t *mask, pid_t *command)
{
    int failure = 0, failures[2];
    if (pipe2(failures, O_CLOEXEC) || (*command = fork()) < 0)
        return errno;
    if (!*command) {
        drop_signal_handlers();
        if (redirect_streams(plan) && set_environment(plan) && !sigprocmask(SIG_SETMASK, mask, 0))
            execute(plan->options);
        failure = errno;
        _exit(write(failures[1], &failure, sizeof failure) < 0);
    }
    close(failures[1]);
    if (read(failures[0], &failure, sizeof failure) > 0)
        waitpid(*command, NULL, 0);
    return failure;
}

static void reap(keeper *self)
{
    pid_t child;
    for (int status; (child = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (child == self->command) {
            self->command = 0;
            self->command_ended_ns = evr_monotonic_ns();
            self->report.command_status = status;
        }
        if (child == self->channel->pid) {
            self->report.program_waited = true;
            self->report.program_status = status;
        }
    }
    self->has_children = !child;
}

static bool program_runs(const keeper *self)
{
    return !self->report.program_waited && evr_is_descendant(self->channel->pid);
}

static bool is_recording(const keeper *self)
{
    return self->channel->request.mode == EVR_MODE_RECORD;
}

static bool run_is_over(const keeper *self)
{
    if (self->command || !self->has_children)
        return !self->command;
    if (self->channel->pid)
        return !program_runs(self);
    return is_recording(self) && evr_monotonic_ns() - self->command_ended_ns > ATTACH_GRACE_NS;
}

static void pass_signal_on(const keeper *self, int signal_number)
{
    const pid_t program = self->channel->pid;
    if (program != self->command && program_runs(self))
        kill(program, signal_number);
    if (self->command)
        kill(self->command, signal_number);
}

/* False when the tool wants the run ended. */
static bool obey_tool(keeper *self)
{
    int signal_number;
    if (recv(TOOL_SOCKET, &signal_number, sizeof signal_number, 0) <= 0) {
        self->tool_is_gone = true;
        return is_recording(self);
    }
    if (signal_number != SIGKILL)
        pass_signal_on(self, signal_number);
    return signal_number != SIGKILL;
}

/* False when the tool ended the run. */
static bool watch(keeper *self)
{
    sigset_t deaths;
    sigemptyset(&deaths);
    sigaddset(&deaths, SIGCHLD);
    const int death_notices = signalfd(-1, &deaths, SFD_NONBLOCK);
    for (reap(self); !run_is_over(self); reap(self)) {
        struct pollfd news[] = {{.fd = self->tool_is_gone ? -1 : TOOL_SOCKET, .events = POLLIN},
                                {.fd = death_notices, .events = POLLIN}};
        poll(news, EVR_COUNT_OF(news), LOOK_INTERVAL_MS);
        struct signalfd_siginfo notice;
        while (read(death_notices, &notice, sizeof notice) > 0)
            continue;
        if (news[0].revents && !obey_tool(self))
            return false;
    }
    return true;
}

static void kill_the_rest(keeper *self)
{
    reap(self);
    self->report.command_killed = self->command;
    self->report.program_killed = program_runs(self);
    if (self->command)
        self->report.command_status = W_EXITCODE(0, SIGKILL);
    if (self->has_children)
        evr_kill_descendants();
}

_Noreturn void evr_keeper_run(const evr_keeper_plan *plan, const sigset_t *mask)
{
    keeper self = {.channel = plan->channel};
    signal(SIGCHLD, SIG_DFL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    const int failure = start_command(plan, mask, &self.command);

    /* What ends the tool's job must not end the keeper, nor may it hold anyone's pipe open. */
    setsid();
    prctl(PR_SET_NAME, "evr-keeper");
    dup2(plan->socket, TOOL_SOCKET);
    closefrom(TOOL_SOCKET + 1);
    send(TOOL_SOCKET, &failure, sizeof failure, MSG_NOSIGNAL);
    if (failure)
        _exit(0);

    if (!watch(&self) || !is_recording(&self))
        kill_the_rest(&self);
    /* The tool has it mapped, and may never get to remove it. */
    unlink(plan->channel_path);
    send(TOOL_SOCKET, &self.report, sizeof self.report, MSG_NOSIGNAL);
    _exit(0);
}
