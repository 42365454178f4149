/* Sessions that the program starts and ends itself. */
#include "base/own_calls.h"
#include "capture/capture.h"
#include "evr/session.h"

#include "intercept/exits.h"
#include "replay/finding.h"
#include "session/forks.h"
#include "session/process_end.h"
#include "session/session.h"
#include "session/variables.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Why the last evr_replay_start failed, for a test that looks only at the verdict. */
static struct {
    pthread_mutex_t lock;
    evr_error error;
} failed_start = {.lock = PTHREAD_MUTEX_INITIALIZER};

static evr_error swap_failure(evr_error failure)
{
    pthread_mutex_lock(&failed_start.lock);
    const evr_error earlier = failed_start.error;
    failed_start.error = failure;
    pthread_mutex_unlock(&failed_start.lock);
    return earlier;
}

static evr_status outcome(bool succeeded, const evr_error *cause, evr_error *error)
{
    if (!succeeded && error)
        *error = *cause;
    return succeeded ? EVR_OK : cause->status;
}

static bool check_path(const char *path, evr_error *error)
{
    if (!path || !*path)
        return EVR_FAIL(error, EVR_ERROR_ARGUMENT, "the recording's path is missing");
    return strlen(path) < PATH_MAX ||
           EVR_FAIL(error, EVR_ERROR_TOO_LARGE, "the recording's path is too long");
}

/* Whether this thread may end the session, which is to be a replay or not. */
static bool check_ours(bool replay, evr_error *error)
{
    if (!replay && evr_forks_are_undecided())
        evr_forks_settle(false);
    const evr_session_options *session = evr_session_current();
    if (!session || evr_session_is_replay(session) != replay)
        return EVR_FAIL(error, EVR_ERROR_STATE, "nothing is being %s",
                        replay ? "replayed" : "recorded");
    if (session->from_environment)
        return EVR_FAIL(error, EVR_ERROR_STATE,
                        "the environment started this session, so it ends with the process");
    return evr_session_is_logic_thread() ||
           EVR_FAIL(error, EVR_ERROR_THREAD, "only the logic thread may end a session");
}

static bool stop_replay(evr_verdict *verdict, evr_error *error)
{
    evr_replayer_halt((evr_halt){.kind = EVR_HALT_FINISH});
    if (verdict)
        *verdict = evr_session_current()->channel->finding.verdict;
    return evr_session_stop((evr_ending){.kind = EVR_END_STOP}, error);
}

static void discard_abandoned_replay(void)
{
    if (check_ours(true, NULL))
        stop_replay(NULL, NULL);
}

/* The verdict stays in the channel until evr_replay_finish fetches it. */
static void keep_running(void)
{
}

static const evr_channel *_Atomic replay_channel;

/* Nobody will ever fetch the verdict, so the process must not look as if it had passed. */
static void left_replay(evr_leaving how, int status)
{
    EVR_OWN_CALLS;
    static const char notice[] = "evr: the process is ending before evr_replay_finish\n";
    const evr_verdict *verdict = &replay_channel->finding.verdict;
    if (how == EVR_LEAVES_BY_EXIT && !status)
        fcloseall();
    (void)!write(STDERR_FILENO, notice, strlen(notice));
    const bool has_failed = how != EVR_LEAVES_UNJUDGED && verdict->result != EVR_MATCHED;
    if (has_failed)
        dprintf(STDERR_FILENO, "evr: %s", verdict->report);
    if (!status)
        evr_exit_unseen(has_failed ? (int)verdict->result : EVR_CANNOT_VERIFY);
}

/* `replay` is NULL for a recording. */
static bool fill_request(evr_channel *channel, const char *path, const evr_record_options *record,
                         const evr_replay_options *replay, evr_error *error)
{
    evr_request *request = &channel->request;
    channel->succession.holder = getpid();
    if (!replay) {
        request->record = *record;
        return true;
    }
    replay_channel = channel;
    request->mode = EVR_MODE_REPLAY;
    request->loose = replay->loose;
    request->takes_over = replay->take_over || replay->take_over_frame;
    request->take_over_frame =
        replay->take_over_frame ? replay->take_over_frame : EVR_RECORDING_END;
    request->hang_timeout_s = replay->hang_timeout_s;
    snprintf(request->replay_path, sizeof request->replay_path, "%s", path);
    channel->speed = replay->speed;
    return evr_request_set_ignore(request, replay->ignore, error) &&
           (!replay->allow || evr_gaps_parse(replay->allow, &request->allowed, error)) &&
           evr_variables_read_debugging(request, error);
}

static bool start(const char *path, const evr_record_options *record,
                  const evr_replay_options *replay, evr_error *error)
{
    EVR_OWN_CALLS;
    /* There is only one local channel, and a session that is running has it. */
    static atomic_bool is_starting;
    if (atomic_exchange(&is_starting, true))
        return EVR_FAIL(error, EVR_ERROR_STATE, "another thread is starting a session");
    const evr_session_options session = {
        .channel = evr_session_can_start(error) ? evr_channel_create_local(error) : NULL,
        .record_path = replay ? replay->record_path : path,
        .concluded = keep_running,
        .left = left_replay};
    const bool started = session.channel &&
                         fill_request(session.channel, path, record, replay, error) &&
                         evr_session_start(&session, error);
    is_starting = false;
    if (started)
        evr_watch_process_end(&session);
    return started;
}

evr_status evr_record_start(const char *path, const evr_record_options *options, evr_error *error)
{
    EVR_KEEP_ERRNO;
    static const evr_record_options defaults;
    evr_error cause;
    discard_abandoned_replay();
    return outcome(check_path(path, &cause) &&
                       start(path, options ? options : &defaults, NULL, &cause),
                   &cause, error);
}

evr_status evr_record_stop(evr_error *error)
{
    evr_capture_finish();
    evr_error cause;
    const evr_ending ending = {.kind = EVR_END_STOP};
    return outcome(check_ours(false, &cause) && evr_session_stop(ending, &cause), &cause, error);
}

static bool start_replay(const char *path, const evr_replay_options *options, evr_error *error)
{
    if (!check_path(path, error) ||
        (options->record_path && !check_path(options->record_path, error)))
        return false;
    if (!(options->speed >= 0))
        return EVR_FAIL(error, EVR_ERROR_ARGUMENT, "the speed must not be negative");
    return start(path, NULL, options, error);
}

evr_status evr_replay_start(const char *path, const evr_replay_options *options, evr_error *error)
{
    EVR_KEEP_ERRNO;
    evr_error cause;
    discard_abandoned_replay();
    const bool started = start_replay(path, options ? options : &(evr_replay_options){0}, &cause);
    swap_failure(started ? (evr_error){0} : cause);
    return outcome(started, &cause, error);
}

bool evr_replay_is_over(void)
{
    EVR_KEEP_ERRNO;
    return !evr_session_replays() || (evr_session_is_logic_thread() && evr_replayer_is_over());
}

evr_status evr_replay_drive(struct evr_bus *bus)
{
    EVR_KEEP_ERRNO;
    if (!bus)
        return EVR_ERROR_ARGUMENT;
    if (!evr_session_replays())
        return EVR_ERROR_STATE;
    return evr_session_is_logic_thread() ? evr_replayer_drive(bus) : EVR_ERROR_THREAD;
}

evr_verdict evr_replay_finish(void)
{
    EVR_KEEP_ERRNO;
    evr_capture_finish();
    evr_error cause;
    evr_finding finding;
    if (!check_ours(true, &cause)) {
        const evr_error failure = swap_failure((evr_error){0});
        evr_finding_refuse(&finding, failure.status ? failure.message : cause.message);
    } else if (!stop_replay(&finding.verdict, &cause)) {
        char *report = finding.verdict.report;
        const size_t length = strlen(report);
        EVR_SET_TEXT(cause.message, "%s", cause.message);
        snprintf(report + length, sizeof finding.verdict.report - length,
                 "The replay's own recording is incomplete: %s\n", cause.message);
    }
    return finding.verdict;
}
