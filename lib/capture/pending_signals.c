#include "capture/pending_signals.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    PENDING_MAX = 1024
};

static struct {
    atomic_flag lock;
    _Atomic size_t count;
    evr_pending_signal items[PENDING_MAX];
} pending;

static void lock(void)
{
    while (atomic_flag_test_and_set(&pending.lock)) {
    }
}

static void unlock(void)
{
    atomic_flag_clear(&pending.lock);
}

bool evr_pending_signals_any(void)
{
    return atomic_load_explicit(&pending.count, memory_order_relaxed);
}

bool evr_pending_signals_add(const evr_pending_signal *arrival)
{
    const int number = arrival->info.si_signo;
    bool is_there = false;
    lock();
    for (size_t i = 0; number < SIGRTMIN && i < pending.count; i++)
        is_there |=
            pending.items[i].info.si_signo == number && pending.items[i].is_own == arrival->is_own;
    const bool is_added = !is_there && pending.count < PENDING_MAX;
    if (is_added)
        pending.items[pending.count++] = *arrival;
    unlock();
    return is_there || is_added;
}

bool evr_pending_signals_take(evr_pending_signal *arrival)
{
    lock();
    const bool has_one = pending.count;
    if (has_one) {
        *arrival = pending.items[0];
        memmove(pending.items, pending.items + 1, --pending.count * sizeof *arrival);
    }
    unlock();
    return has_one;
}

void evr_pending_signals_hand_back(const sigset_t *blocked)
{
    size_t kept = 0;
    lock();
    for (size_t i = 0; i < pending.count; i++) {
        const siginfo_t *info = &pending.items[i].info;
        if (sigismember(blocked, info->si_signo))
            syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), info->si_signo, info);
        else
            pending.items[kept++] = pending.items[i];
    }
    pending.count = kept;
    unlock();
}
