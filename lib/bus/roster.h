#ifndef EVR_BUS_ROSTER_H
#define EVR_BUS_ROSTER_H

#include "bus/bus_internal.h"

static inline evr_subscriber *evr_roster_at(const evr_roster *roster, size_t at)
{
    return evr_subscriber_of(roster->list.items[at]);
}

/* Makes room for one more, so that evr_roster_add cannot fail. */
bool evr_roster_reserve(evr_roster *roster);
void evr_roster_add(evr_roster *roster, evr_subscriber *subscriber);

/* One of its subscribers has just been marked as removed. */
void evr_roster_note_removal(evr_roster *roster);

/* Drops the removed and sorts the rest. */
void evr_roster_tidy(evr_roster *roster);

/* Call this before an event starts through the roster. */
static inline void evr_roster_prepare(evr_roster *roster)
{
    if (EVR_UNLIKELY(roster->sorted != roster->list.count))
        evr_roster_tidy(roster);
}

/* A place in calling order. */
typedef struct evr_rank {
    int32_t priority;
    uint64_t serial;
} evr_rank;

#define EVR_RANK_START ((evr_rank){INT32_MAX, 0})

static inline evr_rank evr_rank_of(const evr_subscriber *subscriber)
{
    return (evr_rank){subscriber->terms.priority, subscriber->terms.serial};
}

static inline bool evr_rank_precedes(evr_rank a, evr_rank b)
{
    return a.priority != b.priority ? a.priority > b.priority : a.serial < b.serial;
}

/* The next of those that were there at evr_roster_prepare, or NULL. It may be a removed one. */
evr_subscriber *evr_roster_after(const evr_roster *roster, evr_rank rank);

void evr_roster_free(evr_roster *roster);

/* Frees the subscriber when nothing else holds it. */
void evr_subscriber_drop(evr_subscriber *subscriber);

#endif
