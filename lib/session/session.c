#include "session/session.h"

#include "base/own_calls.h"
#include "blame/follow.h"
#include "bus/bus_internal.h"
#include "bus/session_access.h"
#include "bus/sides.h"
#include "capture/capture.h"
#include "capture/noting.h"
#include "capture/take_over.h"
#include "intercept/fatal_signals.h"
#include "intercept/imports.h"
#include "platform/process.h"
#include "record/recorder.h"
#include "replay/observer.h"
#include "scopes/nesting.h"
#include "session/forks.h"
#include "session/outsiders.h"
#include "session/resumption.h"
#include "session/stacks.h"
#include "session/take_over.h"
#include "session/tracked.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

typedef enum phase {
    IDLE,
    CHANGING,
    RECORDING,
    REPLAYING
} phase;

static struct {
    _Atomic phase phase;
    atomic_bool process_is_replay; /* which outlasts the session, and which forks inherit */
    atomic_bool logic_is_free;
    evr_session_options options;
    bool records;
    const evr_hook_table *replay_recorder; /* or NULL */
    atomic_bool is_taken_over;
    uint64_t posts_left_before;
    pthread_key_t logic_key; /* has a value on each thread that has had the role */
    atomic_bool logic_has_ended;
    _Atomic pid_t exiting_thread;
    evr_thread *forking_thread;
    bool daemonises;
} session;

const evr_session_options *evr_session_current(void)
{
    return session.phase >= RECORDING ? &session.options : NULL;
}

bool evr_session_is_logic_thread(void)
{
    return session.phase >= RECORDING && evr_this_thread.logic_of == evr_session_number;
}

bool evr_session_replays(void)
{
    return session.phase == REPLAYING;
}

bool evr_is_replaying(void)
{
    return (session.process_is_replay || evr_session_replays()) && !session.is_taken_over;
}

bool evr_session_logic_runs(void)
{
    return !session.logic_is_free && !session.logic_has_ended;
}

bool evr_session_claim_exit(bool can_wait)
{
    EVR_OWN_CALLS;
    pid_t claimant = 0;
    if (atomic_compare_exchange_strong(&session.exiting_thread, &claimant, gettid()) ||
        claimant == gettid())
        return true;
    if (!can_wait)
        return false;
    for (;;)
        pause();
}

static void end_thread(void *unused)
{
    (void)unused;
    if (evr_session_is_logic_thread())
        session.logic_has_ended = true;
}

static void take_logic_role(evr_channel *channel)
{
    evr_this_thread.logic_of = evr_session_number;
    session.logic_has_ended = false;
    pthread_setspecific(session.logic_key, &session);
    channel->logic_is_main_thread = gettid() == getpid();
    channel->logic_thread = evr_own_thread_id();
}

static phase phase_for(const evr_session_options *options)
{
    return evr_session_is_replay(options) ? REPLAYING : RECORDING;
}

static void inherit(void)
{
    /* One of the child's own threads may be the first to make a record. */
    if (&evr_this_thread == session.forking_thread)
        take_logic_role(session.options.channel);
    session.forking_thread->logic_of = evr_session_number;
    if (session.records)
        evr_recorder_inherit(evr_session_number);
    if (evr_session_is_replay(&session.options)) {
        evr_replayer_adopt_logic();
        evr_replayer_start_thread();
    }
    evr_noting_resume(&session.options.channel->unrecorded);
    session.phase = phase_for(&session.options);
}

static void give_up(bool is_exiting)
{
    if (!is_exiting && session.options.warn && !evr_session_is_replay(&session.options))
        session.options.warn("a child that called setsid took the recording over, as a daemon "
                             "does, so what its parent does from here on is not recorded");
    evr_recorder_give_away();
    evr_noting_stop();
    session.forking_thread->logic_of = 0;
    session.phase = IDLE;
}

void evr_session_before_exit(int status)
{
    EVR_OWN_CALLS;
    evr_forks_before_exit(status & 0xff);
    if (evr_forks_has_given_up() && evr_session_is_replay(&session.options))
        session.options.left(EVR_LEAVES_TO_CHILD, status & 0xff);
}

void evr_session_mark_daemon(bool begins)
{
    EVR_OWN_CALLS;
    const bool daemonised = session.daemonises;
    /* A child may call it too, to start a helper that the program need not wait for. */
    session.daemonises =
        begins && session.options.channel && session.options.channel->succession.holder == getpid();
    if (daemonised && !begins && evr_forks_are_undecided())
        evr_forks_settle(true);
}

/* A test that replays by a call must get its verdict in the process that asked for it. */
static void before_fork(void)
{
    static const evr_fork_outcomes outcomes = {inherit, give_up, evr_session_before_exit};
    if (!evr_session_is_logic_thread() || evr_this_thread.reading ||
        (session.phase == REPLAYING && !session.options.from_environment))
        return;
    session.forking_thread = &evr_this_thread;
    evr_forks_offer(session.options.channel, &outcomes);
}

static void after_fork_in_parent(void)
{
    EVR_KEEP_ERRNO;
    if (session.phase >= RECORDING)
        session.options.channel->has_forked = true;
    if (session.daemonises)
        evr_session_before_exit(0);
}

/* What the child shares is still the parent's, unless it comes to inherit the session. */
static void after_fork_in_child(void)
{
    if (session.phase >= RECORDING && !evr_forks_are_undecided())
        evr_become_outsider(session.options.channel);
    evr_noting_stop();
    evr_this_thread.logic_of = 0;
    session.exiting_thread = 0;
    session.phase = IDLE;
}

static void prepare_process(void)
{
    pthread_key_create(&session.logic_key, end_thread);
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

/* A year is as good as for ever. */
static int64_t keep_ns_of(double keep_s)
{
    const double most_s = 365 * 24 * 3600, keep_ns = (keep_s < most_s ? keep_s : most_s) * 1e9;
    return keep_s > 0 && keep_ns < 1 ? 1 : (int64_t)(keep_ns + 0.5);
}

static const evr_hook_table *start_recorder(const evr_session_options *options, evr_error *error)
{
    const evr_record_options *wanted = &options->channel->request.record;
    if (!(wanted->keep_last_s >= 0)) {
        evr_error_set(error, EVR_ERROR_ARGUMENT, "keep_last_s must be 0 or more seconds");
        return NULL;
    }
    const evr_recorder_options recorder = {
        .path = options->record_path,
        .session = evr_session_number,
        .lean = wanted->lean,
        .captured = wanted->capture,
        .is_warm = !wanted->lean && !wanted->capture && options->from_environment &&
                   !evr_session_is_replay(options),
        .max_bytes = wanted->max_bytes,
        .keep_ns = keep_ns_of(wanted->keep_last_s),
        .ring_bytes = wanted->ring_bytes,
        .flags = &options->channel->flags,
        .succession = &options->channel->succession,
        .has_own_thread = evr_session_is_replay(options) && evr_replayer_needs_thread(),
        .unrecorded = &options->channel->unrecorded,
        .warn = options->warn};
    return evr_recorder_start(&recorder, error);
}

static bool can_capture(const evr_session_options *options, evr_error *error)
{
    return !options->channel->request.record.capture || evr_capture_is_possible(error);
}

static void go_live(int64_t time_ns)
{
    session.is_taken_over = true;
    evr_session_go_live(&session.options, session.replay_recorder, time_ns);
}

/* Returns the hooks to install, or NULL. */
static const evr_hook_table *start_observers(const evr_session_options *options, evr_error *error)
{
    if (!evr_session_is_replay(options))
        return can_capture(options, error) ? start_recorder(options, error) : NULL;
    const evr_replayer_options wanted = {.channel = options->channel,
                                         .session = evr_session_number,
                                         .in_process = !options->from_environment,
                                         .may_run_on =
                                             options->has_tool || !options->from_environment,
                                         .concluded = options->concluded,
                                         .hung = options->hung,
                                         .copied_file = evr_capture_follow_file,
                                         .resumed = evr_session_resume,
                                         .taken_over = go_live,
                                         .discount = evr_recorder_discount,
                                         .catch_up = evr_recorder_catch_up,
                                         .counts_idle_swap = evr_recorder_skips_swap};
    evr_session_prepare_to_resume();
    if (!evr_replayer_start(&wanted, error))
        return NULL;
    const evr_request *request = &options->channel->request;
    const evr_hook_table *hooks = request->wants_coverage ? &evr_coverage_hooks : &evr_replay_hooks;
    if (*request->blame_path)
        hooks = evr_blame_open(options->channel, error);
    if (!hooks || !can_capture(options, error)) {
        evr_replayer_stop();
        return NULL;
    }
    const evr_hook_table *recorder = options->record_path ? start_recorder(options, error) : NULL;
    if (options->record_path && !recorder) {
        evr_replayer_stop();
        return NULL;
    }
    session.replay_recorder = recorder;
    evr_replayer_record_with(recorder ? recorder->observer : NULL);
    return hooks;
}

static bool refuse_to_start(phase found, evr_error *error)
{
    return EVR_FAIL(error, EVR_ERROR_STATE, "this process is already %s",
                    found == REPLAYING ? "replaying" : "recording");
}

bool evr_session_can_start(evr_error *error)
{
    const phase found = session.phase;
    return found == IDLE || refuse_to_start(found, error);
}

static void watch_outside_calls(const evr_session_options *options)
{
    evr_intercept_begin_batch();
    evr_stacks_start(options->channel);
    evr_blame_start(evr_stacks_write_trapped);
    /* Capture is to find the program's own signal actions, and not evr's. */
    evr_intercept_end_batch();
    evr_intercept_begin_batch();
    evr_capture_start(evr_session_number, options->channel->request.record.capture,
                      options->from_environment);
    evr_noting_start(&(evr_noting_options){.table = &options->channel->unrecorded,
                                           .session = evr_session_number,
                                           .is_capturing = options->channel->request.record.capture,
                                           .disturbance = options->channel->request.disturbance});
    evr_intercept_end_batch();
}

bool evr_session_start(const evr_session_options *options, evr_error *error)
{
    EVR_OWN_CALLS;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    EVR_KEEP_ERRNO;
    phase found = IDLE;
    if (!atomic_compare_exchange_strong(&session.phase, &found, CHANGING))
        return refuse_to_start(found, error);
    pthread_once(&once, prepare_process);
    evr_forks_decline();
    evr_hooks = NULL;
    evr_thread_restart();
    evr_session_number++;
    take_logic_role(options->channel);
    evr_look_for_other_copy(options->channel);
    const evr_hook_table *hooks = start_observers(options, error);
    if (!hooks) {
        evr_this_thread.logic_of = 0;
        session.phase = IDLE;
        return false;
    }
    session.options = *options;
    session.records = options->record_path != NULL;
    session.logic_is_free = session.is_taken_over = false;
    session.posts_left_before = evr_awaited_posts_left();
    if (options->from_environment && evr_session_is_replay(options))
        session.process_is_replay = true;
    session.phase = phase_for(options);
    if (options->opened)
        options->opened();
    if (evr_session_is_replay(options)) {
        evr_replayer_pass_start();
        evr_replayer_start_thread();
    }
    evr_hooks = hooks;
    evr_tracked_begin_session();
    evr_thread_refresh_loops();
    watch_outside_calls(options);
    if (evr_session_is_replay(options))
        evr_replayer_begin();
    evr_take_over_finish();
    return true;
}

static evr_ending with_posts_left(evr_ending ending)
{
    const int64_t left = (int64_t)(evr_awaited_posts_left() - session.posts_left_before);
    ending.posts_left = left > 0 && left <= UINT32_MAX ? (uint32_t)left : 0;
    return ending;
}

void evr_session_leave_ending(evr_ending ending)
{
    if (session.records)
        evr_recorder_leave_ending(with_posts_left(ending));
}

bool evr_session_stop(evr_ending ending, evr_error *error)
{
    EVR_OWN_CALLS;
    EVR_KEEP_ERRNO;
    if (evr_forks_are_undecided())
        evr_forks_settle(false);
    phase found = session.phase;
    if (found < RECORDING || !atomic_compare_exchange_strong(&session.phase, &found, CHANGING))
        return EVR_FAIL(error, EVR_ERROR_STATE, "there is no session");
    evr_capture_stop();
    evr_noting_stop();
    evr_hooks = NULL;
    const bool whole = !session.records || evr_recorder_stop(with_posts_left(ending), error);
    if (ending.kind != EVR_END_STOP || session.options.from_environment)
        return whole;
    evr_unwatch_fatal_signals();
    if (found == REPLAYING)
        evr_replayer_stop();
    evr_this_thread.logic_of = 0;
    evr_thread_refresh_loops();
    session.phase = IDLE;
    return whole;
}

evr_status evr_logic_release(void)
{
    if (!evr_session_current()) {
        evr_tracked_release();
        return EVR_OK;
    }
    if (!evr_session_is_logic_thread())
        return EVR_ERROR_THREAD;
    if (evr_this_thread.reading)
        return EVR_ERROR_IN_READ;
    for (const evr_bus *bus = evr_this_thread.buses; bus; bus = bus->next_of_thread)
        if (bus->top != bus->spans)
            return EVR_ERROR_STATE;
    if (!evr_nesting_leave_stream())
        return EVR_ERROR_STATE;
    evr_this_thread.logic_of = 0;
    evr_thread_refresh_loops();
    evr_tracked_release();
    session.logic_is_free = true;
    return EVR_OK;
}

evr_status evr_logic_adopt(void)
{
    EVR_OWN_CALLS;
    if (!evr_session_current() || evr_session_is_logic_thread()) {
        evr_tracked_adopt();
        return EVR_OK;
    }
    if (!session.logic_is_free || !evr_nesting_leave_stream() ||
        !atomic_exchange(&session.logic_is_free, false))
        return EVR_ERROR_STATE;
    evr_side_leave(EVR_EDGE_PAUSE);
    evr_tracked_adopt();
    take_logic_role(session.options.channel);
    evr_replayer_adopt_logic();
    evr_thread_refresh_loops();
    return EVR_OK;
}
