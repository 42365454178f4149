/* Why an event happened, and what came of it. Nothing here scans the events. A failure that does
 * not take an evr_error is in evr_recording_error. */
#ifndef EVR_ANALYSIS_CAUSE_CAUSE_H
#define EVR_ANALYSIS_CAUSE_CAUSE_H

#include "store/recording.h"

/* evr_recording_event for an id that a person gave: the message says which ids there are. */
bool evr_event_find(evr_recording *recording, uint64_t id, evr_stored_event *event,
                    evr_error *error);

/* Zero is empty. */
typedef struct evr_chain {
    EVR_ARRAY(uint64_t) ids; /* the oldest ancestor that was reached first, the event itself last */
    uint64_t beyond;         /* the cause of ids[0] when the limit ended the walk; otherwise 0 */
} evr_chain;

/* Follows at most `hop_limit` causes back from an event. The caller frees the chain either way. */
bool evr_chain_find(evr_recording *recording, uint64_t id, uint64_t hop_limit, evr_chain *chain,
                    evr_error *error);
void evr_chain_free(evr_chain *chain);

enum {
    EVR_EFFECT_DEPTH_MAX = 64
};

/* A depth-first walk over all that descends from an event. */
typedef struct evr_effects {
    evr_recording *recording;
    uint32_t depth_limit;
    uint32_t depth; /* of the effect that was last returned; 1 is a direct one */
    bool pruned;    /* that effect has effects, which lie past the depth limit */
    uint32_t open;
    struct {
        uint64_t cause;
        uint64_t after;
    } path[EVR_EFFECT_DEPTH_MAX];
} evr_effects;

/* The depth limit is from 1 to EVR_EFFECT_DEPTH_MAX. */
evr_effects evr_effects_begin(evr_recording *recording, uint64_t id, uint32_t depth_limit);
bool evr_effects_next(evr_effects *effects, evr_stored_event *effect);

#endif
