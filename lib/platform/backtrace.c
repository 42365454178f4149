#include "platform/backtrace.h"

#include "base/buffer.h"
#include "platform/signals.h"
#include "platform/ticks.h"
#include "platform/unwinding.h"

#include <setjmp.h>
#include <signal.h>

enum {
    UNWINDER_STACK_BYTES = 4096,
    STEPS_MAX = 1 << 20,
    REFAULT_NS = 1000000
};

typedef struct walk {
    evr_backtrace *trace;
    unsigned signals; /* whose frames it has passed */
} walk;

static _Thread_local sigjmp_buf *escape __attribute__((tls_model("initial-exec")));

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *frame, void *context)
{
    walk *self = context;
    evr_backtrace *trace = self->trace;
    int was_interrupted = 0;
    const uintptr_t place = _Unwind_GetIPInfo(frame, &was_interrupted);
    const uintptr_t address = place + (was_interrupted != 0);
    if (was_interrupted && ++self->signals <= 1u + trace->leaves_handler)
        trace->count = trace->depth = trace->is_cut = 0;
    if (!self->signals || !place)
        return _URC_NO_REASON;
    trace->depth++;
    if (trace->is_cut)
        return trace->depth < EVR_BACKTRACE_COUNTED ? _URC_NO_REASON : _URC_END_OF_STACK;
    const bool repeats = trace->count && trace->frames[trace->count - 1].address == address;
    trace->is_cut = trace->depth == STEPS_MAX || (!repeats && trace->count == trace->limit);
    if (trace->is_cut)
        return trace->limit == EVR_BACKTRACE_MAX ? _URC_NO_REASON : _URC_END_OF_STACK;
    if (repeats) {
        trace->frames[trace->count - 1].repeats++;
    } else {
        trace->frames[trace->count].address = address;
        trace->frames[trace->count++].repeats = 0;
    }
    return _URC_NO_REASON;
}

/* Any other thread comes to its fault again, by when its own handler is back. */
static void leave_unwinder(int number)
{
    (void)number;
    if (escape)
        siglongjmp(*escape, 1);
    evr_sleep_ns(REFAULT_NS);
}

static void unwind_despite_faults(evr_backtrace *trace)
{
    /* Static, since the stack may be small. */
    static const int faults[] = {SIGSEGV, SIGBUS};
    static const struct sigaction guard = {.sa_handler = leave_unwinder};
    static struct sigaction actions[EVR_COUNT_OF(faults)];
    static sigset_t unblocked, mask;
    static sigjmp_buf place;
    for (size_t i = 0; i < EVR_COUNT_OF(faults); i++) {
        sigaction(faults[i], &guard, &actions[i]);
        sigaddset(&unblocked, faults[i]);
    }
    pthread_sigmask(SIG_UNBLOCK, &unblocked, &mask);
    escape = &place;
    if (!sigsetjmp(place, false))
        evr_unwind(add_frame, &(walk){.trace = trace});
    escape = NULL;
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    for (size_t i = 0; i < EVR_COUNT_OF(faults); i++)
        sigaction(faults[i], &actions[i], NULL);
}

void evr_backtrace_prepare(void)
{
    /* The unwinder sets itself up, and the loader binds its calls, which takes much stack. */
    (void)evr_backtrace_find_owner(NULL);
}

static bool has_room_to_unwind(void)
{
    stack_t stack;
    return sigaltstack(NULL, &stack) != 0 || !(stack.ss_flags & SS_ONSTACK) ||
           (uintptr_t)__builtin_frame_address(0) - (uintptr_t)stack.ss_sp > UNWINDER_STACK_BYTES;
}

/* The unwinder knows nothing of such an address, so the call is taken back for a moment. */
static void unwind_from_caller(evr_backtrace *trace, ucontext_t *context)
{
    const __typeof__(EVR_PROGRAM_COUNTER(context)) counter = EVR_PROGRAM_COUNTER(context),
                                                   top = EVR_STACK_POINTER(context);
#ifdef __x86_64__
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    EVR_PROGRAM_COUNTER(context) = *(const greg_t *)top - 1;
    EVR_STACK_POINTER(context) += (greg_t)sizeof(greg_t);
#else
    EVR_PROGRAM_COUNTER(context) = context->uc_mcontext.regs[30] - 1;
#endif
    unwind_despite_faults(trace);
    EVR_PROGRAM_COUNTER(context) = counter;
    EVR_STACK_POINTER(context) = top;
}

void evr_backtrace_interrupted(evr_backtrace *trace, ucontext_t *context)
{
    EVR_OWN_CALLS;
    trace->count = trace->depth = 0;
    trace->is_cut = !has_room_to_unwind();
    if (!trace->is_cut && trace->is_lost && context)
        unwind_from_caller(trace, context);
    else if (!trace->is_cut)
        unwind_despite_faults(trace);
    if (trace->count || !context)
        return;
    trace->frames[0].address = (uintptr_t)EVR_PROGRAM_COUNTER(context) + 1;
    trace->frames[0].repeats = 0;
    trace->count = trace->is_cut = true;
}

typedef struct search {
    uintptr_t address;
    uintptr_t function; /* of the last frame that begins at or below it */
    bool is_found;
} search;

static _Unwind_Reason_Code look_for_owner(struct _Unwind_Context *frame, void *context)
{
    search *self = context;
    /* In a backtrace this is the low end of the frame, where its callee's begins. */
    const bool is_above = _Unwind_GetCFA(frame) > self->address;
    self->is_found = is_above && self->function;
    if (!is_above)
        self->function = _Unwind_GetRegionStart(frame);
    return self->is_found ? _URC_END_OF_STACK : _URC_NO_REASON;
}

uintptr_t evr_backtrace_find_owner(const void *address)
{
    search wanted = {.address = (uintptr_t)address};
    evr_unwind(look_for_owner, &wanted);
    return wanted.is_found ? wanted.function : 0;
}
