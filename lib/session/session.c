#include "session/session.h"

#include "bus/bus_internal.h"
#include "bus/session_access.h"
#include "record/recorder.h"
#include "replay/observer.h"

#include <pthread.h>
#include <stdlib.h>

typedef enum phase {
    IDLE,
    CHANGING,
    RECORDING,
    REPLAYING
} phase;

static struct {
    _Atomic phase phase;
    _Atomic uint32_t number;
    atomic_bool logic_is_free;
    evr_session_options options;
    bool records;
    int exit_status;
    atomic_bool has_exit_status, destructors_have_run;
} session;

const evr_session_options *evr_session_current(void)
{
    return session.phase >= RECORDING ? &session.options : NULL;
}

bool evr_session_is_logic_thread(void)
{
    return session.phase >= RECORDING && evr_this_thread.logic_of == session.number;
}

bool evr_is_replaying(void)
{
    return session.phase == REPLAYING;
}

/* Only an exit handler is told the status, and only a destructor can follow the program's own.
 * Which of them runs first depends on how evr is linked, so the second one ends the session. */
static void end_with_process(void)
{
    const evr_session_options *options = evr_session_current();
    if (!options || !session.has_exit_status || !session.destructors_have_run)
        return;
    if (options->exiting)
        options->exiting(session.exit_status);
    else
        evr_session_stop((evr_ending){EVR_END_EXIT, session.exit_status}, NULL);
}

static void keep_exit_status(int status, void *unused)
{
    (void)unused;
    session.exit_status = status & 0xff;
    session.has_exit_status = true;
    end_with_process();
}

__attribute__((destructor(102))) static void after_destructors(void)
{
    session.destructors_have_run = true;
    end_with_process();
}

/* The child has none of the session's threads, and what it shares is still the parent's. */
static void detach_child(void)
{
    evr_hooks = NULL;
    evr_this_thread.logic_of = 0;
    session.phase = IDLE;
}

static void prepare_process(void)
{
    on_exit(keep_exit_status, NULL);
    pthread_atfork(NULL, NULL, detach_child);
}

static const evr_hook_table *start_recorder(const evr_session_options *options, evr_error *error)
{
    const evr_recorder_options recorder = {.path = options->record_path,
                                           .session = session.number,
                                           .lean = options->record.lean,
                                           .max_bytes = options->record.max_bytes,
                                           .ring_bytes = options->record.ring_bytes,
                                           .warn = options->warn};
    return evr_recorder_start(&recorder, error);
}

/* Returns the hooks to install, or NULL. */
static const evr_hook_table *start_observers(const evr_session_options *options, evr_error *error)
{
    if (!options->channel)
        return start_recorder(options, error);
    const evr_replayer_options wanted = {.channel = options->channel,
                                         .session = session.number,
                                         .in_process = !options->from_environment,
                                         .concluded = options->concluded,
                                         .hung = options->hung};
    if (!evr_replayer_start(&wanted, error))
        return NULL;
    const evr_hook_table *recorder = options->record_path ? start_recorder(options, error) : NULL;
    if (options->record_path && !recorder) {
        evr_replayer_stop();
        return NULL;
    }
    evr_replayer_record_with(recorder ? recorder->observer : NULL);
    return &evr_replay_hooks;
}

bool evr_session_start(const evr_session_options *options, evr_error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    EVR_KEEP_ERRNO;
    phase found = IDLE;
    if (!atomic_compare_exchange_strong(&session.phase, &found, CHANGING))
        return EVR_FAIL(error, EVR_ERROR_STATE, "this process is already %s",
                        found == REPLAYING ? "replaying" : "recording");
    pthread_once(&once, prepare_process);
    evr_thread_restart();
    evr_this_thread.logic_of = ++session.number;
    const evr_hook_table *hooks = start_observers(options, error);
    if (!hooks) {
        evr_this_thread.logic_of = 0;
        session.phase = IDLE;
        return false;
    }
    session.options = *options;
    session.records = options->record_path != NULL;
    session.logic_is_free = false;
    session.phase = options->channel ? REPLAYING : RECORDING;
    evr_hooks = hooks;
    return true;
}

bool evr_session_stop(evr_ending ending, evr_error *error)
{
    EVR_KEEP_ERRNO;
    phase found = session.phase;
    if (found < RECORDING || !atomic_compare_exchange_strong(&session.phase, &found, CHANGING))
        return EVR_FAIL(error, EVR_ERROR_STATE, "there is no session");
    evr_hooks = NULL;
    const bool whole = !session.records || evr_recorder_stop(ending, error);
    if (ending.kind == EVR_END_EXIT || session.options.from_environment)
        return whole;
    if (found == REPLAYING)
        evr_replayer_stop();
    evr_this_thread.logic_of = 0;
    session.phase = IDLE;
    return whole;
}

evr_status evr_logic_release(void)
{
    if (!evr_session_current())
        return EVR_OK;
    if (!evr_session_is_logic_thread())
        return EVR_ERROR_THREAD;
    if (evr_this_thread.reading)
        return EVR_ERROR_IN_READ;
    for (const evr_bus *bus = evr_this_thread.buses; bus; bus = bus->next_of_thread)
        if (bus->top != bus->spans)
            return EVR_ERROR_STATE;
    evr_this_thread.logic_of = 0;
    evr_replayer_move_logic(NULL);
    session.logic_is_free = true;
    return EVR_OK;
}

evr_status evr_logic_adopt(void)
{
    if (!evr_session_current() || evr_session_is_logic_thread())
        return EVR_OK;
    if (!atomic_exchange(&session.logic_is_free, false))
        return EVR_ERROR_STATE;
    evr_this_thread.logic_of = session.number;
    evr_replayer_move_logic(&evr_this_thread);
    return EVR_OK;
}
