/* Telling how the program differs from the next cue. Each call gives the verdict. */
#ifndef EVR_REPLAY_DIVERGENCE_H
#define EVR_REPLAY_DIVERGENCE_H

#include "replay/state.h"

/* What the program did, with as much as it has of what a cue has. */
typedef struct evr_act {
    evr_step step;
    unsigned how;
    evr_call_outcome outcome;
    const char *name;
    const evr_seen_source *source;
    const evr_layout *layout;
    const void *payload; /* native */
    uint64_t number;
} evr_act;

void evr_diverge_from_cue(evr_replay *replay, const evr_act *act);

/* The act is the cue's, but for its values. */
void evr_diverge_in_fields(evr_replay *replay, const evr_act *act, const evr_plan *plan,
                           evr_bytes live);

void evr_diverge_in_digest(evr_replay *replay);

/* The program cannot be given the recorded input or read that is called `subject`. In a feed, which
 * compares nothing, that makes the run unverifiable. */
void evr_diverge_in_supply(evr_replay *replay, uint64_t event, const char *subject,
                           const char *field, const char *format, ...) EVR_PRINTF(5, 6);

#endif
