/* The checkpoints of one launch, and which of them to keep. See replay/checkpoint_link.h. */
#ifndef EVR_CONTROL_CHECKPOINTS_H
#define EVR_CONTROL_CHECKPOINTS_H

#include "tools/control/launch.h"

typedef struct evr_checkpoint {
    pid_t pid;
    uint64_t stop, frames, deliveries; /* how many of each the program had come to */
    uint64_t work_ns;                  /* as the launched run would count it */
    uint64_t gap_ns;                   /* the least work between two checkpoints, around there */
    uint64_t copied_bytes;
    int64_t memory_bytes; /* only the sum of these means anything */
    bool is_measured;     /* since its neighbours last changed */
    bool had_threads;
    bool is_filled;    /* a run has gone from it to the next one, to take more in between */
    evr_buffer screen; /* the caller's; it counts as the checkpoint's memory */
} evr_checkpoint;

/* Zero is empty. A pointer to a checkpoint lasts until the set changes. */
typedef struct evr_checkpoints {
    evr_checkpoint_limits limits;
    evr_launch *launch;             /* borrowed */
    EVR_ARRAY(evr_checkpoint) list; /* in the order of the run */
    bool lacks_memory;              /* it has dropped one for that */
    pid_t in_use;                   /* one that is the last to be dropped, or 0 */
    uint64_t common_bytes;          /* their share of the pages that the running program has too */
    size_t next_measured;
    uint64_t measured_ns;
    uint64_t thread_bytes; /* what the program's other threads had written by the first one */
    bool threads_write;    /* they have written more, so none that lacks them is kept */
    bool has_given_up;     /* one alone took more than the limit, so none at all is kept */
    const char *loss;      /* why one has been lost in either way, or NULL */
} evr_checkpoints;

#define EVR_CHECKPOINT_BYTES (UINT64_C(1) << 30)

/* The usual limits, with that much memory. */
evr_checkpoint_limits evr_checkpoint_limits_for(uint64_t bytes);

/* The processes are the launch's, and end with it. */
void evr_checkpoints_free(evr_checkpoints *set);

static inline bool evr_checkpoint_is_offered(const evr_channel *channel)
{
    return channel->checkpoints.stage == EVR_CHECKPOINT_OFFERED;
}

/* Takes the one that is offered, with `screen`, and lets the program go on. It then drops others
 * to stay within its limits, and spares those just before the stop `cursor`. */
void evr_checkpoints_admit(evr_checkpoints *set, evr_channel *channel, evr_buffer screen,
                           uint64_t cursor);

void evr_checkpoints_drop(evr_checkpoints *set, const evr_checkpoint *dropped);

/* Drops those that lack the program's other threads, once these have written anything in the
 * launched run. No comparison would show that a resumed run's screen and files were without it. */
void evr_checkpoints_watch_threads(evr_checkpoints *set);

/* Where a replay is to pause. */
typedef struct evr_destination {
    evr_until until; /* EVR_UNTIL_NOW stands for the first stop */
    uint64_t value;  /* deliveries are counted from the start */
    uint64_t frame;  /* the frame that it is in, or at whose start it is */
} evr_destination;

/* The last one from which a run comes to that place; or NULL. */
evr_checkpoint *evr_checkpoints_before(const evr_checkpoints *set, evr_destination place);

/* The last one up to that stop; or NULL. */
evr_checkpoint *evr_checkpoints_up_to(const evr_checkpoints *set, uint64_t stop);

/* One shortly before that stop, which is so far from the next that a step back would be slow; or
 * NULL. */
evr_checkpoint *evr_checkpoints_find_gap(const evr_checkpoints *set, uint64_t cursor);

/* The memory and disk that they add to the program's own, as last measured. */
uint64_t evr_checkpoints_bytes(const evr_checkpoints *set);

#endif
