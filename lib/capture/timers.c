/* Timers that send signals. A replay never sets one, since it has their signals on record. */
#include "capture/families.h"
#include "capture/ids.h"
#include "capture/signal_info.h"
#include "capture/signals.h"
#include "capture/unset_timers.h"

#include <sys/time.h>
#include <time.h>

typedef struct timer_entry {
    timer_t id;
    int signal; /* or 0 */
} timer_entry;

/* Those of the logic thread, but for the ones that start threads. */
static EVR_ARRAY(timer_entry) timers;

static int signal_of(int which)
{
    static const int signals[] = {
        [ITIMER_REAL] = SIGALRM, [ITIMER_VIRTUAL] = SIGVTALRM, [ITIMER_PROF] = SIGPROF};
    return (size_t)which < EVR_COUNT_OF(signals) ? signals[which] : 0;
}

static void prepare_to_set(evr_call *call, int signal)
{
    evr_signals_deliver(call);
    evr_signals_follow_timer(call, signal);
}

static void follow_interval_timer(const evr_call *call, int which, struct itimerval value)
{
    struct itimerspec setting;
    TIMEVAL_TO_TIMESPEC(&value.it_value, &setting.it_value);
    TIMEVAL_TO_TIMESPEC(&value.it_interval, &setting.it_interval);
    evr_unset_timers_follow(call, (evr_timer_id){EVR_INTERVAL_TIMER, which, signal_of(which)},
                            setting, false);
}

/* For a call that fills in `old` if it succeeds. */
static int read_old(evr_call *call, int64_t status, void *old, size_t size)
{
    if (status == 0 && old)
        (void)EVR_READ_IN(call, EVR_FORM_BLOB, "timer, time left", 0, old, size, size);
    return (int)status;
}

EVR_WRAPPER(unsigned, alarm, (unsigned after_s))
{
    EVR_CALL(alarm);
    prepare_to_set(&call, SIGALRM);
    const int64_t left_s = EVR_CALL_POLL(call.function, 0, EVR_REAL(alarm)(after_s));
    follow_interval_timer(&call, ITIMER_REAL, (struct itimerval){.it_value.tv_sec = after_s});
    return (unsigned)left_s;
}

EVR_WRAPPER(useconds_t, ualarm, (useconds_t after_us, useconds_t every_us))
{
    EVR_CALL(ualarm);
    prepare_to_set(&call, SIGALRM);
    const int64_t left_us = EVR_CALL_POLL(call.function, 0, EVR_REAL(ualarm)(after_us, every_us));
    follow_interval_timer(&call, ITIMER_REAL, (struct itimerval){{0, every_us}, {0, after_us}});
    return (useconds_t)left_us;
}

EVR_WRAPPER(int, setitimer, (int which, const struct itimerval *value, struct itimerval *old))
{
    EVR_CALL(setitimer);
    prepare_to_set(&call, signal_of(which));
    const int64_t status = EVR_CALL_POLL(call.function, 0, EVR_REAL(setitimer)(which, value, old));
    if (status == 0)
        follow_interval_timer(&call, which, value ? *value : (struct itimerval){0});
    return read_old(&call, status, old, sizeof *old);
}

EVR_WRAPPER(int, getitimer, (int which, struct itimerval *left))
{
    EVR_CALL(getitimer);
    return read_old(&call, EVR_REAL(getitimer)(which, left), left, sizeof *left);
}

static timer_entry *find_timer(const evr_call *call, timer_t id)
{
    for (size_t i = 0; call->is_captured && i < timers.count; i++)
        if (timers.items[i].id == id)
            return &timers.items[i];
    return NULL;
}

static evr_timer_id id_of(const timer_entry *entry)
{
    return (evr_timer_id){EVR_POSIX_TIMER, (intptr_t)entry->id, entry->signal};
}

EVR_WRAPPER(int, timer_create, (clockid_t clock, const struct sigevent *wanted, timer_t *id))
{
    EVR_CALL(timer_create);
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGALRM};
    if (wanted)
        event = *wanted;
    if (event.sigev_notify == SIGEV_THREAD_ID)
        event._sigev_un._tid = evr_id_live(event._sigev_un._tid);
    const int status = EVR_REAL(timer_create)(clock, wanted ? &event : NULL, id);
    if (status != 0 || !call.is_captured || event.sigev_notify == SIGEV_THREAD)
        return status;
    timer_entry *entry = EVR_ARRAY_PUSH(&timers);
    if (entry)
        *entry = (timer_entry){*id, event.sigev_notify == SIGEV_NONE ? 0 : event.sigev_signo};
    evr_signal_info_add_value(wanted ? event.sigev_value : (union sigval){.sival_ptr = *id});
    return 0;
}

EVR_WRAPPER(int, timer_delete, (timer_t id))
{
    EVR_CALL(timer_delete);
    evr_signals_deliver(&call);
    timer_entry *entry = find_timer(&call, id);
    if (entry) {
        evr_unset_timers_follow(&call, id_of(entry), (struct itimerspec){0}, false);
        *entry = timers.items[--timers.count];
    }
    return EVR_REAL(timer_delete)(id);
}

EVR_WRAPPER(int, timer_settime,
            (timer_t id, int flags, const struct itimerspec *value, struct itimerspec *old));

static int set_for_real(const evr_call *call, timer_t id, int flags, const struct itimerspec *value,
                        struct itimerspec *old)
{
    const struct itimerspec real = evr_real_timer_setting(call, value, flags & TIMER_ABSTIME);
    return EVR_REAL(timer_settime)(id, flags, value ? &real : NULL, old);
}

static int wrapped_timer_settime(timer_t id, int flags, const struct itimerspec *value,
                                 struct itimerspec *old)
{
    EVR_CALL(timer_settime);
    const timer_entry *entry = find_timer(&call, id);
    const bool is_absolute = flags & TIMER_ABSTIME;
    if (!entry)
        return read_old(&call, set_for_real(&call, id, flags, value, old), old, sizeof *old);
    const evr_timer_id timer = id_of(entry);
    prepare_to_set(&call, timer.signal);
    const int64_t status =
        EVR_CALL_POLL(call.function, 0, set_for_real(&call, id, flags, value, old));
    if (status == 0 && value)
        evr_unset_timers_follow(&call, timer, *value, is_absolute);
    return read_old(&call, status, old, sizeof *old);
}

EVR_WRAPPER(int, timer_gettime, (timer_t id, struct itimerspec *left))
{
    EVR_CALL(timer_gettime);
    return read_old(&call, EVR_REAL(timer_gettime)(id, left), left, sizeof *left);
}

EVR_WRAPPER(int, timer_getoverrun, (timer_t id))
{
    EVR_CALL(timer_getoverrun);
    return (int)EVR_CALL_POLL(call.function, 0, EVR_REAL(timer_getoverrun)(id));
}

void evr_capture_timers(void)
{
    /* clang-format off */
    static const evr_interception table[] = {
        EVR_WRAPS(alarm) EVR_WRAPS(ualarm) EVR_WRAPS(setitimer) EVR_WRAPS(getitimer)
        EVR_WRAPS(timer_create) EVR_WRAPS(timer_delete) EVR_WRAPS(timer_settime)
        EVR_WRAPS(timer_gettime) EVR_WRAPS(timer_getoverrun)};
    /* clang-format on */
    evr_intercept(table, EVR_COUNT_OF(table), EVR_OWN_CODE);
}
