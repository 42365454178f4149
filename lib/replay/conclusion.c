/* The tool's final word on a replay. The library's verdict comes before the process has ended, and
 * a destructor, a leak checker, a wrapper or a child may yet have something to add. */
#include "replay/ending.h"
#include "replay/finding.h"
#include "replay/report.h"
#include "replay/take_over_report.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

static evr_halt halt_of(evr_process_end end)
{
    const evr_fate fate = end.fate;
    const int wait_status = end.wait_status;
    if (fate == EVR_FATE_HUNG)
        return (evr_halt){.kind = EVR_HALT_HANG};
    if (fate == EVR_FATE_UNKNOWN)
        return (evr_halt){.kind = EVR_HALT_UNSEEN};
    if (WIFSIGNALED(wait_status))
        return (evr_halt){
            .kind = EVR_HALT_SIGNAL, .code = WTERMSIG(wait_status), .flags = end.flags};
    const int status = WEXITSTATUS(wait_status);
    if (fate == EVR_FATE_WAITED)
        return (evr_halt){.kind = EVR_HALT_EXIT, .code = status};
    /* A shell passes a crash on as 128 plus the signal. Any other status may be its own. */
    if (status > 128 && status < 128 + NSIG)
        return (evr_halt){.kind = EVR_HALT_SIGNAL, .code = status - 128};
    return (evr_halt){.kind = EVR_HALT_UNSEEN};
}

/* A pass that was given at exit does not cover the destructors that run after it. */
static bool library_has_last_word(const evr_channel *channel, evr_fate fate, evr_halt halt)
{
    const bool failed_later =
        fate == EVR_FATE_HUNG || (fate == EVR_FATE_WAITED && halt.kind == EVR_HALT_SIGNAL);
    return channel->concluded && !(failed_later && channel->finding.ending.kind == EVR_END_EXIT &&
                                   evr_found_no_fault(channel->finding.kind));
}

/* Whether the program's own handler of a crash has exited, before any other verdict. */
static bool find_handled_crash(const evr_channel *channel, evr_halt *halt)
{
    const evr_taken_stack *taken = &channel->stack;
    const bool has_exited = channel->concluded ? channel->finding.kind == EVR_FOUND_CRASH
                                               : channel->flags & EVR_ENDED_IN_SIGNAL_HANDLER;
    if (!has_exited || !taken->is_fatal || !evr_taken_stack_is_whole(taken))
        return false;
    *halt = (evr_halt){.kind = EVR_HALT_SIGNAL,
                       .code = taken->signal,
                       .flags = taken->is_on_logic_thread ? EVR_ENDED_ON_LOGIC_THREAD
                                                          : EVR_ENDED_ON_OTHER_THREAD};
    return true;
}

static void refuse_attached(evr_finding *finding, uint32_t attached)
{
    char reason[256];
    snprintf(reason, sizeof reason,
             "%" PRIu32 " programs attached, and a recording replays only one; "
             "run that program alone",
             attached);
    evr_finding_refuse(finding, attached ? reason
                                         : "no program attached; it must be linked with libevr, "
                                           "not libevr-bare, and inherit the environment");
}

static bool judge_from_outside(const evr_channel *channel, evr_halt halt, evr_finding *finding)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s", PATH_MAX - 1, channel->request.replay_path);
    evr_error error;
    evr_recording *recording = evr_recording_open(path, &error);
    if (!recording) {
        evr_finding_refuse(finding, error.message);
        return false;
    }
    halt.flags |= channel->flags & EVR_ENDED_IN_SIGNAL_HANDLER;
    evr_judge_halt(halt, channel, recording, finding);
    evr_report_write(finding, channel, recording);
    evr_recording_close(recording);
    return true;
}

/* For a program that exited by itself. One that evr stopped has no status of its own. */
static void judge_status(evr_finding *finding, int wait_status)
{
    const int status = WEXITSTATUS(wait_status);
    const bool is_expected = !status || status == finding->ending.code ||
                             status == (int)finding->recorded_ending.wrapper_status;
    if (WIFEXITED(wait_status) && is_expected)
        return;
    evr_buffer words = {0};
    const evr_ending ending =
        WIFEXITED(wait_status)
            ? (evr_ending){.kind = EVR_END_EXIT, .code = status}
            : (evr_ending){.kind = EVR_END_SIGNAL, .code = WTERMSIG(wait_status)};
    evr_ending_describe(ending, &words);
    finding->kind = EVR_FOUND_PROCESS;
    EVR_SET_TEXT(finding->summary,
                 "nothing differed and the program gave status %d, but the command %s",
                 finding->ending.code, evr_buffer_text(&words));
    EVR_SET_TEXT(finding->hint,
                 "a sanitizer, or a wrapper such as valgrind, says why in its own output");
    finding->ending = ending;
    evr_buffer_free(&words);
}

void evr_channel_conclude(const evr_channel *channel, evr_process_end end, evr_finding *finding)
{
    evr_halt halt = halt_of(end);
    if (channel->attached != 1) {
        refuse_attached(finding, channel->attached);
        return;
    }
    /* Only a tool can name the stack of a crash, so it gives that verdict again. */
    const bool is_judged =
        !find_handled_crash(channel, &halt) && library_has_last_word(channel, end.fate, halt);
    if (is_judged)
        *finding = channel->finding;
    else if (!judge_from_outside(channel, halt, finding))
        return;
    if (finding->verdict.gap_count > EVR_GAPS_MAX)
        evr_finding_refuse(finding, "the program wrote over its verdict");
    else if (channel->take_over.is_live)
        evr_take_over_report(finding, channel, halt);
    evr_channel_review(channel, end, finding);
}

void evr_channel_review(const evr_channel *channel, evr_process_end end, evr_finding *finding)
{
    if (channel->request.mode == EVR_MODE_RERUN || !evr_found_no_fault(finding->kind))
        return;
    if (finding->ending.kind == EVR_END_EXIT && end.fate == EVR_FATE_WAITED)
        judge_status(finding, end.wait_status);
    if (finding->ending.kind == EVR_END_EXIT && evr_found_no_fault(finding->kind))
        judge_status(finding, end.command_status);
    evr_report_write(finding, channel, NULL);
}
