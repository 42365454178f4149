/* What capture knows of each of the process's descriptors. */
#ifndef EVR_CAPTURE_IO_TABLE_H
#define EVR_CAPTURE_IO_TABLE_H

#include "base/buffer.h"

#include <stdatomic.h>
#include <stdio.h>

typedef enum evr_descriptor_kind {
    EVR_UNMET,      /* no captured call has made or used it */
    EVR_PLAIN_FILE, /* it is left to the capture of files */
    /* The rest are *outside*: what comes through them is recorded. */
    EVR_STREAM,
    EVR_PIPE,
    EVR_SOCKET,
    EVR_RANDOM
} evr_descriptor_kind;

/* What becomes of the bytes that are written to it. */
typedef enum evr_route {
    EVR_ROUTE_UNKNOWN,
    EVR_ROUTE_SENT,     /* they are checked, and a replay does not send them */
    EVR_ROUTE_SHOWN,    /* they are the standard output */
    EVR_ROUTE_UNCHECKED /* they are the standard error */
} evr_route;

/* A descriptor through which the process talks to itself. */
typedef enum evr_loopback {
    EVR_NO_LOOPBACK,
    EVR_LOOPBACK_OF_BYTES,
    EVR_LOOPBACK_COUNTER
} evr_loopback;

enum {
    EVR_DESCRIPTOR_NAME = 64
};

typedef struct evr_descriptor {
    _Atomic evr_descriptor_kind kind;
    _Atomic evr_route route;
    _Atomic evr_loopback loopback;
    _Atomic int other_end;       /* of a loopback of bytes */
    _Atomic uint32_t generation; /* changes whenever the descriptor is closed */

    /* The rest is the logic thread's, and is set only for one that is outside. */
    int file;
    int number; /* in the recording; a replay may have had to use another */
    char name[EVR_DESCRIPTOR_NAME];
    bool is_inherited;   /* so a replay shares its modes with other processes */
    bool is_nonblocking; /* by O_NONBLOCK */
    bool may_give_zero;  /* a terminal whose reads give 0 when there is no key */
    bool gives_at_once;  /* and do not wait for one */
    bool is_ready;       /* a wait has said so, and nothing has been read since */
    bool has_stalled;    /* a replay has waited in vain for its other end */
    uint64_t credit;     /* what a replay has taken from a counter, beyond the recorded amounts */
    evr_buffer rest;     /* recorded bytes that did not fit a replay's buffer */
} evr_descriptor;

/* Forgets all but the three standard descriptors. */
void evr_descriptors_restart(void);

/* False in a child of vfork, and on evr's own threads. They have other descriptors. */
bool evr_descriptors_are_ours(void);

/* Whether this is a child of the process that was captured. */
bool evr_descriptors_are_inherited(void);

/* Any thread may call these. The first takes no lock, and gives NULL if there is no entry yet. The
 * second always gives an entry, but one that nothing finds again if memory has run out. */
evr_descriptor *evr_descriptor_find(int file);
evr_descriptor *evr_descriptor_at(int file);
evr_route evr_route_of(int file);
void evr_descriptor_forget(int file);

/* As fileno, but it leaves errno alone. A stream in memory has junk where others have a number. */
static inline int evr_descriptor_of(const FILE *stream)
{
    enum {
        IS_FILE = 0x2000
    }; /* glibc's flag, which its headers no longer name */
    return stream->_flags & IS_FILE ? stream->_fileno : -1;
}

/* Describes one that is outside. `what` is its name if it starts with a slash or with "std", and
 * is otherwise followed by the number. */
evr_descriptor *evr_descriptor_begin(int file, int number, evr_descriptor_kind kind,
                                     const char *what);

/* The one that the recording knows by that number, or NULL. */
evr_descriptor *evr_descriptor_numbered(int number);

/* Above every descriptor that has an entry. */
int evr_descriptors_end(void);

/* The table is this process's from now on. */
void evr_descriptors_follow_copy(void);

#endif
