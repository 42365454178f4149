/* The calls that read from a descriptor. The bytes pass through a buffer of evr's, so that a replay
 * may take them in smaller pieces than were recorded. */
#include "capture/io/addresses.h"
#include "capture/io/arrivals.h"
#include "capture/io/families.h"
#include "capture/io/transfer.h"
#include "capture/unset_timers.h"
#include "stream/captured_names.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

typedef struct piece {
    const evr_transfer *transfer;
    size_t done, size;
    struct msghdr message;
    struct sockaddr_storage sender;
} piece;

static ssize_t perform(void *context, void *room)
{
    piece *self = context;
    const evr_transfer *transfer = self->transfer;
    if (transfer->perform)
        return transfer->perform(transfer->context, room, (ssize_t)self->size);
    if (transfer->offset)
        return pread(transfer->file, room, self->size, *transfer->offset + (off_t)self->done);
    if (!transfer->message)
        return read(transfer->file, room, self->size);
    self->message = (struct msghdr){.msg_name = &self->sender,
                                    .msg_namelen = sizeof self->sender,
                                    .msg_iov = &(struct iovec){room, self->size},
                                    .msg_iovlen = 1,
                                    .msg_control = transfer->message->msg_control,
                                    .msg_controllen = transfer->message->msg_controllen};
    return recvmsg(transfer->file, &self->message, transfer->flags);
}

/* Copies to the transfer's parts, after their first `skipped` bytes. */
static void scatter(const evr_transfer *transfer, size_t skipped, const char *bytes, size_t size)
{
    for (const struct iovec *part = transfer->parts; size; part++) {
        const size_t start = skipped < part->iov_len ? skipped : part->iov_len;
        const size_t count = part->iov_len - start < size ? part->iov_len - start : size;
        if (count)
            memcpy((char *)part->iov_base + start, bytes, count);
        skipped -= start;
        bytes += count;
        size -= count;
    }
}

/* A descriptor that was passed through a socket may be anything, even a file. */
static void describe_passed(const evr_call *call, struct msghdr *message)
{
    const char *end = (const char *)message->msg_control + message->msg_controllen;
    for (struct cmsghdr *each = CMSG_FIRSTHDR(message); each; each = CMSG_NXTHDR(message, each)) {
        if (each->cmsg_level != SOL_SOCKET || each->cmsg_type != SCM_RIGHTS)
            continue;
        for (size_t at = CMSG_LEN(0);
             at + sizeof(int) <= each->cmsg_len && (char *)each + at + sizeof(int) <= end;
             at += sizeof(int)) {
            int *file = (int *)(void *)((char *)each + at);
            const int number = *file;
            if (call->is_replayed)
                *file = evr_renumber(evr_open_stand_in(O_CLOEXEC), number);
            evr_descriptor_begin(*file, number, EVR_STREAM, "descriptor");
        }
    }
}

static void give_envelope(evr_call *call, const piece *self, struct msghdr *out)
{
    EVR_KEEP_ERRNO;
    if (out->msg_name)
        evr_address_give(call, "sender", &self->sender, self->message.msg_namelen, out->msg_name,
                         &out->msg_namelen);
    out->msg_flags =
        (int)EVR_READ_IN(call, EVR_FORM_POLL, "message flags", 0, NULL, 0, self->message.msg_flags);
    if (!out->msg_control || !out->msg_controllen)
        return;
    const int64_t size = EVR_READ_IN(call, EVR_FORM_BLOB, "control data", 0, out->msg_control,
                                     out->msg_controllen, self->message.msg_controllen);
    out->msg_controllen = size > 0 && (size_t)size <= out->msg_controllen ? (size_t)size : 0;
    describe_passed(call, out);
}

static ssize_t give_rest(evr_buffer *rest, const evr_transfer *transfer, size_t wanted)
{
    const size_t size = rest->size < wanted ? rest->size : wanted;
    scatter(transfer, 0, (const char *)rest->data, size);
    if (transfer->message)
        transfer->message->msg_controllen = transfer->message->msg_namelen = 0;
    if (!(transfer->flags & MSG_PEEK)) {
        rest->size -= size;
        memmove(rest->data, rest->data + size, rest->size);
    }
    return (ssize_t)size;
}

static ssize_t receive_piece(evr_call *call, evr_descriptor *descriptor, piece *self)
{
    const evr_transfer *transfer = self->transfer;
    const bool peeks = transfer->flags & MSG_PEEK, counts_all = transfer->flags & MSG_TRUNC;
    const evr_io_name name =
        evr_name_with(descriptor->kind == EVR_RANDOM ? "" : EVR_ARRIVAL_PREFIX, descriptor);
    evr_arrival arrival = {.name = name.text,
                           .capacity = counts_all ? self->size : 0,
                           .perform = perform,
                           .context = self};
    evr_arrival_from(&arrival, descriptor, transfer->flags & MSG_DONTWAIT);
    char *bytes;
    const ssize_t result = evr_arrive(call, &arrival, &bytes);
    if (result < 0)
        return result;
    const size_t held = result < EVR_ARRIVAL_MAX ? (size_t)result : EVR_ARRIVAL_MAX;
    const size_t size = held < self->size ? held : self->size;
    if (call->is_replayed) {
        evr_loopback_follow(descriptor, bytes, counts_all ? size : held, peeks);
        evr_unset_timers_follow_read(descriptor->file);
    }
    scatter(transfer, self->done, bytes, size);
    if (!peeks && !counts_all)
        evr_buffer_add(&descriptor->rest, bytes + size, held - size);
    if (transfer->message)
        give_envelope(call, self, transfer->message);
    return counts_all ? result : (ssize_t)size;
}

ssize_t evr_receive(evr_call *call, evr_descriptor *descriptor, const evr_transfer *transfer)
{
    const size_t wanted = evr_transfer_size(transfer);
    if (descriptor->rest.size)
        return give_rest(&descriptor->rest, transfer, wanted);
    const bool fills = descriptor->kind != EVR_SOCKET || transfer->flags & MSG_WAITALL;
    piece self = {.transfer = transfer};
    for (;;) {
        self.size = wanted - self.done < EVR_ARRIVAL_MAX ? wanted - self.done : EVR_ARRIVAL_MAX;
        const ssize_t result = receive_piece(call, descriptor, &self);
        if (result < 0)
            return self.done ? (ssize_t)self.done : result;
        self.done += (size_t)result;
        if (result != EVR_ARRIVAL_MAX || self.done >= wanted || !fills)
            return (ssize_t)self.done;
    }
}

/* `is_sound` is false where the real call would fail or abort for its arguments alone. */
#define DEFINE(name, parameters, arguments, is_sound, ...)                                         \
    EVR_WRAPPER(ssize_t, name, parameters)                                                         \
    {                                                                                              \
        if (!(is_sound))                                                                           \
            return EVR_REAL(name) arguments; /* NOLINT(bugprone-macro-parentheses) */              \
        EVR_CALL_ON(name, file, arguments);                                                        \
        return evr_receive(&call, descriptor, &(evr_transfer){.file = file, __VA_ARGS__});         \
    }
#define PARTS .parts = parts, .count = (size_t)count
#define ARE_SOUND (count >= 0 && count <= IOV_MAX)

DEFINE(read, (int file, void *out, size_t size), (file, out, size), true, EVR_ONE_PART(out, size))
DEFINE(read_chk, (int file, void *out, size_t size, size_t room), (file, out, size, room),
       size <= room, EVR_ONE_PART(out, size))
DEFINE(pread, (int file, void *out, size_t size, off_t at), (file, out, size, at), true,
       EVR_ONE_PART(out, size), .offset = &at)
DEFINE(pread_chk, (int file, void *out, size_t size, off_t at, size_t room),
       (file, out, size, at, room), size <= room, EVR_ONE_PART(out, size), .offset = &at)
DEFINE(readv, (int file, const struct iovec *parts, int count), (file, parts, count), ARE_SOUND,
       PARTS)
DEFINE(preadv, (int file, const struct iovec *parts, int count, off_t at), (file, parts, count, at),
       ARE_SOUND, PARTS, .offset = &at)
DEFINE(preadv2, (int file, const struct iovec *parts, int count, off_t at, int flags),
       (file, parts, count, at, flags), ARE_SOUND, PARTS, .offset = at == -1 ? NULL : &at)
DEFINE(recv, (int file, void *out, size_t size, int flags), (file, out, size, flags), true,
       EVR_ONE_PART(out, size), .flags = flags, .message = &(struct msghdr){0})
DEFINE(recv_chk, (int file, void *out, size_t size, size_t room, int flags),
       (file, out, size, room, flags), size <= room, EVR_ONE_PART(out, size), .flags = flags,
       .message = &(struct msghdr){0})
DEFINE(recvmsg, (int file, struct msghdr *message, int flags), (file, message, flags),
       message && message->msg_iovlen <= IOV_MAX, .parts = message->msg_iov,
       .count = message->msg_iovlen, .flags = flags, .message = message)

static ssize_t receive_from(evr_call *call, evr_descriptor *descriptor, void *out, size_t size,
                            int flags, void *sender, socklen_t *room)
{
    struct msghdr message = {.msg_name = room ? sender : NULL, .msg_namelen = room ? *room : 0};
    const evr_transfer transfer = {
        .file = descriptor->file, EVR_ONE_PART(out, size), .flags = flags, .message = &message};
    const ssize_t result = evr_receive(call, descriptor, &transfer);
    if (sender && room && result >= 0)
        *room = message.msg_namelen;
    return result;
}

EVR_WRAPPER(ssize_t, recvfrom,
            (int file, void *out, size_t size, int flags, void *sender, socklen_t *room))
{
    EVR_CALL_ON(recvfrom, file, (file, out, size, flags, sender, room));
    return receive_from(&call, descriptor, out, size, flags, sender, room);
}

EVR_WRAPPER(ssize_t, recvfrom_chk,
            (int file, void *out, size_t size, size_t most, int flags, void *sender,
             socklen_t *room))
{
    if (size > most)
        return EVR_REAL(recvfrom_chk)(file, out, size, most, flags, sender, room);
    EVR_CALL_ON(recvfrom_chk, file, (file, out, size, most, flags, sender, room));
    return receive_from(&call, descriptor, out, size, flags, sender, room);
}

/* The kernel looks at the timeout only between messages, and so it may end the call after any. */
static int receive_several(evr_call *call, evr_descriptor *descriptor, struct mmsghdr *messages,
                           unsigned count, int flags, bool has_timeout)
{
    const bool waits_for_one = flags & MSG_WAITFORONE || has_timeout;
    flags &= ~MSG_WAITFORONE;
    for (unsigned i = 0; i < count; i++) {
        struct msghdr *message = &messages[i].msg_hdr;
        const evr_transfer transfer = {.file = descriptor->file,
                                       .parts = message->msg_iov,
                                       .count = message->msg_iovlen,
                                       .flags = i && waits_for_one ? flags | MSG_DONTWAIT : flags,
                                       .message = message};
        const ssize_t size = evr_receive(call, descriptor, &transfer);
        if (size < 0)
            return i ? (int)i : -1;
        messages[i].msg_len = (unsigned)size;
    }
    return (int)count;
}

EVR_WRAPPER(int, recvmmsg,
            (int file, struct mmsghdr *messages, unsigned count, int flags, void *timeout))
{
    EVR_CALL_ON(recvmmsg, file, (file, messages, count, flags, timeout));
    return receive_several(&call, descriptor, messages, count, flags, timeout);
}

/* This is libuv's way to recvmmsg. */
EVR_WRAPPER(long, syscall, (long number, long file, long b, long c, long d, long e, long f))
{
    if (number != SYS_recvmmsg && number != SYS_read)
        return EVR_REAL(syscall)(number, file, b, c, d, e, f);
    EVR_CALL_ON(syscall, (int)file, (number, file, b, c, d, e, f));
    if (number == SYS_read)
        return evr_receive(&call, descriptor,
                           &(evr_transfer){.file = (int)file, EVR_ONE_PART(b, c)});
    return receive_several(&call, descriptor, (struct mmsghdr *)b, (unsigned)c, (int)d, e);
}

EVR_WRAPPER(int, eventfd_read, (int file, uint64_t *out))
{
    EVR_CALL_ON(eventfd_read, file, (file, out));
    const evr_transfer transfer = {.file = file, EVR_ONE_PART(out, sizeof *out)};
    return evr_receive(&call, descriptor, &transfer) == sizeof *out ? 0 : -1;
}

void evr_capture_receiving(void)
{
    /* clang-format off */
    static const evr_interception table[] = {
        EVR_WRAPS(read) EVR_WRAPS_AS(__read_chk, read_chk) EVR_WRAPS(readv)
        EVR_WRAPS_64(pread)
        EVR_WRAPS_AS(__pread_chk, pread_chk) EVR_WRAPS_AS(__pread64_chk, pread_chk)
        EVR_WRAPS_64(preadv)
        EVR_WRAPS(preadv2) EVR_WRAPS_AS(preadv64v2, preadv2)
        EVR_WRAPS(recv) EVR_WRAPS_AS(__recv_chk, recv_chk)
        EVR_WRAPS(recvfrom) EVR_WRAPS_AS(__recvfrom_chk, recvfrom_chk)
        EVR_WRAPS(recvmsg) EVR_WRAPS(recvmmsg) EVR_WRAPS(syscall) EVR_WRAPS(eventfd_read)};
    /* clang-format on */
    evr_intercept(table, EVR_COUNT_OF(table), EVR_OWN_CODE);
}
