#include "capture/call.h"

#include "base/own_calls.h"
#include "bus/thread.h"
#include "capture/ids.h"
#include "capture/output.h"
#include "capture/sites.h"
#include "capture/take_over.h"
#include "stream/hooks.h"

static _Atomic uint32_t captured_session;
static _Atomic evr_call_watcher watcher;

void evr_calls_capture_for(uint32_t session)
{
    captured_session = session;
}

bool evr_calls_are_captured_here(void)
{
    const uint32_t session = captured_session;
    return session && evr_this_thread.logic_of == session && evr_is_observed();
}

void evr_calls_watch(evr_call_watcher new_watcher)
{
    watcher = new_watcher;
}

bool evr_calls_are_watched(void)
{
    return watcher;
}

static inline void tell_watcher(evr_call *call, evr_call_stage stage)
{
    const evr_call_watcher current = atomic_load_explicit(&watcher, memory_order_relaxed);
    if (current)
        current(call, stage);
}

static void classify(evr_call *call)
{
    const uint32_t session = atomic_load_explicit(&captured_session, memory_order_relaxed);
    /* The first call after a fork settles which process has the session. */
    const bool is_programs =
        session && !evr_makes_own_calls && !evr_this_thread.reading && evr_settled_hooks();
    call->is_captured = is_programs && evr_this_thread.logic_of == session;
    call->is_elsewhere = is_programs && !call->is_captured;
    call->is_replayed = call->is_captured && evr_current_supplier();
}

evr_call evr_call_here(void)
{
    evr_call call = {0};
    classify(&call);
    return call;
}

const char *evr_call_site(const evr_call *call)
{
    return call->site ? call->site : evr_site_of_caller(call->caller);
}

void evr_call_begin(evr_call *call, const char *function, const void *caller)
{
    evr_call_begin_at(call, function, caller, NULL);
}

void evr_call_begin_at(evr_call *call, const char *function, const void *caller, const char *site)
{
    call->site = site;
    call->function = function;
    call->caller = caller;
    classify(call);
    call->was_nested = evr_own_calls_begin();
    call->read.state_.open = false;
    if (!call->is_captured)
        return;
    evr_ids_catch_up(call);
    evr_output_catch_up(call);
    tell_watcher(call, EVR_CALL_BEGINS);
    evr_call_follow_take_over(call);
}

void evr_call_follow_take_over(evr_call *call)
{
    /* Asking for the supplier would decide which side of a fork keeps the session. */
    const evr_hook_table *hooks = call->is_replayed ? evr_current_hooks() : NULL;
    if (!hooks || hooks->supplier || hooks->settled)
        return;
    evr_take_over_finish();
    call->is_replayed = false;
}

void evr_call_end(evr_call *call)
{
    evr_call_follow_take_over(call);
    /* The thread may have been cancelled in the middle of a read. */
    if (call->read.state_.open) {
        tell_watcher(call, EVR_EVALUATION_ENDS);
        evr_read_abandon(&call->read);
    }
    if (call->is_captured) {
        evr_output_pass_over();
        tell_watcher(call, EVR_CALL_ENDS);
    }
    /* The last of those may have been the recording's last too. */
    evr_call_follow_take_over(call);
    evr_own_calls_end(&call->was_nested);
}

bool evr_call_read_begin(evr_call *call, evr_read_form form, const char *name, int64_t idle,
                         void *buffer, size_t capacity)
{
    if (!call->is_captured)
        return true;
    evr_call_follow_take_over(call);
    tell_watcher(call, EVR_READ_BEGINS);
    call->idle = idle;
    call->read = (evr_read){.form = form,
                            .name = name,
                            .site = evr_call_site(call),
                            .kind = EVR_KIND_I64,
                            .result = &call->result,
                            .idle = &call->idle,
                            .buffer = buffer,
                            .capacity = capacity};
    if (!evr_read_begin(&call->read))
        return false;
    evr_call_follow_take_over(call);
    tell_watcher(call, EVR_EVALUATION_BEGINS);
    return true;
}

int64_t evr_call_read_end(evr_call *call, int64_t result)
{
    call->result = result;
    if (!call->is_captured)
        return result;
    tell_watcher(call, EVR_EVALUATION_ENDS);
    evr_read_end(&call->read);
    result = call->result; /* a clock may have been given a lead */
    tell_watcher(call, EVR_READ_ENDS);
    return result;
}
