/* The stand-in that the kernel calls in place of the program's handlers. It decides whether a
 * signal is the logic thread's, and if so leaves it pending for deferral.c. */
#include "capture/signals.h"

#include "base/own_calls.h"
#include "capture/deferral.h"
#include "capture/handlers.h"
#include "capture/ids.h"
#include "capture/pending_signals.h"
#include "intercept/own_code.h"
#include "stream/hooks.h"

#include <unistd.h>

static struct {
    sigset_t blocked;     /* on the logic thread, outside handlers */
    volatile int sending; /* by the logic thread, to itself */
} signals;

/* Whether the logic thread would never have got it. */
static bool is_for_other_thread(const siginfo_t *info)
{
    return info->si_code == SI_TKILL || info->si_signo == SIGPIPE ||
           sigismember(&signals.blocked, info->si_signo);
}

static bool is_interruption(int number)
{
    return number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT;
}

/* Ctrl-C must end a replay, whatever the program would make of it. */
static bool ends_replay(const siginfo_t *info)
{
    return is_interruption(info->si_signo) && info->si_code != SI_TIMER &&
           info->si_pid != getpid() && !evr_is_child(info->si_pid);
}

/* False if the handler is to run at once, as it would without evr. */
static bool take_arrival(const siginfo_t *info, bool is_logic)
{
    if (!is_logic && (!evr_deferral_is_of_this_process() || !evr_calls_are_watched() ||
                      !evr_is_observed() || is_for_other_thread(info)))
        return false;
    const bool is_own = is_logic && signals.sending == info->si_signo && info->si_pid == getpid();
    if (evr_deferral_is_replayed() && !is_own) {
        if (ends_replay(info))
            evr_signal_act_by_default(info->si_signo);
        return true;
    }
    if (is_interruption(info->si_signo))
        evr_deferral_note_interruption();
    return evr_pending_signals_add(&(evr_pending_signal){*info, is_own});
}

static void stand_in(int number, siginfo_t *info, void *context)
{
    EVR_KEEP_ERRNO;
    ucontext_t *interrupted = context;
    const bool was_in_evr = evr_own_calls_begin(), is_logic = evr_calls_are_captured_here();
    if (evr_is_nudge(info) && !is_logic) {
        /* The session has stopped. */
        sigset_t all;
        sigfillset(&all);
        evr_pending_signals_hand_back(&all);
        evr_nudges_turn_off();
    } else if (evr_is_nudge(info)) {
        evr_deferral_take_nudge(interrupted, was_in_evr);
    } else if (take_arrival(info, is_logic)) {
        if (is_logic)
            evr_deferral_follow_process();
        if (is_logic && !evr_deferral_is_replayed())
            evr_deferral_run_if_due(interrupted, was_in_evr);
        if (evr_pending_signals_any() && signals.sending != number)
            evr_nudges_turn_on(number);
    } else {
        sigset_t mask = interrupted->uc_sigmask;
        evr_handler_add_mask(number, &mask);
        evr_handler_run(info, context, &mask, false);
    }
    evr_own_calls_end(&was_in_evr);
}

static void follow_mask(void)
{
    pthread_sigmask(SIG_SETMASK, NULL, &signals.blocked);
    sigset_t wanted = signals.blocked;
    evr_nudges_unblock_in(&wanted);
    if (memcmp(&wanted, &signals.blocked, sizeof wanted) != 0)
        pthread_sigmask(SIG_SETMASK, &wanted, NULL);
}

static void follow_action(int number)
{
    if (!evr_handler_take_over(number))
        return;
    evr_deferral_follow_process();
    evr_calls_watch(evr_deferral_watch_call);
}

void evr_signals_begin(void)
{
    evr_deferral_begin();
    evr_handlers_use(stand_in);
    evr_calls_watch(NULL);
    follow_mask();
    for (int number = 1; number < NSIG; number++)
        if (evr_is_own_function((evr_function)evr_handler_of(number).sa_handler))
            follow_action(number);
}

void evr_signals_follow_action(const evr_call *call, int number)
{
    EVR_KEEP_ERRNO;
    if (call->is_captured)
        follow_action(number);
}

void evr_signals_follow_timer(const evr_call *call, int number)
{
    EVR_KEEP_ERRNO;
    if (!call->is_captured || number < 1 || number >= NSIG)
        return;
    evr_handler_note_timer(number);
    if (evr_handler_of(number).sa_handler == SIG_DFL)
        follow_action(number);
}

void evr_signals_follow_mask(const evr_call *call)
{
    EVR_KEEP_ERRNO;
    if (call->is_captured)
        follow_mask();
}

void evr_signals_sending(const evr_call *call, int number)
{
    if (call->is_captured)
        signals.sending = number;
}
