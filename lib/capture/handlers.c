#include "capture/handlers.h"

#include "base/own_calls.h"
#include "platform/signals.h"

#include <stdatomic.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

enum {
    /* Few programs use it, a stray one is ignored, and debuggers pass it on in silence. */
    NUDGE_SIGNAL = SIGURG,
    NUDGE_NS = 1000000
};

static struct {
    evr_signal_handler stand_in;
    struct sigaction actions[NSIG]; /* the program's, where the kernel has the stand-in */
    sigset_t of_timers;
} handlers;

static struct {
    pid_t thread; /* that the timer is for */
    timer_t timer;
    atomic_bool are_on;
} nudges;

void evr_handlers_use(evr_signal_handler stand_in)
{
    handlers.stand_in = stand_in;
}

static bool is_function(const struct sigaction *action)
{
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

/* Not on the program's alternate stack, which may be too small for recording. */
static void install_stand_in(int number, int flags)
{
    struct sigaction action = {.sa_sigaction = handlers.stand_in,
                               .sa_flags = SA_SIGINFO |
                                           (flags & (SA_RESTART | SA_NOCLDSTOP | SA_NOCLDWAIT))};
    sigfillset(&action.sa_mask);
    sigaction(number, &action, NULL);
}

void evr_handler_reveal(int number, struct sigaction *action)
{
    if (action->sa_sigaction != handlers.stand_in || !handlers.stand_in)
        return;
    /* siginterrupt changes this one flag. */
    const int restarts = action->sa_flags & SA_RESTART;
    *action = handlers.actions[number];
    action->sa_flags = (action->sa_flags & ~SA_RESTART) | restarts;
}

struct sigaction evr_handler_of(int number)
{
    struct sigaction action = {0};
    sigaction(number, NULL, &action);
    evr_handler_reveal(number, &action);
    return action;
}

bool evr_handler_take_over(int number)
{
    if (number < 1 || number >= NSIG || evr_signal_is_of_crash(number))
        return false;
    const struct sigaction action = evr_handler_of(number);
    if (!is_function(&action) &&
        !(action.sa_handler == SIG_DFL && sigismember(&handlers.of_timers, number)))
        return false;
    handlers.actions[number] = action;
    install_stand_in(number, action.sa_flags);
    return true;
}

void evr_handler_note_timer(int number)
{
    sigaddset(&handlers.of_timers, number);
}

void evr_handler_add_mask(int number, sigset_t *mask)
{
    const struct sigaction *action = &handlers.actions[number];
    sigorset(mask, mask, &action->sa_mask);
    if (!(action->sa_flags & SA_NODEFER))
        sigaddset(mask, number);
    evr_nudges_unblock_in(mask);
}

bool evr_signal_stops(int number)
{
    return number == SIGSTOP || number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

void evr_signal_act_by_default(int number)
{
    if (evr_signal_stops(number))
        return;
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    signal(number, SIG_DFL);
    raise(number);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
}

typedef struct invocation {
    struct sigaction action;
    siginfo_t *info;
    void *context;
} invocation;

static void invoke(void *argument)
{
    const invocation *self = argument;
    if (self->action.sa_flags & SA_SIGINFO)
        self->action.sa_sigaction(self->info->si_signo, self->info, self->context);
    else
        self->action.sa_handler(self->info->si_signo);
}

void evr_handler_run(siginfo_t *info, void *context, const sigset_t *mask, bool is_captured)
{
    const int number = info->si_signo;
    /* A library that has taken the signal since may pass it on to the stand-in that it found. */
    invocation self = {is_captured ? evr_handler_of(number) : handlers.actions[number], info,
                       context};
    if (self.action.sa_handler == SIG_DFL)
        evr_signal_act_by_default(number);
    if (!is_function(&self.action))
        return;
    if ((unsigned)self.action.sa_flags & SA_RESETHAND) {
        signal(number, SIG_DFL);
        evr_handler_take_over(number);
    }
    ucontext_t here;
    if (!context && self.action.sa_flags & SA_SIGINFO && getcontext(&here) == 0)
        self.context = &here;
    pthread_sigmask(SIG_SETMASK, mask, NULL);
    if (!is_captured) {
        invoke(&self);
        return;
    }
    evr_makes_own_calls = false;
    evr_signal_run_in_order(invoke, &self);
    evr_makes_own_calls = true;
}

void evr_nudges_prepare(void)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = NUDGE_SIGNAL,
                             .sigev_value.sival_ptr = &nudges};
    event._sigev_un._tid = gettid();
    if (nudges.thread == gettid() || timer_create(CLOCK_MONOTONIC, &event, &nudges.timer) != 0)
        return;
    nudges.thread = gettid();
    nudges.are_on = false;
}

void evr_nudges_turn_on(int for_number)
{
    if (!nudges.thread || atomic_exchange(&nudges.are_on, true))
        return;
    handlers.actions[NUDGE_SIGNAL] = evr_handler_of(NUDGE_SIGNAL);
    install_stand_in(NUDGE_SIGNAL, evr_handler_of(for_number).sa_flags & SA_RESTART);
    timer_settime(nudges.timer, 0, &(struct itimerspec){{0, NUDGE_NS}, {0, NUDGE_NS}}, NULL);
}

void evr_nudges_turn_off(void)
{
    if (!nudges.are_on)
        return;
    timer_settime(nudges.timer, 0, &(struct itimerspec){{0}, {0}}, NULL);
    nudges.are_on = false;
}

bool evr_is_nudge(const siginfo_t *info)
{
    return info->si_signo == NUDGE_SIGNAL && info->si_code == SI_TIMER &&
           info->si_value.sival_ptr == &nudges;
}

void evr_nudges_unblock_in(sigset_t *mask)
{
    if (!is_function(&handlers.actions[NUDGE_SIGNAL]))
        sigdelset(mask, NUDGE_SIGNAL);
}
