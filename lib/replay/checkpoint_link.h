/* What a tool and its program tell each other about checkpoints, as a part of the channel.
 *
 * A *checkpoint* is a fork of a replay that does nothing. A *resumed run* is a fork of that, with a
 * channel, a terminal and a private folder of its own. Places in a replay are counted in *stops*:
 * the deliveries and frames' ends at which it could pause. In a run of shrink they are its start
 * and its frames' ends, and a resumed run has another recording, which its request names. */
#ifndef EVR_REPLAY_CHECKPOINT_LINK_H
#define EVR_REPLAY_CHECKPOINT_LINK_H

#include "platform/shared.h"

#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

/* Sent to a checkpoint with a number as its value, this resumes it. By then the folder "runNUMBER"
 * must be there, with a new channel in it under the name below. */
#define EVR_RESUME_SIGNAL SIGRTMIN
#define EVR_RESUMED_CHANNEL ".channel"

typedef enum evr_checkpoint_stage {
    EVR_CHECKPOINT_NONE,
    EVR_CHECKPOINT_BEGUN,
    EVR_CHECKPOINT_OFFERED /* the program waits until the tool has set NONE, and woken it */
} evr_checkpoint_stage;

enum {
    EVR_REFUSAL_TEXT = 256
};

typedef struct evr_checkpoint_link {
    /* The tool writes these before the run begins. */
    uint64_t spacing_ns;    /* the least work between two checkpoints; 0 for none at all */
    uint32_t work_per_cost; /* and at least this many times what the last one cost */
    uint64_t copied_bytes_max;
    char folder[PATH_MAX]; /* it holds each checkpoint's private folder, named for its pid */
    char output[PATH_MAX]; /* the run's terminal or pipe; empty for a pipe with no name */
    dev_t output_device;
    ino_t output_inode;
    bool has_terminal;
    /* A resumed replay does not go past it, and a run of shrink takes no checkpoint past it. 0 for
     * a launched run. */
    uint64_t last_stop;

    /* The program writes the rest. */
    _Atomic uint64_t stops;   /* come to so far */
    _Atomic uint64_t work_ns; /* the time that it has run for, without pauses and pacing */
    evr_bell stage;           /* an evr_checkpoint_stage */
    pid_t offered;
    uint64_t copied_bytes;          /* by that one */
    uint64_t gap_ns;                /* the work that had to be done before it */
    bool had_threads;               /* which that one lacks */
    char refusal[EVR_REFUSAL_TEXT]; /* why the latest attempt failed, or empty; not escaped */
    bool is_unfit; /* for that reason, a resumed run must not come to where the program is */

    _Atomic pid_t resumed_pid; /* the tool puts -1 there when it no longer wants the run */
    atomic_bool is_resumed;    /* the rest of the channel has been filled in */
    atomic_bool has_caught_up; /* it is held at `last_stop` for good */
    int wait_status;           /* the checkpoint writes this and the next */
    atomic_bool has_ended;
    evr_bell news; /* rings at that, and at an offer */
} evr_checkpoint_link;

#endif
