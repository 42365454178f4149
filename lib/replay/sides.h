/* Which side stream each of the program's threads is in, and the replays of those. */
#ifndef EVR_REPLAY_SIDES_H
#define EVR_REPLAY_SIDES_H

#include "replay/replay_internal.h"

/* Keeps the replay from being freed while another thread than the logic thread is in a hook. */
typedef struct evr_visit {
    const evr_replay *logic; /* only what never changes of it; NULL once the replay has stopped */
    _Atomic uint32_t *count;
} evr_visit;

evr_visit evr_visit_begin(void);

static inline void evr_visit_end(const evr_visit *visit)
{
    if (visit->count)
        --*visit->count;
}

/* Once the anchor has no replay: waits until no thread is visiting it. */
void evr_visits_drain(const evr_replay *logic);

/* The innermost one that the calling thread is in, or NULL. It may be running free. */
evr_replay *evr_side_here(const evr_visit *visit);

/* For a THREAD or a JOB. */
void evr_sides_follow_edge(const evr_visit *visit, const evr_record *edge);

/* For a BUS, from any thread, so that a report can say whose a bus is. */
void evr_sides_follow_bus(const evr_replay *logic, const evr_record *bus);

/* Frees what one stream's replay holds, but not the struct. */
void evr_replay_free_parts(evr_replay *replay);
void evr_sides_free(evr_replay_shared *shared);

#endif
