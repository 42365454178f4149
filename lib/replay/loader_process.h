/* The loader's own side, and what it shares with the program.
 *
 * It sends messages down a pipe: first the outline, and then each chunk. Between two writes it does
 * any job that the program has left for it. */
#ifndef EVR_REPLAY_LOADER_PROCESS_H
#define EVR_REPLAY_LOADER_PROCESS_H

#include "platform/shared.h"
#include "replay/loader.h"

enum {
    EVR_LOADER_TICK_NS = 50000000
};

enum {
    EVR_PART_DEFINITIONS, /* or the outline */
    EVR_PART_EXPECTED,
    EVR_PART_GIVEN,
    EVR_PART_PIECES,
    EVR_PART_NAMES,
    EVR_PARTS
};

/* The start of a message. Its parts follow. */
typedef struct evr_message {
    size_t sizes[EVR_PARTS];
    uint64_t frames;
    evr_bookmark end;
    bool is_last;
} evr_message;

typedef enum evr_loader_job {
    EVR_JOB_NONE,
    EVR_JOB_REPORT,   /* complete `finding` */
    EVR_JOB_CONCLUDE, /* the same, and make it the verdict */
    EVR_JOB_JUDGE     /* conclude from `halt` */
} evr_loader_job;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): grouped by meaning */
typedef struct evr_loader_link {
    evr_loader_options options;
    bool is_restarted;      /* so the program has the outline */
    evr_message last_taken; /* it is to go on from this one's end */
    evr_bell to_loader, to_program, to_watcher;
    atomic_bool must_stop, found_hang;
    evr_error error; /* before the last message: why that is the last, if anything is wrong */

    _Atomic evr_loader_job job; /* the loader clears it */
    evr_finding finding;
    evr_halt halt; /* its text points at these two */
    char halt_read[EVR_NAME_MAX + 1], halt_unreadable[sizeof(evr_error)];

    evr_pipe pipe;
} evr_loader_link;

/* Its whole life, for the evr_loader_link that is `context`. */
void evr_loader_serve(void *context);

#endif
