/* Events on their way to a swap. */
#ifndef EVR_BUS_QUEUE_H
#define EVR_BUS_QUEUE_H

#include "bus/failure.h"
#include "bus/waiting.h"

static inline bool evr_queue_is_full(const evr_bus *bus)
{
    return bus->pending + bus->timer_count >= bus->queue_limit;
}

static inline evr_status evr_check_room(evr_bus *bus, const evr_topic *topic, const char *action,
                                        const char *site)
{
    if (evr_queue_is_full(bus))
        return EVR_REFUSE(bus, EVR_ERROR_QUEUE_FULL, site,
                          "cannot %s %s: %zu events and timers are waiting, which is the limit; "
                          "dispatch more, or raise queue_limit",
                          action, topic->layout->name, bus->queue_limit);
    return EVR_OK;
}

/* `line` is the bus's queued or due one. */
static inline void evr_queue_add(evr_bus *bus, evr_line *line, evr_waiting *waiting)
{
    evr_line_add(line, waiting);
    bus->pending++;
}

/* Takes the first due event, which may be a cancelled one. */
static inline evr_waiting *evr_queue_take(evr_bus *bus)
{
    evr_waiting *waiting = evr_line_take(&bus->due, &bus->due.first);
    bus->taken++;
    bus->pending -= !waiting->cancelled;
    if (EVR_UNLIKELY(waiting->kind == EVR_EVENT_INPUT))
        atomic_fetch_sub_explicit(&bus->inbox.undelivered, 1, memory_order_relaxed);
    return waiting;
}

/* Makes the queued events due. */
static inline void evr_queue_swap(evr_bus *bus)
{
    evr_line_join(&bus->due, &bus->queued);
    bus->cancelled = 0;
    bus->swaps++;
}

static inline uint64_t evr_queue_due_count(const evr_bus *bus)
{
    return bus->pending - (bus->queued.added - bus->cancelled);
}

/* Tells the session, if there is one, that a waiting event has come to exist. */
void evr_queue_report(evr_bus *bus, evr_waiting *waiting);

/* Takes the first due event and does not deliver it. It has no appointment. */
void evr_queue_skip(evr_bus *bus);

/* For a bus that is closing and has no appointments left. */
void evr_queue_discard(evr_bus *bus);

#endif
