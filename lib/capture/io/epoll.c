/* epoll. An event's data is often a pointer, which differs from run to run. So the recording has
 * the descriptor, and a list of what the program has asked to watch leads from one to the other. */
#include "base/hash.h"
#include "base/map.h"
#include "capture/io/families.h"
#include "capture/io/readiness.h"
#include "capture/io/undone.h"
#include "stream/captured_names.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>

typedef struct watch {
    int set, file;
    uint32_t set_generation, file_generation;
    uint32_t events; /* 0 once it has been deleted */
    uint64_t data;
} watch;

/* Any thread may change a set. The maps hold places in the list, from 1. */
static struct {
    pthread_mutex_t lock;
    EVR_ARRAY(watch) list;
    evr_map by_file, by_data;
} watches = {.lock = PTHREAD_MUTEX_INITIALIZER};

static uint64_t file_key(int set, int file)
{
    return (uint64_t)(uint32_t)set << 32 | (uint32_t)file;
}

static uint64_t data_key(int set, uint64_t data)
{
    return evr_hash_bytes((uint64_t)set, &data, sizeof data);
}

static watch *watch_at(uint64_t place)
{
    return place ? &watches.list.items[place - 1] : NULL;
}

/* Closing either descriptor ends a watch. */
static bool is_in_force(const watch *self)
{
    return self && self->events &&
           evr_descriptor_at(self->set)->generation == self->set_generation &&
           evr_descriptor_at(self->file)->generation == self->file_generation;
}

/* NULL for `event` deletes. */
static void change_watch(int set, int file, const struct epoll_event *event)
{
    EVR_KEEP_ERRNO;
    pthread_mutex_lock(&watches.lock);
    uint64_t place = evr_map_get(&watches.by_file, file_key(set, file));
    if (place) {
        evr_map_remove(&watches.by_data, data_key(set, watch_at(place)->data));
        watch_at(place)->events = 0;
    } else if (EVR_ARRAY_PUSH(&watches.list)) {
        place = watches.list.count;
        evr_map_put(&watches.by_file, file_key(set, file), place);
    }
    if (place && event) {
        *watch_at(place) = (watch){set,
                                   file,
                                   evr_descriptor_at(set)->generation,
                                   evr_descriptor_at(file)->generation,
                                   event->events | EPOLLERR | EPOLLHUP,
                                   event->data.u64};
        evr_map_put(&watches.by_data, data_key(set, event->data.u64), place);
    }
    pthread_mutex_unlock(&watches.lock);
}

EVR_WRAPPER(int, epoll_ctl, (int set, int operation, int file, struct epoll_event *event))
{
    EVR_CALL(epoll_ctl);
    char name[48] = "";
    if (call.is_captured) {
        evr_descriptor_meet(&call, file);
        snprintf(name, sizeof name, "epoll_ctl %s %d",
                 EVR_WORD_FOR(operation, "", "add", "delete", "modify"), evr_number_of(file));
    }
    /* Another thread may be the one that waits. */
    if (call.is_replayed)
        EVR_REAL(epoll_ctl)(set, operation, file, event);
    const int status =
        (int)EVR_CALL_POLL(name, 0, EVR_REAL(epoll_ctl)(set, operation, file, event));
    /* A child of fork may have been left with the lock held. */
    if (!status && (call.is_captured || (call.is_elsewhere && !evr_descriptors_are_inherited())))
        change_watch(set, file, operation == EPOLL_CTL_DEL ? NULL : event);
    return status;
}

void evr_epoll_watch_again(int file)
{
    pthread_mutex_lock(&watches.lock);
    for (size_t i = 0; i < watches.list.count; i++) {
        const watch *each = &watches.list.items[i];
        if (each->file == file && is_in_force(each))
            EVR_REAL(epoll_ctl)
        (each->set, EPOLL_CTL_ADD, file, &(struct epoll_event){each->events, {.u64 = each->data}});
    }
    pthread_mutex_unlock(&watches.lock);
}

typedef struct waiting {
    int set;
    struct epoll_event *events;
    int room, timeout_ms;
    const struct timespec *timeout; /* epoll_pwait2's, if it has one */
    const sigset_t *mask;
    const evr_call *call;
    int count;
} waiting;

static bool has_data(const watch *self, int set, uint64_t data)
{
    return is_in_force(self) && self->set == set && self->data == data;
}

/* Where several have the same data, any of them will do, if it watches for those events. */
static evr_ready ready_of(int set, struct epoll_event event)
{
    const uint64_t data = event.data.u64;
    const watch *found = watch_at(evr_map_get(&watches.by_data, data_key(set, data)));
    for (size_t i = 0; !has_data(found, set, data) || event.events & ~found->events; i++) {
        if (i == watches.list.count)
            return (evr_ready){(int64_t)data, event.events, true};
        found = &watches.list.items[i];
    }
    return (evr_ready){evr_number_of(found->file), event.events, false};
}

EVR_WRAPPER(int, epoll_pwait2,
            (int set, struct epoll_event *events, int room, const struct timespec *timeout,
             const sigset_t *mask));

static int wait_for_real(void *context, char **lines)
{
    waiting *self = context;
    self->count =
        self->timeout
            ? EVR_REAL(epoll_pwait2)(self->set, self->events, self->room, self->timeout, self->mask)
            : epoll_pwait(self->set, self->events, self->room, self->timeout_ms, self->mask);
    pthread_mutex_lock(&watches.lock);
    for (int i = 0; i < self->count; i++)
        evr_ready_write(lines, ready_of(self->set, self->events[i]));
    pthread_mutex_unlock(&watches.lock);
    return self->count;
}

static uint32_t give_event(void *context, const evr_ready *ready)
{
    waiting *self = context;
    if (!self->call->is_replayed)
        return ready->events;
    struct epoll_event event = {ready->events, {.u64 = (uint64_t)ready->number}};
    if (!ready->is_data) {
        const evr_descriptor *known = evr_descriptor_numbered((int)ready->number);
        const int file = known ? known->file : (int)ready->number;
        pthread_mutex_lock(&watches.lock);
        const watch *found = watch_at(evr_map_get(&watches.by_file, file_key(self->set, file)));
        event.events &= is_in_force(found) ? found->events : 0;
        event.data.u64 = found ? found->data : 0;
        pthread_mutex_unlock(&watches.lock);
    }
    if (!event.events || self->count >= self->room)
        return 0;
    self->events[self->count++] = event;
    return event.events;
}

static int wait_captured(evr_call *call, waiting self)
{
    const int timeout = self.timeout ? evr_timeout_sign(self.timeout) : self.timeout_ms;
    self.call = call;
    return evr_wait_for(call, &(evr_wait){EVR_ARRIVAL_PREFIX "epoll", timeout, wait_for_real, NULL,
                                          give_event, &self})
               ? self.count
               : -1;
}

#define WAIT(name, arguments, ...)                                                                 \
    if (!evr_call_here().is_captured)                                                              \
        return EVR_REAL(name) arguments; /* NOLINT(bugprone-macro-parentheses) */                  \
    EVR_CALL(name);                                                                                \
    return wait_captured(&call, (waiting){.set = set, .events = events, .room = room, __VA_ARGS__})

EVR_WRAPPER(int, epoll_wait, (int set, struct epoll_event *events, int room, int timeout_ms))
{
    WAIT(epoll_wait, (set, events, room, timeout_ms), .timeout_ms = timeout_ms);
}

EVR_WRAPPER(int, epoll_pwait,
            (int set, struct epoll_event *events, int room, int timeout_ms, const sigset_t *mask))
{
    WAIT(epoll_pwait, (set, events, room, timeout_ms, mask), .timeout_ms = timeout_ms,
         .mask = mask);
}

static int wrapped_epoll_pwait2(int set, struct epoll_event *events, int room,
                                const struct timespec *timeout, const sigset_t *mask)
{
    WAIT(epoll_pwait2, (set, events, room, timeout, mask), .timeout_ms = -1, .timeout = timeout,
         .mask = mask);
}

void evr_capture_epoll(void)
{
    /* clang-format off */
    static const evr_interception table[] = {
        EVR_WRAPS(epoll_ctl) EVR_WRAPS(epoll_wait) EVR_WRAPS(epoll_pwait) EVR_WRAPS(epoll_pwait2)};
    /* clang-format on */
    evr_intercept(table, EVR_COUNT_OF(table), EVR_OWN_CODE);
}
