#include "capture/io/arrivals.h"

#include "capture/frames.h"
#include "stream/captured_names.h"
#include "stream/hooks.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

/* A file may need its reader's buffer to be aligned. Pages that are never used cost nothing. */
static _Alignas(4096) char room[EVR_ARRIVAL_MAX + 1];

static bool is_nothing(const evr_arrival *arrival, ssize_t result)
{
    return result < 0 ? errno == EAGAIN : !result && arrival->zero_is_nothing;
}

static ssize_t arrive_once(evr_call *call, const evr_arrival *arrival)
{
    const size_t capacity = arrival->capacity ? arrival->capacity : EVR_ARRIVAL_MAX;
    if (!arrival->is_polled)
        return EVR_READ_IN(call, EVR_FORM_BLOB, arrival->name, 0, room, capacity,
                           arrival->perform(arrival->context, room));
    ssize_t result = 0;
    /* The poll says which kind of nothing it was by its errno. */
    const int outer_error = errno;
    errno = 0;
    if (!EVR_READ_IN(call, EVR_FORM_POLL, arrival->name, 0, NULL, 0,
                     !is_nothing(arrival, result = arrival->perform(arrival->context, room)))) {
        const bool is_zero = arrival->zero_is_nothing && errno != EAGAIN;
        errno = is_zero ? outer_error : EAGAIN;
        return is_zero ? 0 : -1;
    }
    const int error = result < 0 ? errno : 0;
    errno = outer_error;
    return EVR_READ_IN(call, EVR_FORM_BLOB, arrival->name, 0, room, capacity,
                       (errno = error, result));
}

ssize_t evr_arrive(evr_call *call, const evr_arrival *arrival, char **bytes)
{
    *bytes = room;
    for (bool ends_frame = arrival->ends_frame;; ends_frame = true) {
        if (ends_frame)
            evr_call_end_frame(call, EVR_FRAME_BY_WAITING);
        const ssize_t result = arrive_once(call, arrival);
        room[result >= 0 && result <= EVR_ARRIVAL_MAX ? result : 0] = '\0';
        if (result >= 0 || errno != EVR_NOTHING_ARRIVED)
            return result;
        if (!arrival->is_endless || !evr_waiting_ends_frames())
            break;
    }
    errno = arrival->is_endless ? EINTR : EAGAIN;
    return arrival->zero_is_nothing && !arrival->is_endless ? 0 : -1;
}

void evr_arrival_from(evr_arrival *arrival, evr_descriptor *descriptor, bool must_not_wait)
{
    const bool waits = !must_not_wait && !descriptor->is_nonblocking &&
                       !descriptor->gives_at_once && descriptor->kind != EVR_RANDOM;
    arrival->ends_frame = waits && !descriptor->is_ready;
    arrival->is_endless = waits && !descriptor->may_give_zero;
    arrival->is_polled = !waits && !descriptor->is_ready && descriptor->kind == EVR_STREAM;
    arrival->zero_is_nothing = descriptor->may_give_zero;
    descriptor->is_ready = false;
}

static bool is_readable(int file)
{
    return poll(&(struct pollfd){.fd = file, .events = POLLIN}, 1, 0) > 0;
}

/* One long wait in vain is enough, until the other end shows some life again. */
static bool await(evr_descriptor *descriptor)
{
    const evr_supplier *supplier = evr_current_supplier();
    const bool came = is_readable(descriptor->file) ||
                      (!descriptor->has_stalled && supplier && supplier->awaits(descriptor->file));
    descriptor->has_stalled = !came;
    return came;
}

bool evr_loopback_await(evr_descriptor *descriptor)
{
    EVR_KEEP_ERRNO;
    return descriptor->credit || await(descriptor);
}

static void follow_counter(evr_descriptor *descriptor, const char *bytes)
{
    uint64_t recorded, live;
    memcpy(&recorded, bytes, sizeof recorded);
    while (descriptor->credit < recorded && await(descriptor) &&
           read(descriptor->file, &live, sizeof live) == sizeof live)
        descriptor->credit += live;
    descriptor->credit -= recorded < descriptor->credit ? recorded : descriptor->credit;
}

static void follow_bytes(evr_descriptor *descriptor, char *bytes, size_t size, bool peeks)
{
    if (await(descriptor) && peeks)
        (void)recv(descriptor->file, bytes, size, MSG_PEEK | MSG_DONTWAIT);
    for (ssize_t got = 1; !peeks && size && got > 0 && await(descriptor);) {
        got = read(descriptor->file, bytes, size);
        bytes += got > 0 ? got : 0;
        size -= got > 0 ? (size_t)got : 0;
    }
}

/* A child that is running must not be left blocked, but the replay need not wait for it. */
static void drain(int file)
{
    char unwanted[4096];
    for (int i = 0; i < EVR_ARRIVAL_MAX / (int)sizeof unwanted && is_readable(file); i++)
        if (read(file, unwanted, sizeof unwanted) <= 0)
            break;
}

void evr_loopback_follow(evr_descriptor *descriptor, char *bytes, size_t size, bool peeks)
{
    EVR_KEEP_ERRNO;
    if (descriptor->loopback == EVR_LOOPBACK_COUNTER && size == sizeof(uint64_t))
        follow_counter(descriptor, bytes);
    else if (descriptor->loopback == EVR_LOOPBACK_OF_BYTES)
        follow_bytes(descriptor, bytes, size, peeks);
    else if (descriptor->kind == EVR_PIPE)
        drain(descriptor->file);
}
