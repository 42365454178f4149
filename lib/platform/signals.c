/* The kernel leaves a frame of its own on the stack below a handler, and the unwinder knows it.
 * Which signal it was is not kept there, but a signal is as a rule blocked while it is being
 * handled. */
#include "platform/signals.h"

#include "base/buffer.h"

#include <signal.h>
#include <unwind.h>

static _Unwind_Reason_Code look_at_frame(struct _Unwind_Context *frame, void *found)
{
    int was_interrupted = 0;
    _Unwind_GetIPInfo(frame, &was_interrupted);
    *(bool *)found = was_interrupted;
    return was_interrupted ? _URC_END_OF_STACK : _URC_NO_REASON;
}

static bool is_in_handler(void)
{
    /* Such a stack may be too small for the unwinder. */
    stack_t stack;
    if (sigaltstack(NULL, &stack) == 0 && stack.ss_flags & SS_ONSTACK)
        return true;
    bool found = false;
    _Unwind_Backtrace(look_at_frame, &found);
    return found;
}

/* 0 unless just one is blocked: a handler of any signal may block them all. */
static int blocked_fault(void)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    int fault = 0, count = 0;
    for (size_t i = 0; i < EVR_COUNT_OF(faults); i++) {
        if (sigismember(&blocked, faults[i])) {
            fault = faults[i];
            count++;
        }
    }
    return count == 1 ? fault : 0;
}

evr_signal_context evr_signal_context_here(void)
{
    return is_in_handler() ? (evr_signal_context){true, blocked_fault()} : (evr_signal_context){0};
}
