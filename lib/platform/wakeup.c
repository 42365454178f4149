/* The descriptor is an epoll instance that holds an eventfd for signals and a timerfd.
 *
 * A fork shares all three with the child, which could then take its parent's signals or move its
 * timer. So every wakeup is in one list, and the child replaces their files. */
#include "platform/wakeup.h"

#include "base/error.h"
#include "base/own_calls.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum {
    NS_PER_S = 1000000000
};

typedef struct files {
    int set, signal, timer;
} files;

struct evr_wakeup {
    files files;
    bool timer_is_set;
    atomic_uint holders;
    evr_wakeup *next;
};

static const files NO_FILES = {-1, -1, -1};
static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static evr_wakeup *list;

static void close_file(int file)
{
    EVR_KEEP_ERRNO;
    if (file >= 0)
        close(file);
}

static void close_files(files each)
{
    close_file(each.set);
    close_file(each.signal);
    close_file(each.timer);
}

static bool watch(int set, int operation, int file)
{
    return file >= 0 &&
           epoll_ctl(set, operation, file, &(struct epoll_event){.events = EPOLLIN}) == 0;
}

static files open_files(void)
{
    files made = {.set = epoll_create1(EPOLL_CLOEXEC),
                  .signal = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                  .timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK)};
    if (made.set >= 0 && watch(made.set, EPOLL_CTL_ADD, made.signal) &&
        watch(made.set, EPOLL_CTL_ADD, made.timer))
        return made;
    close_files(made);
    return NO_FILES;
}

/* A daemon may have closed all that it inherited, and the numbers may be other files' by now. */
static bool are_still_ours(files each)
{
    return watch(each.set, EPOLL_CTL_MOD, each.signal) &&
           watch(each.set, EPOLL_CTL_MOD, each.timer);
}

static files replace_files(files old)
{
    if (!are_still_ours(old))
        return NO_FILES;
    close_file(old.signal);
    close_file(old.timer);
    const files fresh = open_files();
    if (fresh.set < 0 || dup3(fresh.set, old.set, O_CLOEXEC) < 0) {
        close_files(fresh);
        close_file(old.set);
        return NO_FILES;
    }
    close_file(fresh.set);
    return (files){old.set, fresh.signal, fresh.timer};
}

static void lock(void)
{
    pthread_mutex_lock(&list_lock);
}

static void unlock(void)
{
    pthread_mutex_unlock(&list_lock);
}

static void renew_in_child(void)
{
    EVR_OWN_CALLS;
    EVR_KEEP_ERRNO;
    for (evr_wakeup *wakeup = list; wakeup; wakeup = wakeup->next) {
        wakeup->files = replace_files(wakeup->files);
        wakeup->holders = 0;
        evr_wakeup_signal(wakeup);
    }
    unlock();
}

static void follow_forks(void)
{
    pthread_atfork(lock, unlock, renew_in_child);
}

evr_wakeup *evr_wakeup_create(void)
{
    EVR_OWN_CALLS;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, follow_forks);
    evr_wakeup *wakeup = calloc(1, sizeof *wakeup);
    if (!wakeup) {
        errno = ENOMEM;
        return NULL;
    }
    wakeup->files = open_files();
    if (wakeup->files.set < 0) {
        EVR_KEEP_ERRNO;
        free(wakeup);
        return NULL;
    }
    lock();
    wakeup->next = list;
    list = wakeup;
    unlock();
    return wakeup;
}

void evr_wakeup_destroy(evr_wakeup *wakeup)
{
    EVR_OWN_CALLS;
    if (!wakeup)
        return;
    EVR_KEEP_ERRNO;
    while (wakeup->holders)
        sched_yield();
    lock();
    evr_wakeup **place = &list;
    while (*place != wakeup)
        place = &(*place)->next;
    *place = wakeup->next;
    unlock();
    if (are_still_ours(wakeup->files))
        close_files(wakeup->files);
    free(wakeup);
}

int evr_wakeup_fd(const evr_wakeup *wakeup)
{
    return wakeup->files.set;
}

void evr_wakeup_hold(evr_wakeup *wakeup)
{
    wakeup->holders++;
}

void evr_wakeup_let_go(evr_wakeup *wakeup)
{
    wakeup->holders--;
}

void evr_wakeup_signal(const evr_wakeup *wakeup)
{
    EVR_OWN_CALLS;
    EVR_KEEP_ERRNO;
    eventfd_write(wakeup->files.signal, 1);
}

void evr_wakeup_clear(const evr_wakeup *wakeup)
{
    EVR_OWN_CALLS;
    EVR_KEEP_ERRNO;
    eventfd_t signals;
    eventfd_read(wakeup->files.signal, &signals);
}

static struct timespec timespec_of(uint64_t duration_ns)
{
    return (struct timespec){(time_t)(duration_ns / NS_PER_S), (long)(duration_ns % NS_PER_S)};
}

void evr_wakeup_set_timer(evr_wakeup *wakeup, uint64_t delay_ns)
{
    EVR_OWN_CALLS;
    EVR_KEEP_ERRNO;
    const bool sets = delay_ns != EVR_WAKEUP_NEVER;
    const struct itimerspec timer = {.it_value = timespec_of(sets ? delay_ns : 0)};
    if (sets || wakeup->timer_is_set)
        timerfd_settime(wakeup->files.timer, 0, &timer, NULL);
    wakeup->timer_is_set = sets;
}

bool evr_wakeup_sleep(const evr_wakeup *wakeup, uint64_t timeout_ns)
{
    EVR_OWN_CALLS;
    EVR_KEEP_ERRNO;
    struct pollfd wanted = {.fd = wakeup->files.set, .events = POLLIN};
    const struct timespec timeout = timespec_of(timeout_ns);
    return ppoll(&wanted, 1, timeout_ns == EVR_WAKEUP_NEVER ? NULL : &timeout, NULL) > 0 &&
           wanted.revents & POLLIN;
}
