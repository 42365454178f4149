/* A signal can come between any two instructions, and a replay cannot find that place again. So the
 * stand-in only notes it, and the program's handler runs at the next of these places:
 *
 * - the end of a captured call;
 * - a read that waits. The handler runs inside the interrupted system call, so EINTR, SA_RESTART
 *   and longjmp work as they always do. A replay runs it just before serving that read.
 *
 * Each such place is one result of the sparse poll "signal": the signal's number, or 0.
 *
 * A program may reach no such place, as when it spins on a flag. So nudges come while a signal is
 * pending, and after enough of them the handler runs *late*, wherever the program is. If that is
 * never a safe place to record from, it is *forced*: its calls are not captured, and the next call
 * records that it ran. A replay that sees either kind coming waits for as many nudges, or for the
 * next call. */
#include "capture/deferral.h"

#include "base/own_calls.h"
#include "bus/thread.h"
#include "capture/frames.h"
#include "capture/handlers.h"
#include "capture/ids.h"
#include "capture/pending_signals.h"
#include "capture/signal_info.h"
#include "capture/signals.h"
#include "capture/sparse.h"
#include "capture/unset_timers.h"
#include "platform/signals.h"
#include "platform/ticks.h"
#include "stream/captured_names.h"
#include "stream/hooks.h"

#include <ucontext.h>
#include <unistd.h>

/* The poll's result is one of these plus the signal's number. */
typedef enum delivery {
    AT_CALL = 0,
    LATE = EVR_SIGNAL_READ_BASE,
    FORCED = 2 * EVR_SIGNAL_READ_BASE
} delivery;

/* In nudges. Waiting keeps the replay of a program that is only busy exact, and slows down one that
 * spins. So each late handler halves the patience, and each wait that pays doubles it. */
enum {
    PATIENCE_MAX = 128,
    PATIENCE_MIN = 4,
    NUDGES_TO_FORCE = 256
};

/* A program that has been busy for this long when Ctrl-C comes may have hung. Its handler is
 * forced, so that if it exits, the run ends inside the hang and a replay does not get out of that.
 */
#define HANG_NS UINT64_C(1000000000)

static struct {
    evr_sparse_poll poll;
    _Atomic pid_t process;
    atomic_bool is_replay;

    /* The rest is shared with the stand-in on the logic thread. */
    evr_call *volatile evaluating; /* one of its reads */
    volatile uint64_t last_call_ns;
    volatile bool ends_hang, is_forcing;
    volatile int nudges, patience;
    _Atomic uint64_t forced;  /* signals, as bits, whose handlers have run unrecorded */
    volatile int64_t awaited; /* by a replay: a late or forced result */
    volatile bool has_run_awaited;
} signals = {.poll = {.name = EVR_SIGNAL_READ}};

/* Where a handler is about to run. */
typedef struct place {
    const evr_call *call;
    delivery how;
    ucontext_t *context; /* NULL outside the stand-in */
} place;

static void block_all(sigset_t *before)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, before);
}

static void stop_nudges(void)
{
    signals.nudges = 0;
    evr_nudges_turn_off();
    /* Another thread may have added one in the meantime. */
    if (evr_pending_signals_any())
        evr_nudges_turn_on(SIGURG);
}

void evr_deferral_follow_process(void)
{
    signals.process = getpid();
    evr_nudges_prepare();
}

/* With all signals blocked. `outer` is the mask of the code that the handler interrupts. */
static void run(const place *at, evr_pending_signal *arrival, const sigset_t *outer)
{
    siginfo_t *info = &arrival->info;
    sigset_t mask = *outer;
    evr_handler_add_mask(info->si_signo, &mask);
    evr_pending_signals_hand_back(&mask);
    stop_nudges();
    if (arrival->is_own)
        info->si_pid = evr_id_shown(info->si_pid);
    else if (at->how != FORCED && evr_handler_of(info->si_signo).sa_flags & SA_SIGINFO)
        evr_signal_info_read(at->call, info);
    if (at->how == LATE && signals.patience > PATIENCE_MIN)
        signals.patience /= 2;
    signals.ends_hang = false;
    signals.is_forcing = at->how == FORCED;
    evr_handler_run(info, at->context, &mask, at->how != FORCED);
    signals.is_forcing = false;
}

/* False if none was pending. */
static bool run_pending(const place *at)
{
    if (!evr_pending_signals_any())
        return false;
    sigset_t before;
    evr_pending_signal arrival;
    block_all(&before);
    if (!at->context)
        evr_pending_signals_hand_back(&before);
    const bool has_one = evr_pending_signals_take(&arrival);
    if (has_one) {
        const int number = arrival.info.si_signo;
        if (at->how == FORCED)
            signals.forced |= UINT64_C(1) << (number - 1);
        else if (!arrival.is_own)
            evr_sparse_read(&signals.poll, at->call, (int64_t)at->how + number);
        if (at->how == AT_CALL && signals.nudges > 1 && signals.patience < PATIENCE_MAX)
            signals.patience *= 2;
        run(at, &arrival, at->context ? &at->context->uc_sigmask : &before);
    } else {
        stop_nudges();
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return has_one;
}

static void run_recorded(place at, int64_t result)
{
    const int number = (int)(result % LATE);
    if (result < 0 || number < 1 || number >= NSIG)
        return;
    evr_unset_timers_follow_signal(number);
    if (at.how != FORCED)
        at.how = result >= FORCED ? FORCED : result >= LATE ? LATE : AT_CALL;
    sigset_t before;
    block_all(&before);
    run(&at, &(evr_pending_signal){.info.si_signo = number},
        at.context ? &at.context->uc_sigmask : &before);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/* In a replay, before the program goes back to its own code. */
static void await_late(void)
{
    const int64_t next = evr_sparse_peek(&signals.poll);
    if (next < LATE || next % LATE >= NSIG)
        return;
    signals.awaited = next;
    evr_deferral_follow_process();
    evr_nudges_turn_on((int)(next % LATE));
}

static void run_awaited(const place *at)
{
    const bool has_run = signals.has_run_awaited;
    signals.awaited = 0;
    signals.has_run_awaited = false;
    stop_nudges();
    const int64_t result = evr_sparse_read(&signals.poll, at->call, 0);
    if (!has_run)
        run_recorded(*at, result);
}

/* A handler may stop the session, or fork. */
static void deliver_all(evr_call *call)
{
    const place at = {call, AT_CALL, NULL};
    for (int64_t result = 1; result && evr_calls_are_captured_here();) {
        if (run_pending(&at))
            continue;
        result = evr_sparse_read(&signals.poll, call, 0);
        run_recorded(at, result);
    }
}

void evr_signals_deliver(evr_call *call)
{
    EVR_KEEP_ERRNO;
    if (call->is_captured && evr_calls_are_watched())
        deliver_all(call);
}

static void begin_call(evr_call *call)
{
    while (signals.awaited && evr_calls_are_captured_here()) {
        run_awaited(&(place){call, LATE, NULL});
        await_late();
    }
    if (!signals.forced)
        return;
    const uint64_t forced = atomic_exchange(&signals.forced, 0);
    for (int number = 1; number < NSIG; number++)
        if (forced >> (number - 1) & 1)
            evr_sparse_read(&signals.poll, call, FORCED + number);
}

/* The program goes back to waiting, with whatever the handler has drawn in view. */
static void end_frame_of_handler(const evr_call *call)
{
    if (evr_frame_has_screen() && evr_calls_are_captured_here())
        evr_call_end_frame(call, EVR_FRAME_BY_WAITING);
}

static void replay_wait(evr_call *call)
{
    for (int64_t result; (result = evr_sparse_read(&signals.poll, call, 0)) != 0;) {
        run_recorded((place){call, AT_CALL, NULL}, result);
        end_frame_of_handler(call);
    }
}

void evr_deferral_watch_call(evr_call *call, evr_call_stage stage)
{
    EVR_KEEP_ERRNO;
    switch (stage) {
    case EVR_CALL_BEGINS:
        begin_call(call);
        break;
    case EVR_READ_BEGINS:
        if (call->is_replayed)
            replay_wait(call);
        evr_call_follow_take_over(call);
        break;
    case EVR_EVALUATION_BEGINS:
        signals.evaluating = call->is_replayed ? NULL : call;
        break;
    case EVR_EVALUATION_ENDS:
        signals.evaluating = NULL;
        break;
    case EVR_READ_ENDS:
        if (!call->is_replayed)
            evr_sparse_read(&signals.poll, call, 0);
        break;
    case EVR_CALL_ENDS:
        deliver_all(call);
        if (call->is_replayed)
            await_late();
        else
            signals.last_call_ns = evr_monotonic_ns();
    }
}

/* The read is taken back while the handlers run, so that their calls are captured. */
static void interrupt_wait(evr_call *call, ucontext_t *context)
{
    signals.evaluating = NULL;
    evr_read_abandon(&call->read);
    while (evr_calls_are_captured_here() && run_pending(&(place){call, AT_CALL, context}))
        end_frame_of_handler(call);
    evr_read_begin(&call->read);
    signals.evaluating = call;
}

static void run_late(const place *at)
{
    if (!at->call->is_replayed) {
        run_pending(at);
    } else if (at->how == FORCED) {
        signals.has_run_awaited = true;
        run_recorded(*at, signals.awaited);
    } else {
        run_awaited(at);
        await_late();
    }
}

void evr_deferral_run_if_due(ucontext_t *context, bool was_in_evr)
{
    const bool is_replay = signals.is_replay;
    if (is_replay ? !signals.awaited || signals.has_run_awaited : !evr_pending_signals_any())
        return;
    const evr_interrupted code = evr_signal_interrupted(context);
    const evr_call call = {.caller = code.address, .is_captured = true, .is_replayed = is_replay};
    const bool is_in_read = evr_this_thread.reading, is_outside = !was_in_evr && !is_in_read;
    const bool is_overdue = signals.nudges >= signals.patience;
    if (signals.evaluating && code.waits)
        interrupt_wait(signals.evaluating, context);
    else if (is_outside && (code.waits || (is_overdue && code.holds_no_lock)))
        run_late(&(place){
            &call, signals.awaited >= FORCED || (signals.ends_hang && !code.waits) ? FORCED : LATE,
            context});
    else if ((is_in_read && code.waits) || signals.nudges >= NUDGES_TO_FORCE)
        run_late(&(place){&call, FORCED, context});
}

void evr_deferral_take_nudge(ucontext_t *context, bool was_in_evr)
{
    signals.nudges++;
    evr_deferral_run_if_due(context, was_in_evr);
}

void evr_deferral_note_interruption(void)
{
    if (evr_monotonic_ns() - signals.last_call_ns >= HANG_NS)
        signals.ends_hang = true;
}

bool evr_deferral_is_of_this_process(void)
{
    return signals.process == getpid();
}

bool evr_deferral_is_replayed(void)
{
    return signals.is_replay;
}

void evr_deferral_begin(void)
{
    signals.is_replay = evr_current_supplier();
    signals.patience = PATIENCE_MAX;
    signals.awaited = 0;
    signals.has_run_awaited = false;
    evr_signal_prepare_interrupted();
}

void evr_deferral_go_live(void)
{
    signals.is_replay = false;
    signals.awaited = 0;
    signals.last_call_ns = evr_monotonic_ns();
    stop_nudges();
}

void evr_signals_jump(void)
{
    if (!signals.is_forcing || !evr_calls_are_captured_here())
        return;
    signals.is_forcing = false;
    evr_makes_own_calls = false;
}
