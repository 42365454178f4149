/* For a POSIX system other than Linux, with only the calls that they all have.
 *
 * A wakeup is a pair of sockets. The program watches one, and a signal is a byte sent to it. POSIX
 * has no timer that makes a descriptor readable, so the first timer starts a thread, which sleeps
 * on the other socket until the deadline. A byte sent that way has it read the deadline again.
 *
 * Nor does POSIX tell where a thread's stack or a shared library lies. So every stack is taken for
 * a fiber's, and unloadings go unnoticed. */
#define _GNU_SOURCE 1

#include "base/error.h"
#include "platform/system.h"
#include "platform/wakeup.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct posix_wakeup {
    evr_wakeup common;
    int far_end;
    struct stat identities[2];
    _Atomic uint64_t deadline_ns;
    atomic_bool is_closing;
    bool has_thread;
    pthread_t thread;
} posix_wakeup;

static posix_wakeup *whole(evr_wakeup *wakeup)
{
    return (posix_wakeup *)wakeup;
}

/* The watched end takes the number `wanted_fd`, unless that is -1. */
static bool open_ends(posix_wakeup *self, int wanted_fd)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
        return false;
    if (wanted_fd >= 0 && dup2(ends[0], wanted_fd) >= 0) {
        close(ends[0]);
        ends[0] = wanted_fd;
    }
    for (int i = 0; i < 2; i++) {
        fcntl(ends[i], F_SETFD, FD_CLOEXEC);
        fcntl(ends[i], F_SETFL, O_NONBLOCK);
        fstat(ends[i], &self->identities[i]);
    }
    self->common.fd = ends[0];
    self->far_end = ends[1];
    return true;
}

/* A daemon may have closed all that it inherited, and the numbers may be other files' by now. */
static bool are_still_ours(const posix_wakeup *self)
{
    const int ends[2] = {self->common.fd, self->far_end};
    struct stat now;
    for (int i = 0; i < 2; i++)
        if (fstat(ends[i], &now) != 0 || now.st_dev != self->identities[i].st_dev ||
            now.st_ino != self->identities[i].st_ino)
            return false;
    return true;
}

/* A socket that is too full for it is readable already. */
static bool send_byte(int end)
{
    EVR_KEEP_ERRNO;
    return write(end, "", 1) == 1;
}

static void drain(int end)
{
    EVR_KEEP_ERRNO;
    char bytes[256];
    while (read(end, bytes, sizeof bytes) == sizeof bytes)
        continue;
}

static bool await_byte(int end, uint64_t timeout_ns)
{
    EVR_KEEP_ERRNO;
    struct pollfd wanted = {.fd = end, .events = POLLIN};
    return poll(&wanted, 1, evr_wakeup_timeout_ms(timeout_ns)) > 0 && wanted.revents & POLLIN;
}

static void *keep_time(void *context)
{
    posix_wakeup *self = context;
    while (!self->is_closing && are_still_ours(self)) {
        uint64_t deadline_ns = self->deadline_ns;
        const uint64_t now_ns = evr_monotonic_ns();
        if (deadline_ns > now_ns) {
            if (await_byte(self->far_end, deadline_ns - now_ns))
                drain(self->far_end);
        } else if (atomic_compare_exchange_strong(&self->deadline_ns, &deadline_ns,
                                                  EVR_WAKEUP_NEVER)) {
            evr_wakeup_signal(&self->common);
        }
    }
    return NULL;
}

evr_wakeup *evr_wakeup_open(void)
{
    posix_wakeup *self = calloc(1, sizeof *self);
    if (self && open_ends(self, -1)) {
        self->deadline_ns = EVR_WAKEUP_NEVER;
        return &self->common;
    }
    EVR_KEEP_ERRNO;
    free(self);
    return NULL;
}

void evr_wakeup_close(evr_wakeup *wakeup)
{
    posix_wakeup *self = whole(wakeup);
    const bool are_ours = are_still_ours(self);
    self->is_closing = true;
    if (self->has_thread) {
        /* Without its socket the thread cannot be woken, so it keeps the memory. */
        if (!are_ours)
            return;
        send_byte(wakeup->fd);
        pthread_join(self->thread, NULL);
    }
    if (are_ours) {
        close(wakeup->fd);
        close(self->far_end);
    }
    free(self);
}

void evr_wakeup_renew_in_child(evr_wakeup *wakeup)
{
    posix_wakeup *self = whole(wakeup);
    self->has_thread = false;
    self->deadline_ns = EVR_WAKEUP_NEVER;
    if (are_still_ours(self)) {
        close(self->far_end);
        if (open_ends(self, wakeup->fd))
            return;
        close(wakeup->fd);
    }
    wakeup->fd = self->far_end = -1;
}

void evr_wakeup_signal(evr_wakeup *wakeup)
{
    send_byte(whole(wakeup)->far_end);
}

void evr_wakeup_clear(evr_wakeup *wakeup)
{
    drain(wakeup->fd);
}

void evr_wakeup_set_timer(evr_wakeup *wakeup, uint64_t delay_ns)
{
    EVR_KEEP_ERRNO;
    posix_wakeup *self = whole(wakeup);
    uint64_t deadline_ns;
    if (__builtin_add_overflow(evr_monotonic_ns(), delay_ns, &deadline_ns))
        deadline_ns = EVR_WAKEUP_NEVER;
    if (atomic_exchange(&self->deadline_ns, deadline_ns) > deadline_ns)
        send_byte(wakeup->fd);
    if (self->has_thread || deadline_ns == EVR_WAKEUP_NEVER)
        return;
    self->has_thread = evr_thread_start(&self->thread, 0, keep_time, self);
    /* A loop that spins is better than one that misses its timer. */
    if (!self->has_thread)
        evr_wakeup_signal(wakeup);
}

bool evr_wakeup_sleep(evr_wakeup *wakeup, uint64_t timeout_ns)
{
    return await_byte(wakeup->fd, timeout_ns);
}

bool evr_is_on_threads_own_stack(uintptr_t address)
{
    (void)address;
    return false;
}

evr_module evr_module_of_header(const void *header)
{
    (void)header;
    return (evr_module){0};
}

bool evr_is_in_executable(uintptr_t address)
{
    (void)address;
    return false;
}

bool evr_stays_loaded_with(uintptr_t address, uintptr_t other)
{
    (void)address, (void)other;
    return true;
}
