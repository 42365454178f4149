/* The calls that move bytes from one descriptor to another without the program's seeing them. evr
 * has to see them. From a file, it reads and sends them itself. From outside, a recording first
 * looks at what is waiting, and then makes the real call for no more than that. So the call blocks,
 * fails and stops short as it would, and what it moved counts as received and then as sent. */
#include "base/own_calls.h"
#include "capture/io/families.h"
#include "capture/io/transfer.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PIECE_MAX = 64 << 10,
    LARGE_PIPE = 1 << 20
};

typedef struct move {
    int source, file;
    off_t *from, *to; /* each may be NULL */
    size_t size;
    unsigned flags;
    bool keeps_source; /* as tee does */
    ssize_t (*real)(const struct move *self, size_t size);
} move;

static ssize_t write_all(void *context, void *bytes, ssize_t size)
{
    const move *self = context;
    ssize_t done = 0, sent = 1;
    for (; done < size && sent > 0; done += sent > 0 ? sent : 0) {
        const char *rest = (const char *)bytes + done;
        const size_t left = (size_t)(size - done);
        sent = self->to ? pwrite(self->file, rest, left, *self->to) : -1;
        if (sent > 0)
            *self->to += sent;
        else if (!self->to || errno == ESPIPE)
            sent = write(self->file, rest, left);
    }
    return done ? done : sent;
}

static ssize_t has_gone_already(void *context, void *bytes, ssize_t size)
{
    (void)context;
    (void)bytes;
    return size;
}

static ssize_t peek_in_pipe(const move *self, void *room, size_t size)
{
    int copy[2];
    if (pipe2(copy, O_CLOEXEC) != 0)
        return -1;
    ssize_t got = tee(self->source, copy[1], size, self->flags & SPLICE_F_NONBLOCK);
    if (got > 0)
        got = read(copy[0], room, (size_t)got);
    EVR_KEEP_ERRNO;
    close(copy[0]);
    close(copy[1]);
    return got;
}

static ssize_t look_and_move(void *context, void *room, ssize_t wanted)
{
    const move *self = context;
    const size_t size = (size_t)wanted;
    struct stat source;
    ssize_t got;
    if (fstat(self->source, &source) != 0)
        return -1;
    if (S_ISSOCK(source.st_mode)) {
        got = recv(self->source, room, size, MSG_PEEK);
    } else if (S_ISFIFO(source.st_mode)) {
        got = peek_in_pipe(self, room, size);
    } else if (S_ISREG(source.st_mode)) {
        got = pread(self->source, room, size,
                    self->from ? *self->from : lseek(self->source, 0, SEEK_CUR));
    } else {
        /* A device cannot be looked into. */
        got = self->keeps_source ? self->real(self, size) : read(self->source, room, size);
        return got > 0 ? write_all(context, room, got) : got;
    }
    return got > 0 ? self->real(self, (size_t)got) : got;
}

static ssize_t move_from_outside(evr_call *call, move *self, char *piece, bool is_checked)
{
    evr_descriptor *source = evr_descriptor_meet(call, self->source);
    const int flags =
        (self->keeps_source ? MSG_PEEK : 0) | (self->flags & SPLICE_F_NONBLOCK ? MSG_DONTWAIT : 0);
    const ssize_t size = evr_receive(
        call, source,
        &(evr_transfer){.file = self->source,
                        EVR_ONE_PART(piece, self->size < PIECE_MAX ? self->size : PIECE_MAX),
                        .flags = flags,
                        .perform = look_and_move,
                        .context = self});
    if (size <= 0)
        return size;
    EVR_KEEP_ERRNO;
    if (call->is_replayed && self->from)
        *self->from += size;
    if (is_checked) {
        evr_send(call, &(evr_transfer){.file = self->file,
                                       EVR_ONE_PART(piece, size),
                                       .perform = call->is_replayed ? write_all : has_gone_already,
                                       .context = self});
    } else if (call->is_replayed) {
        /* A pipe holds more of what is spliced into it than of what is written. */
        if (evr_descriptor_at(self->file)->loopback)
            fcntl(self->file, F_SETPIPE_SZ, LARGE_PIPE);
        write_all(self, piece, size);
    }
    return size;
}

static ssize_t move_from_file(evr_call *call, move *self, char *piece)
{
    const off_t start = self->from ? *self->from : lseek(self->source, 0, SEEK_CUR);
    ssize_t done = 0, sent = start >= 0 ? PIECE_MAX : -1;
    while (sent == PIECE_MAX && (size_t)done < self->size) {
        const size_t left = self->size - (size_t)done;
        sent = pread(self->source, piece, left < PIECE_MAX ? left : PIECE_MAX, start + done);
        if (sent > 0)
            sent = evr_send(call, &(evr_transfer){.file = self->file,
                                                  EVR_ONE_PART(piece, sent),
                                                  .perform = self->to ? write_all : NULL,
                                                  .context = self});
        done += sent > 0 ? sent : 0;
    }
    if (self->from)
        *self->from += done;
    else if (done)
        lseek(self->source, done, SEEK_CUR);
    return done || sent >= 0 ? done : -1;
}

static bool is_file(int file)
{
    EVR_OWN_CALLS;
    struct stat status;
    return fstat(file, &status) == 0 && (S_ISREG(status.st_mode) || S_ISCHR(status.st_mode));
}

static ssize_t make_move(const char *function, const void *caller, move self)
{
    const bool is_outside = evr_is_outside(self.source), is_checked = evr_is_checked(self.file);
    if (!self.size || (!is_outside && !is_checked))
        return self.real(&self, self.size);
    const bool can_be_read = !self.keeps_source && is_file(self.source);
    EVR_CALL_FROM(function, caller);
    if (!is_outside && !can_be_read) {
        /* It is on another thread, or in a child, and the verdict says so. */
        const ssize_t moved = self.real(&self, self.size);
        if (moved > 0)
            evr_check_int("bytes sent", moved, NULL);
        return moved;
    }
    char *piece = malloc(PIECE_MAX);
    if (!piece)
        return -1;
    const ssize_t moved = is_outside ? move_from_outside(&call, &self, piece, is_checked)
                                     : move_from_file(&call, &self, piece);
    EVR_KEEP_ERRNO;
    free(piece);
    return moved;
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define DEFINE(name, parameters, arguments, ...)                                                   \
    EVR_WRAPPER(ssize_t, name, parameters);                                                        \
    static ssize_t real_##name(const move *self, size_t size)                                      \
    {                                                                                              \
        return EVR_REAL(name) arguments;                                                           \
    }                                                                                              \
    static ssize_t wrapped_##name parameters                                                       \
    {                                                                                              \
        return make_move(#name, __builtin_return_address(0),                                       \
                         (move){source, file, .size = size, .real = real_##name, __VA_ARGS__});    \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
#define DEFINE_WITH_OFFSETS(name)                                                                  \
    DEFINE(name, (int source, off_t *from, int file, off_t *to, size_t size, unsigned flags),      \
           (self->source, self->from, self->file, self->to, size, self->flags), .from = from,      \
           .to = to, .flags = flags)

DEFINE_WITH_OFFSETS(splice)
DEFINE_WITH_OFFSETS(copy_file_range)
DEFINE(sendfile, (int file, int source, off_t *from, size_t size),
       (self->file, self->source, self->from, size), .from = from)
DEFINE(tee, (int source, int file, size_t size, unsigned flags),
       (self->source, self->file, size, self->flags), .flags = flags, .keeps_source = true)

void evr_capture_splicing(void)
{
    /* clang-format off */
    static const evr_interception table[] = {
        EVR_WRAPS(splice) EVR_WRAPS(copy_file_range) EVR_WRAPS_64(sendfile) EVR_WRAPS(tee)};
    /* clang-format on */
    evr_intercept(table, EVR_COUNT_OF(table), EVR_OWN_CODE);
}
