/* What a replay has left undone to each of the program's descriptors, for a take-over to do. All of
 * this is for the logic thread. */
#ifndef EVR_CAPTURE_IO_UNDONE_H
#define EVR_CAPTURE_IO_UNDONE_H

#include "capture/call.h"
#include "capture/io/table.h"

#include <sys/socket.h>
#include <termios.h>

typedef struct evr_socket_address {
    socklen_t size; /* 0 for none */
    struct sockaddr_storage bytes;
} evr_socket_address;

typedef struct evr_undone {
    uint32_t generation;
    bool is_stdin;   /* by another name */
    bool is_nowhere; /* it stands in for a device or a named pipe */
    bool has_modes;
    struct termios modes;
    bool takes_datagrams, is_accepted, listens;
    int backlog;
    evr_socket_address local, peer;
} evr_undone;

void evr_undone_begin(void);

/* For the wrapper to fill in. NULL unless the call is replayed, and a take-over is to follow. */
evr_undone *evr_undone_of(const evr_call *call, int file);

/* It may be NULL if nothing is. */
evr_undone *evr_undone_find(int file);

/* In sockets.c: binds, listens and connects, as far as effects are allowed. False, with errno, if
 * that fails. */
bool evr_socket_make_up(int file, const evr_undone *undone);

/* In epoll.c: for a descriptor in whose place another has been put. */
void evr_epoll_watch_again(int file);

#endif
