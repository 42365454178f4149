/* The search for the smallest tape that makes a program fail in one way. */
#ifndef EVR_CLI_SHRINKER_H
#define EVR_CLI_SHRINKER_H

#include "cli/feeding/feed.h"
#include "cli/feeding/input_set.h"

/* Fill in the first three members, and zero the rest. */
typedef struct evr_shrinker {
    evr_input_set tape;
    evr_launch_options launch;
    const char *beside; /* where the result will go */

    evr_trial best; /* the run of the tape as it stands */
    evr_trial latest;
    uint64_t runs;
    double short_timeout_s; /* for the runs after a first that hung */
    bool gave_up;           /* if not by an interruption, `latest` says why */
} evr_shrinker;

typedef struct evr_tape_size {
    uint64_t inputs, polls, frames;
} evr_tape_size;

/* A tape's last frame never ends, and the other commands count only frames that did. */
static inline uint64_t evr_tape_ended_frames(evr_tape_size size)
{
    return size.frames ? size.frames - 1 : 0;
}

/* Runs the whole tape, into `best`. False unless that crashes, hangs or exits with a failure. */
bool evr_shrinker_start(evr_shrinker *shrinker);

/* Goes on until no single input or poll can be left out, or it is interrupted. */
void evr_shrinker_search(evr_shrinker *shrinker);
void evr_shrinker_free(evr_shrinker *shrinker);

evr_tape_size evr_shrinker_size(const evr_shrinker *shrinker);

/* "3 inputs, 2 polls, 5 frames" */
void evr_say_tape_size(evr_buffer *out, evr_tape_size size);

/* The same signal in the same place, a hang after the same call, or the same failing status. */
bool evr_trials_fail_alike(const evr_trial *a, const evr_trial *b);

#endif
