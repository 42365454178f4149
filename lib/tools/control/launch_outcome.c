/* The verdict is the one that the program left in the channel. If it left none, the verdict is
 * worked out from how far it got and from how the supervisor saw it end. */
#include "base/assertion.h"
#include "platform/process.h"
#include "platform/ticks.h"
#include "replay/finding.h"
#include "replay/suspects.h"
#include "replay/take_over_report.h"
#include "store/recording.h"
#include "store/recovery.h"
#include "store/resume.h"
#include "tools/control/launch_internal.h"
#include "tools/control/picture_file.h"
#include "tools/symbols/obstacles.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    WRITER_LOOKS = 1000,
    WRITER_LOOK_NS = 5000000,
    SHELL_SIGNAL_BASE = 128 /* a shell exits with this plus the signal that ended its command */
};

/* An exit this soon after an interruption is taken to have been caused by it. */
#define INTERRUPT_RESPONSE_NS 5000000000u

bool evr_launch_has_daemonised(const evr_launch *launch)
{
    const evr_succession *succession = &launch->channel->succession;
    return succession->holder != launch->channel->first_pid ||
           (evr_succession_is_vacant(succession) && !evr_process_is_alive(succession->holder));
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
    char *command[EVR_COMMAND_WORDS_KEPT + 1] = {0};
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

void evr_launch_conclude(evr_launch *launch)
{
    evr_outcome *outcome = &launch->outcome;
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
    const bool has_passed = outcome->finding.verdict.result == EVR_MATCHED ||
                            evr_take_over_keeps_status(launch->channel);
    evr_terminal_restore(&launch->terminal, outcome->wait_status || !has_passed);
    finish_recording(launch);
}
