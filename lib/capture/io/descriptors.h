/* What the wrappers of calls that take or make a descriptor share.
 *
 * A replay has a real descriptor wherever the recorded run had one, with the same number, so that
 * calls with no wrapper still work. But nothing is read from it, unless it is a loopback. */
#ifndef EVR_CAPTURE_IO_DESCRIPTORS_H
#define EVR_CAPTURE_IO_DESCRIPTORS_H

#include "capture/call.h"
#include "capture/io/table.h"

#include <stdio.h>
#include <sys/stat.h>

evr_descriptor_kind evr_kind_of_status(const struct stat *found);

/* Whether a call that began now would be captured, and that descriptor is outside. */
bool evr_is_outside(int file);

/* Its entry, or NULL if it is not outside. It may be one that a library or another thread made. */
evr_descriptor *evr_descriptor_meet(evr_call *call, int file);

/* Passes the call on unless evr_is_outside(file). Otherwise declares `call` and `descriptor`. */
#define EVR_CALL_ON(name, file, arguments)                                                         \
    if (!evr_is_outside(file))                                                                     \
        return EVR_REAL(name) arguments; /* NOLINT(bugprone-macro-parentheses) */                  \
    EVR_CALL(name);                                                                                \
    evr_descriptor *const descriptor __attribute__((unused)) = evr_descriptor_meet(&call, file)

/* A name for a read or a check: the prefix, and then the descriptor's. */
typedef struct evr_io_name {
    char text[2 * EVR_DESCRIPTOR_NAME];
} evr_io_name;

evr_io_name evr_name_with(const char *prefix, const evr_descriptor *descriptor);

/* The result of a call that gives 0 or -1, and has no effect in a replay. */
#define EVR_CALL_STATUS(...) (int)EVR_CALL_POLL(call.function, 0, __VA_ARGS__)

/* For a descriptor that a call has just made, or -1 with errno. Records its number, or gives it the
 * recorded one. Returns what the call is to return. */
int evr_descriptor_settle(evr_call *call, int file);

/* The same, and describes it. It does for any call, even one that is not captured. */
int evr_descriptor_made(evr_call *call, int file, evr_descriptor_kind kind, const char *what,
                        bool is_nonblocking);

/* The same for a captured call that has made a stream, or NULL. */
FILE *evr_stream_made(evr_call *call, FILE *stream, evr_descriptor_kind kind, const char *what);

/* The same for the two ends of a pipe. `status` is the call's, and so is the result. */
int evr_pair_made(evr_call *call, int status, int ends[2], bool is_nonblocking);

/* Gives it that number if that is free. Returns its number. */
int evr_renumber(int file, int number);

/* One that leads nowhere. `flags` may have O_CLOEXEC. */
int evr_open_stand_in(int flags);

/* A peer sees the end of what a socket sends, so that is a check too, with no bytes. It does
 * nothing for any other descriptor. */
void evr_check_hang_up(int file, const void *caller);

/* It is about to be closed, by any thread. */
void evr_descriptor_closes(int file);

#endif
