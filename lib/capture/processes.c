/* The calls that give a process id, or that act on the process that has one. */
#include "base/own_calls.h"
#include "capture/families.h"
#include "capture/forks.h"
#include "capture/handlers.h"
#include "capture/ids.h"
#include "capture/signals.h"
#include "stream/captured_names.h"
#include "stream/hooks.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* evr's own calls may come here too, and have live ids. */
static pid_t live_id(const evr_call *call, pid_t id)
{
    return call->was_nested ? id : evr_id_live(id);
}

static pid_t read_id(evr_call *call, const char *name, pid_t live)
{
    return call->was_nested ? live : evr_id_read(call, name, live);
}

#define DEFINE_GETTER(name, parameters, arguments)                                                 \
    EVR_WRAPPER(pid_t, name, parameters)                                                           \
    {                                                                                              \
        EVR_CALL(name);                                                                            \
        return read_id(&call, call.function, EVR_REAL_WITH(name, arguments));                      \
    }

DEFINE_GETTER(getpid, (void), ())
DEFINE_GETTER(gettid, (void), ())
DEFINE_GETTER(setsid, (void), ())

/* These name other processes, even if one had the program's own id in the recorded run. */
#define DEFINE_RELATIVE(name, parameters, arguments)                                               \
    EVR_WRAPPER(pid_t, name, parameters)                                                           \
    {                                                                                              \
        EVR_CALL(name);                                                                            \
        if (call.is_captured || call.was_nested)                                                   \
            return (pid_t)EVR_CALL_VALUE(call.function, EVR_REAL_WITH(name, arguments));           \
        return evr_id_shown(EVR_REAL_WITH(name, arguments));                                       \
    }

DEFINE_RELATIVE(getppid, (void), ())
DEFINE_RELATIVE(getpgrp, (void), ())
DEFINE_RELATIVE(getpgid, (pid_t id), (live_id(&call, id)))
DEFINE_RELATIVE(getsid, (pid_t id), (live_id(&call, id)))

/* The call is made in a replay too, on the live id, and gives its recorded result. */
static int read_status(evr_call *call, int status)
{
    const int error = errno;
    const int64_t failure =
        EVR_READ_IN(call, EVR_FORM_VALUE, call->function, 0, NULL, 0, status ? error : 0);
    errno = failure ? (int)failure : error;
    return failure ? -1 : 0;
}

/* Nobody would continue a process that a replay has stopped. */
static int signal_to_send(evr_call *call, int number, bool is_to_self)
{
    evr_signals_deliver(call);
    if (call->is_captured && number && !is_to_self) {
        evr_check_int(EVR_SIGNAL_CHECK, number, evr_call_site(call));
        evr_forks_note_signal();
    }
    evr_signals_sending(call, is_to_self ? number : 0);
    const bool would_stop = call->is_replayed && evr_signal_stops(number) &&
                            (!is_to_self || evr_handler_of(number).sa_handler == SIG_DFL);
    return would_stop ? 0 : number;
}

static int sent(const evr_call *call, int result)
{
    evr_signals_sending(call, 0);
    return result;
}

/* As kill. In a replay the process's group has the tool in it, and may have others. */
static pid_t target_of(const evr_call *call, pid_t id)
{
    if (call->was_nested || !evr_ids_are_recorded())
        return id;
    if (id == -1)
        return EVR_NO_PROCESS;
    const pid_t live = evr_id_live(id);
    return live == 0 || live == -getpgrp() ? getpid() : live;
}

EVR_WRAPPER(int, kill, (pid_t id, int number))
{
    EVR_CALL(kill);
    const pid_t target = target_of(&call, id);
    /* A replay cannot tell whether a group that is named by its number was the program's own. */
    number = signal_to_send(&call, number, id == 0 || (id > 0 && target == getpid()));
    return read_status(&call, sent(&call, EVR_REAL(kill)(target, number)));
}

EVR_WRAPPER(int, killpg, (pid_t group, int number))
{
    EVR_CALL(killpg);
    if (group < 0)
        return EVR_REAL(killpg)(group, number);
    const pid_t target = target_of(&call, -group);
    number = signal_to_send(&call, number, group == 0);
    return read_status(&call, sent(&call, kill(target, number)));
}

EVR_WRAPPER(int, sigqueue, (pid_t id, int number, union sigval value))
{
    EVR_CALL(sigqueue);
    const pid_t target = live_id(&call, id);
    number = signal_to_send(&call, number, target == getpid());
    return read_status(&call, sent(&call, EVR_REAL(sigqueue)(target, number, value)));
}

static int signal_thread(evr_call *call, pid_t process, pid_t thread, int number)
{
    const pid_t target = live_id(call, thread);
    number = signal_to_send(call, number, target == gettid());
    return read_status(call, sent(call, tgkill(live_id(call, process), target, number)));
}

EVR_WRAPPER(int, tgkill, (pid_t process, pid_t thread, int number))
{
    EVR_CALL(tgkill);
    return call.was_nested ? EVR_REAL(tgkill)(process, thread, number)
                           : signal_thread(&call, process, thread, number);
}

EVR_WRAPPER(int, raise, (int number))
{
    EVR_CALL(raise);
    return sent(&call, EVR_REAL(raise)(signal_to_send(&call, number, true)));
}

EVR_WRAPPER(int, pthread_kill, (pthread_t thread, int number))
{
    EVR_CALL(pthread_kill);
    number = signal_to_send(&call, number, pthread_equal(thread, pthread_self()));
    return sent(&call, EVR_REAL(pthread_kill)(thread, number));
}

#define DEFINE_SETTER(name, parameters, arguments)                                                 \
    EVR_WRAPPER(int, name, parameters)                                                             \
    {                                                                                              \
        EVR_CALL(name);                                                                            \
        return read_status(&call, EVR_REAL_WITH(name, arguments));                                 \
    }

DEFINE_SETTER(setpgid, (pid_t id, pid_t group), (live_id(&call, id), live_id(&call, group)))
DEFINE_SETTER(setpriority, (int kind, id_t id, int priority),
              (kind, kind == PRIO_USER ? id : (id_t)live_id(&call, (pid_t)id), priority))
DEFINE_SETTER(sched_setaffinity, (pid_t id, size_t size, const void *set),
              (live_id(&call, id), size, set))
DEFINE_SETTER(sched_setscheduler, (pid_t id, int policy, const void *settings),
              (live_id(&call, id), policy, settings))
DEFINE_SETTER(sched_setparam, (pid_t id, const void *settings), (live_id(&call, id), settings))
DEFINE_SETTER(prlimit, (pid_t id, int resource, const void *limit, void *old),
              (live_id(&call, id), resource, limit, old))

EVR_WRAPPER(int, sched_getaffinity, (pid_t id, size_t size, void *out))
{
    EVR_CALL(sched_getaffinity);
    return EVR_CALL_FILLS(call.function, out, size,
                          EVR_REAL(sched_getaffinity)(live_id(&call, id), size, out));
}

/* A descriptor's owner gets signals from it. */
EVR_WRAPPER(int, fcntl, (int file, int command, intptr_t argument))
{
    if (command == F_SETOWN && !evr_makes_own_calls)
        argument = evr_id_live((pid_t)argument);
    const int result = EVR_REAL(fcntl)(file, command, argument);
    if (command == F_GETOWN && !evr_makes_own_calls && result > 0)
        return evr_id_shown(result);
    return result;
}

EVR_WRAPPER(int, pidfd_open, (pid_t id, unsigned flags))
{
    EVR_CALL(pidfd_open);
    return EVR_REAL(pidfd_open)(live_id(&call, id), flags);
}

/* The C library long had no functions for these. */
EVR_WRAPPER(long, syscall, (long number, long a, long b, long c, long d, long e, long f))
{
    if (number != SYS_getpid && number != SYS_gettid && number != SYS_kill && number != SYS_tkill &&
        number != SYS_tgkill && number != SYS_pidfd_open)
        return EVR_REAL(syscall)(number, a, b, c, d, e, f);
    EVR_CALL(syscall);
    if (number == SYS_getpid || number == SYS_gettid)
        return read_id(&call, number == SYS_getpid ? "getpid" : "gettid",
                       (pid_t)EVR_REAL(syscall)(number, 0, 0, 0, 0, 0, 0));
    if (number == SYS_tgkill)
        return signal_thread(&call, (pid_t)a, (pid_t)b, (int)c);
    const long result = EVR_REAL(syscall)(number, target_of(&call, (pid_t)a), b, 0, 0, 0, 0);
    return number == SYS_pidfd_open ? result : read_status(&call, (int)result);
}

void evr_capture_processes(void)
{
    /* clang-format off */
    static const evr_interception table[] = {
        EVR_WRAPS(getpid) EVR_WRAPS(gettid) EVR_WRAPS(setsid) EVR_WRAPS(getppid) EVR_WRAPS(getpgrp)
        EVR_WRAPS(getpgid) EVR_WRAPS(getsid) EVR_WRAPS(kill) EVR_WRAPS(killpg) EVR_WRAPS(sigqueue)
        EVR_WRAPS(tgkill) EVR_WRAPS(raise) EVR_WRAPS_AS(gsignal, raise) EVR_WRAPS(pthread_kill)
        EVR_WRAPS(setpgid) EVR_WRAPS(setpriority) EVR_WRAPS(sched_setaffinity)
        EVR_WRAPS(sched_getaffinity) EVR_WRAPS(sched_setscheduler) EVR_WRAPS(sched_setparam)
        EVR_WRAPS_64(prlimit) EVR_WRAPS(pidfd_open)
        EVR_WRAPS_64(fcntl) EVR_WRAPS(syscall)};
    /* clang-format on */
    evr_ids_begin(evr_current_supplier());
    evr_intercept(table, EVR_COUNT_OF(table), EVR_OWN_CODE);
}
