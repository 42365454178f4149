/* The calls that set what a signal does, block it, or wait for it. */
#include "capture/families.h"
#include "capture/frames.h"
#include "capture/handlers.h"
#include "capture/signal_info.h"
#include "capture/signals.h"
#include "capture/unset_timers.h"

/* Until end_change, no signal can reach a handler that has no stand-in yet. */
static void begin_change(evr_call *call, sigset_t *before)
{
    sigset_t all;
    sigfillset(&all);
    evr_signals_deliver(call);
    if (call->is_captured)
        pthread_sigmask(SIG_SETMASK, &all, before);
}

static void end_change(const evr_call *call, int number, const sigset_t *before)
{
    evr_signals_follow_action(call, number);
    if (call->is_captured)
        pthread_sigmask(SIG_SETMASK, before, NULL);
}

EVR_WRAPPER(int, sigaction, (int number, const struct sigaction *action, struct sigaction *old))
{
    EVR_CALL(sigaction);
    sigset_t before;
    if (action)
        begin_change(&call, &before);
    const int status = EVR_REAL(sigaction)(number, action, old);
    if (status == 0 && old)
        evr_handler_reveal(number, old);
    if (action)
        end_change(&call, number, &before);
    return status;
}

static sighandler_t reveal(int number, sighandler_t handler)
{
    struct sigaction action = {.sa_handler = handler};
    if (handler != SIG_ERR)
        evr_handler_reveal(number, &action);
    return action.sa_handler;
}

#define DEFINE_SIGNAL(name)                                                                        \
    EVR_WRAPPER(sighandler_t, name, (int number, sighandler_t handler))                            \
    {                                                                                              \
        EVR_CALL(name);                                                                            \
        sigset_t before;                                                                           \
        begin_change(&call, &before);                                                              \
        const sighandler_t old = reveal(number, EVR_REAL(name)(number, handler));                  \
        end_change(&call, number, &before);                                                        \
        return old;                                                                                \
    }

DEFINE_SIGNAL(signal)
DEFINE_SIGNAL(sysv_signal)

/* This one changes the mask too. */
EVR_WRAPPER(sighandler_t, sigset, (int number, sighandler_t handler))
{
    EVR_CALL(sigset);
    evr_signals_deliver(&call);
    const sighandler_t old = reveal(number, EVR_REAL(sigset)(number, handler));
    evr_signals_follow_action(&call, number);
    evr_signals_follow_mask(&call);
    return old;
}

#define DEFINE_MASKING(name, parameters, arguments)                                                \
    EVR_WRAPPER(int, name, parameters)                                                             \
    {                                                                                              \
        EVR_CALL(name);                                                                            \
        evr_signals_deliver(&call);                                                                \
        const int result = EVR_REAL_WITH(name, arguments);                                         \
        evr_signals_follow_mask(&call);                                                            \
        return result;                                                                             \
    }

DEFINE_MASKING(sigprocmask, (int how, const sigset_t *set, sigset_t *old), (how, set, old))
DEFINE_MASKING(pthread_sigmask, (int how, const sigset_t *set, sigset_t *old), (how, set, old))
DEFINE_MASKING(sigblock, (int bits), (bits))
DEFINE_MASKING(sigsetmask, (int bits), (bits))
DEFINE_MASKING(sighold, (int number), (number))
DEFINE_MASKING(sigrelse, (int number), (number))

EVR_WRAPPER(int, sigpending, (sigset_t * set))
{
    EVR_CALL(sigpending);
    const int status = EVR_REAL(sigpending)(set);
    /* The kernel has no more signals than this holds. */
    uint64_t bits;
    if (status != 0 || !call.is_captured)
        return status;
    memcpy(&bits, set, sizeof bits);
    bits = (uint64_t)EVR_CALL_POLL(call.function, 0, bits);
    memcpy(set, &bits, sizeof bits);
    return 0;
}

/* Each of these returns only when a handler has run. */
#define DEFINE_PAUSE(name, parameters, arguments)                                                  \
    EVR_WRAPPER(int, name, parameters)                                                             \
    {                                                                                              \
        EVR_CALL(name);                                                                            \
        if (!call.is_captured)                                                                     \
            return EVR_REAL_WITH(name, arguments);                                                 \
        evr_call_end_frame(&call, EVR_FRAME_BY_WAITING);                                           \
        const int error =                                                                          \
            (int)EVR_CALL_POLL("pause", EINTR, (EVR_REAL_WITH(name, arguments), errno));           \
        errno = error;                                                                             \
        return -1;                                                                                 \
    }

DEFINE_PAUSE(pause, (void), ())
DEFINE_PAUSE(sigsuspend, (const sigset_t *mask), (mask))
DEFINE_PAUSE(sigpause, (int bits), (bits))
DEFINE_PAUSE(__xpg_sigpause, (int number), (number))

/* The program may have sent it to itself, and must not get it again once it unblocks it. */
static void discard_live(int number)
{
    EVR_KEEP_ERRNO;
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    sigtimedwait(&only, NULL, &(struct timespec){0});
}

/* As sigtimedwait. */
static int take_signal(evr_call *call, const sigset_t *set, siginfo_t *info,
                       const struct timespec *timeout)
{
    if (!timeout || timeout->tv_sec || timeout->tv_nsec)
        evr_call_end_frame(call, EVR_FRAME_BY_WAITING);
    sigset_t wanted = *set;
    evr_nudges_unblock_in(&wanted);
    const int number = (int)EVR_READ_IN(call, EVR_FORM_POLL, "sigwait", -1, NULL, 0,
                                        sigtimedwait(&wanted, info, timeout));
    /* A result that has been left out has no errno. */
    if (number < 0 && call->is_replayed && errno != EINVAL && errno != EINTR)
        errno = timeout ? EAGAIN : EINTR;
    if (number > 0 && call->is_replayed) {
        discard_live(number);
        evr_unset_timers_follow_signal(number);
    }
    if (number > 0 && info) {
        info->si_signo = number;
        evr_signal_info_read(call, info);
    }
    return number;
}

EVR_WRAPPER(int, sigtimedwait,
            (const sigset_t *set, siginfo_t *info, const struct timespec *timeout))
{
    EVR_CALL(sigtimedwait);
    return call.is_captured ? take_signal(&call, set, info, timeout)
                            : EVR_REAL(sigtimedwait)(set, info, timeout);
}

EVR_WRAPPER(int, sigwaitinfo, (const sigset_t *set, siginfo_t *info))
{
    EVR_CALL(sigwaitinfo);
    return call.is_captured ? take_signal(&call, set, info, NULL)
                            : EVR_REAL(sigwaitinfo)(set, info);
}

EVR_WRAPPER(int, sigwait, (const sigset_t *set, int *number))
{
    EVR_CALL(sigwait);
    if (!call.is_captured)
        return EVR_REAL(sigwait)(set, number);
    EVR_KEEP_ERRNO;
    while ((*number = take_signal(&call, set, NULL, NULL)) < 0)
        if (errno != EINTR)
            return errno;
    return 0;
}

#define DEFINE_JUMP(name)                                                                          \
    EVR_WRAPPER(void, name, (void *place, int value))                                              \
    {                                                                                              \
        evr_signals_jump();                                                                        \
        EVR_REAL(name)(place, value);                                                              \
    }

DEFINE_JUMP(longjmp)
DEFINE_JUMP(_longjmp)
DEFINE_JUMP(siglongjmp)
DEFINE_JUMP(__longjmp_chk)

void evr_capture_signals(void)
{
    /* clang-format off */
    static const evr_interception table[] = {
        EVR_WRAPS(sigaction) EVR_WRAPS_AS(__sigaction, sigaction) EVR_WRAPS(signal)
        EVR_WRAPS_AS(bsd_signal, signal) EVR_WRAPS_AS(ssignal, signal) EVR_WRAPS(sysv_signal)
        EVR_WRAPS_AS(__sysv_signal, sysv_signal) EVR_WRAPS(sigset) EVR_WRAPS(sigprocmask)
        EVR_WRAPS(pthread_sigmask) EVR_WRAPS(sigblock) EVR_WRAPS(sigsetmask) EVR_WRAPS(sighold)
        EVR_WRAPS(sigrelse) EVR_WRAPS(sigpending) EVR_WRAPS(pause) EVR_WRAPS(sigsuspend)
        EVR_WRAPS(sigpause) EVR_WRAPS(__xpg_sigpause) EVR_WRAPS(sigtimedwait) EVR_WRAPS(sigwaitinfo)
        EVR_WRAPS(sigwait) EVR_WRAPS(longjmp) EVR_WRAPS(_longjmp) EVR_WRAPS(siglongjmp)
        EVR_WRAPS(__longjmp_chk)};
    /* clang-format on */
    evr_intercept(table, EVR_COUNT_OF(table), EVR_OWN_CODE);
    evr_signals_begin();
}
