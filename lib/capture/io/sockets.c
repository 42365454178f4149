/* Sockets. A replay makes each one, and then neither binds nor connects it. */
#include "capture/io/addresses.h"
#include "capture/io/arrivals.h"
#include "capture/io/families.h"
#include "capture/io/undone.h"
#include "capture/take_over.h"
#include "stream/captured_names.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

EVR_WRAPPER(int, socket, (int family, int type, int protocol))
{
    EVR_CALL(socket);
    const int file = evr_descriptor_made(&call, EVR_REAL(socket)(family, type, protocol),
                                         EVR_SOCKET, "socket", type & SOCK_NONBLOCK);
    evr_undone *undone = evr_undone_of(&call, file);
    if (undone)
        undone->takes_datagrams = (type & ~(SOCK_NONBLOCK | SOCK_CLOEXEC)) == SOCK_DGRAM;
    return file;
}

static void keep_address(evr_socket_address *kept, const void *address, socklen_t size)
{
    kept->size = address && size <= sizeof kept->bytes ? size : 0;
    if (kept->size)
        memcpy(&kept->bytes, address, size);
}

#define DEFINE_ADDRESSED(name, end)                                                                \
    EVR_WRAPPER(int, name, (int file, const void *address, socklen_t size))                        \
    {                                                                                              \
        EVR_CALL_ON(name, file, (file, address, size));                                            \
        evr_address_check(&call, address, size);                                                   \
        const int status = EVR_CALL_STATUS(EVR_REAL(name)(file, address, size));                   \
        evr_undone *undone = !status || errno == EINPROGRESS ? evr_undone_of(&call, file) : NULL;  \
        if (undone)                                                                                \
            keep_address(&undone->end, address, size);                                             \
        return status;                                                                             \
    }

DEFINE_ADDRESSED(bind, local)
DEFINE_ADDRESSED(connect, peer)

EVR_WRAPPER(int, listen, (int file, int backlog))
{
    EVR_CALL_ON(listen, file, (file, backlog));
    const int status = EVR_CALL_STATUS(EVR_REAL(listen)(file, backlog));
    evr_undone *undone = status ? NULL : evr_undone_of(&call, file);
    if (undone) {
        undone->listens = true;
        undone->backlog = backlog;
    }
    return status;
}

bool evr_socket_make_up(int file, const evr_undone *undone)
{
    const evr_socket_address *local = &undone->local, *peer = &undone->peer;
    return (!local->size || EVR_REAL(bind)(file, &local->bytes, local->size) == 0) &&
           (!undone->listens || EVR_REAL(listen)(file, undone->backlog) == 0) &&
           (!peer->size || EVR_REAL(connect)(file, &peer->bytes, peer->size) == 0);
}

EVR_WRAPPER(int, shutdown, (int file, int which))
{
    if (which != SHUT_RD)
        evr_check_hang_up(file, __builtin_return_address(0));
    EVR_CALL_ON(shutdown, file, (file, which));
    /* A thread or a child at the other end is waiting for this. */
    if (call.is_replayed && descriptor->kind == EVR_PIPE)
        EVR_REAL(shutdown)(file, which);
    return EVR_CALL_STATUS(EVR_REAL(shutdown)(file, which));
}

EVR_WRAPPER(int, setsockopt, (int file, int level, int option, const void *value, socklen_t size))
{
    EVR_CALL_ON(setsockopt, file, (file, level, option, value, size));
    if (call.is_replayed && evr_take_over_is_wanted()) {
        EVR_KEEP_ERRNO;
        EVR_REAL(setsockopt)(file, level, option, value, size);
    }
    return EVR_CALL_STATUS(EVR_REAL(setsockopt)(file, level, option, value, size));
}

EVR_WRAPPER(int, getsockopt, (int file, int level, int option, void *out, socklen_t *room))
{
    if (!room || !out)
        return EVR_REAL(getsockopt)(file, level, option, out, room);
    EVR_CALL_ON(getsockopt, file, (file, level, option, out, room));
    char name[48];
    snprintf(name, sizeof name, "getsockopt %d %d", level, option);
    const int64_t size =
        EVR_CALL_BLOB(name, out, *room,
                      EVR_REAL(getsockopt)(file, level, option, out, room) ? -1 : (int64_t)*room);
    if (size < 0)
        return -1;
    *room = (socklen_t)size;
    return 0;
}

EVR_WRAPPER(int, sockatmark, (int file))
{
    EVR_CALL_ON(sockatmark, file, (file));
    return EVR_CALL_STATUS(EVR_REAL(sockatmark)(file));
}

#define DEFINE_NAMING(name)                                                                        \
    EVR_WRAPPER(int, name, (int file, void *out, socklen_t *room))                                 \
    {                                                                                              \
        if (!room || !out)                                                                         \
            return EVR_REAL(name)(file, out, room);                                                \
        EVR_CALL_ON(name, file, (file, out, room));                                                \
        struct sockaddr_storage found;                                                             \
        socklen_t size = sizeof found;                                                             \
        if (EVR_CALL_STATUS(EVR_REAL(name)(file, &found, &size)) != 0)                             \
            return -1;                                                                             \
        evr_address_give(&call, #name, &found, size, out, room);                                   \
        return 0;                                                                                  \
    }

DEFINE_NAMING(getsockname)
DEFINE_NAMING(getpeername)

typedef struct acceptance {
    int listener, flags;
} acceptance;

/* A connection is one line: its descriptor, and its peer's address. */
static ssize_t accept_as_line(void *context, void *room)
{
    const acceptance *self = context;
    struct sockaddr_storage peer;
    socklen_t size = sizeof peer;
    const int file = accept4(self->listener, (struct sockaddr *)&peer, &size, self->flags);
    return file < 0 ? -1 : sprintf(room, "%d %s\n", file, evr_address_format(&peer, size).text);
}

static int accept_connection(evr_call *call, evr_descriptor *listener, void *out, socklen_t *room,
                             int flags)
{
    const evr_io_name name = evr_name_with(EVR_ARRIVAL_PREFIX "listening", listener);
    evr_arrival arrival = {.name = name.text,
                           .perform = accept_as_line,
                           .context = &(acceptance){listener->file, flags}};
    evr_arrival_from(&arrival, listener, false);
    char *line, *peer;
    if (evr_arrive(call, &arrival, &line) < 0)
        return -1;
    const long number = strtol(line, &peer, 10);
    if (peer == line || number < 0 || number > INT_MAX) {
        errno = ECONNABORTED;
        return -1;
    }
    const int file = call->is_replayed
                         ? evr_renumber(socket(AF_INET, SOCK_STREAM | flags, 0), (int)number)
                         : (int)number;
    if (file < 0)
        return -1;
    evr_descriptor_forget(file);
    evr_descriptor_begin(file, (int)number, EVR_SOCKET, "socket")->is_nonblocking =
        flags & SOCK_NONBLOCK;
    evr_undone *undone = evr_undone_of(call, file);
    if (undone)
        undone->is_accepted = true;
    if (out && room)
        evr_address_parse(peer + (*peer == ' '), out, room);
    return file;
}

#define DEFINE_ACCEPT(name, flags, parameters, arguments)                                          \
    EVR_WRAPPER(int, name, parameters)                                                             \
    {                                                                                              \
        EVR_CALL(name);                                                                            \
        evr_descriptor *listener = call.is_captured ? evr_descriptor_meet(&call, file) : NULL;     \
        if (listener)                                                                              \
            return accept_connection(&call, listener, out, room, flags);                           \
        const int made = EVR_REAL(name) arguments; /* NOLINT(bugprone-macro-parentheses) */        \
        return evr_descriptor_made(&call, made, EVR_SOCKET, "socket", false);                      \
    }

DEFINE_ACCEPT(accept, 0, (int file, void *out, socklen_t *room), (file, out, room))
DEFINE_ACCEPT(accept4, flags, (int file, void *out, socklen_t *room, int flags),
              (file, out, room, flags))

void evr_capture_sockets(void)
{
    /* clang-format off */
    static const evr_interception table[] = {
        EVR_WRAPS(socket) EVR_WRAPS(bind) EVR_WRAPS(connect) EVR_WRAPS(listen) EVR_WRAPS(shutdown)
        EVR_WRAPS(setsockopt) EVR_WRAPS(getsockopt) EVR_WRAPS(sockatmark)
        EVR_WRAPS(getsockname) EVR_WRAPS(getpeername) EVR_WRAPS(accept) EVR_WRAPS(accept4)};
    /* clang-format on */
    evr_intercept(table, EVR_COUNT_OF(table), EVR_OWN_CODE);
}
