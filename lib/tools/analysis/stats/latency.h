/* Follows inputs to the end of their last effect, as events go by in order of id. Memory follows
 * the number of events whose effects are still to come. */
#ifndef EVR_ANALYSIS_STATS_LATENCY_H
#define EVR_ANALYSIS_STATS_LATENCY_H

#include "store/rows.h"

/* An input or one of its descendants. */
typedef struct evr_ancestor {
    uint64_t id;
    uint64_t last_effect; /* an input's covers all its descendants so far */
    uint64_t input;
} evr_ancestor;

typedef struct evr_followed_input {
    evr_ancestor ancestor;
    evr_type_id type;
    int64_t posted_ns;
    int64_t end_ns;
} evr_followed_input;

/* Start with `report` and `context`. `report` returns false to fail the call. */
typedef struct evr_latencies {
    bool (*report)(void *context, evr_type_id type, uint64_t input, int64_t latency_ns);
    void *context;
    uint64_t last_needed; /* no later event descends from an input seen so far */
    size_t sweep_at;
    EVR_ARRAY(evr_followed_input) inputs;
    EVR_ARRAY(evr_ancestor) ancestors;
} evr_latencies;

/* An input is followed only if it is `wanted`. False when memory runs out. */
bool evr_latencies_add(evr_latencies *latencies, const evr_stored_event *event, bool wanted);

/* Reports the remaining inputs and frees everything. */
bool evr_latencies_finish(evr_latencies *latencies);

/* Whether the event's delivery ran to its end. */
bool evr_delivery_ended(const evr_stored_event *event);

#endif
