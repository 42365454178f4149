/* A run that is resumed from a checkpoint. However it ends, that is no verdict on the program. */
#ifndef EVR_CONTROL_RESUMED_H
#define EVR_CONTROL_RESUMED_H

#include "tools/control/checkpoints.h"

typedef struct evr_resumed evr_resumed;

/* A replay, compared with the recording as any is. It runs flat out to `place`, and never past
 * `last_stop`. NULL on failure, with the cause in the words of evr_resumed_poll. */
evr_resumed *evr_resumed_start(const evr_checkpoints *set, const evr_checkpoint *from,
                               evr_destination place, uint64_t last_stop, evr_error *error);

/* A run of shrink, with the recording at that path. NULL on failure. */
evr_resumed *evr_resumed_start_with(const evr_checkpoints *set, const evr_checkpoint *from,
                                    const char *path, uint64_t last_stop);

/* For any other use: a run that takes no checkpoints, and has yet to begin. The caller gives it an
 * order in its channel, and may put files whose names start with a dot in its folder. Each is NULL
 * on failure, and the run is then destroyed. */
evr_resumed *evr_resumed_prepare(const evr_checkpoints *set, const evr_checkpoint *from);
evr_resumed *evr_resumed_begin(evr_resumed *run);
const char *evr_resumed_folder(const evr_resumed *run);

/* Kills it, and removes its files. */
void evr_resumed_destroy(evr_resumed *run);

/* As for a launch. It may be given orders at once, and the rest is there once it has begun. */
evr_channel *evr_resumed_channel(const evr_resumed *run);
evr_buffer *evr_resumed_output(evr_resumed *run);

/* The stop at which it was resumed. */
uint64_t evr_resumed_origin(const evr_resumed *run);

typedef enum evr_resumed_state {
    EVR_RESUMED_BEGINS,
    EVR_RESUMED_GOES_ON, /* or is paused */
    EVR_RESUMED_CAUGHT_UP,
    EVR_RESUMED_ENDED, /* only a run of shrink */
    EVR_RESUMED_FAILED
} evr_resumed_state;

/* Collects output and looks at it, without blocking; call it several times a second. A failure has
 * a message such as "the checkpoint at frame 9 stalled in frame 12". */
evr_resumed_state evr_resumed_poll(evr_resumed *run, evr_error *failure);

/* Sleeps until it has ended or offers a checkpoint, or for a few milliseconds. */
void evr_resumed_wait(evr_resumed *run);

/* For one that has ended. */
void evr_resumed_conclude(const evr_resumed *run, evr_finding *finding);

#endif
