/* Inputs: posted by any thread, and given their order by a swap. */
#ifndef EVR_BUS_INBOX_H
#define EVR_BUS_INBOX_H

#include "bus/bus_internal.h"

void evr_inbox_init(evr_inbox *inbox);
void evr_inbox_free(evr_inbox *inbox);

/* Puts this swap's inputs in the `due` queue: the live ones, or those that the session supplies. */
void evr_inbox_admit(evr_bus *bus);

/* These two are for a thread that holds the inbox's lock. The first moves arrivals to the queue. */
void evr_inbox_collect(evr_inbox *inbox);
void evr_inbox_forget_addresses(evr_inbox *inbox);

/* The same for a bus that is being destroyed, so that a recording says which posted events it
 * dropped. */
void evr_inbox_admit_last_posts(evr_bus *bus);

/* A number that changes when something has arrived since the last call. */
uint32_t evr_inbox_stamp(evr_inbox *inbox);

/* evr_enqueue from a job, or from a thread that does not own the bus. */
evr_status evr_post(evr_bus *bus, evr_source target, const evr_type *type, const void *payload,
                    const char *site);

/* In this order, since collecting sets the second before it clears the first. */
static inline bool evr_inbox_has_posts(const evr_inbox *inbox)
{
    return inbox->arrivals || inbox->has_queued;
}

#endif
