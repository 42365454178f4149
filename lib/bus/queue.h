/* The queues of events on their way to delivery.
 *
 * A bus has two. New events join `queued`. A swap moves them all to the end of `due`, and delivers
 * from the front of `due`, so an event that a handler enqueues waits for the next swap. A cancelled
 * event stays in its queue, marked, until a swap reaches it. */
#ifndef EVR_BUS_QUEUE_H
#define EVR_BUS_QUEUE_H

#include "bus/failure.h"
#include "bus/records.h"
#include "bus/waiting.h"
#include "types/wire.h"

static inline void evr_fifo_reset(evr_fifo *queue)
{
    *queue = (evr_fifo){.end = &queue->first};
}

static inline void evr_fifo_add(evr_fifo *queue, evr_waiting *waiting)
{
    waiting->next = NULL;
    *queue->end = waiting;
    queue->end = &waiting->next;
    queue->added++;
}

/* `place` is the queue's `first`, or the `next` of one of its events. */
static inline evr_waiting *evr_fifo_take(evr_fifo *queue, evr_waiting **place)
{
    evr_waiting *waiting = *place;
    *place = waiting->next;
    if (!waiting->next)
        queue->end = place;
    return waiting;
}

/* Moves all of `from` to the end of `to`. */
static inline void evr_fifo_join(evr_fifo *to, evr_fifo *from)
{
    if (!from->first)
        return;
    *to->end = from->first;
    to->end = from->end;
    to->added += from->added;
    evr_fifo_reset(from);
}

/* What counts towards the queue's limit. */
static inline size_t evr_bus_load(const evr_bus *bus)
{
    return bus->pending + bus->timer_count;
}

static inline evr_status evr_refuse_copy(evr_bus *bus, const evr_topic *topic, const char *action,
                                         const char *site)
{
    return EVR_REFUSE(bus, EVR_ERROR_DESCRIPTION, site,
                      "cannot %s %s: it has no copy constructor, and cannot be rebuilt from its "
                      "listed members; give it one, or publish it instead",
                      action, topic->layout->name);
}

static inline evr_status evr_check_room(evr_bus *bus, const evr_topic *topic, const char *action,
                                        const char *site)
{
    if (!topic->is_flat && !evr_native_can_copy(topic->layout))
        return evr_refuse_copy(bus, topic, action, site);
    if (evr_bus_load(bus) >= bus->queue_limit)
        return EVR_REFUSE(bus, EVR_ERROR_QUEUE_FULL, site,
                          "cannot %s %s: %zu events and timers are waiting, which is the limit; "
                          "dispatch more, or raise queue_limit",
                          action, topic->layout->name, bus->queue_limit);
    return EVR_OK;
}

/* `queue` is the bus's `queued` or `due`. */
static inline void evr_pending_add(evr_bus *bus, evr_fifo *queue, evr_waiting *waiting)
{
    evr_fifo_add(queue, waiting);
    bus->pending++;
}

/* Takes the first due event, which may be a cancelled one. */
static inline evr_waiting *evr_due_take(evr_bus *bus)
{
    evr_waiting *waiting = evr_fifo_take(&bus->due, &bus->due.first);
    bus->taken++;
    bus->pending -= !waiting->cancelled;
    if (EVR_UNLIKELY(evr_event_comes_by_inbox((evr_event_kind)waiting->kind)))
        evr_inbox_count_gone(&bus->inbox);
    return waiting;
}

/* Makes the queued events due. */
static inline void evr_make_queued_due(evr_bus *bus)
{
    evr_fifo_join(&bus->due, &bus->queued);
    bus->cancelled = 0;
    bus->swaps++;
}

static inline uint64_t evr_due_count(const evr_bus *bus)
{
    return bus->pending - (bus->queued.added - bus->cancelled);
}

/* Takes the first due event and drops it. */
static inline void evr_due_skip(evr_bus *bus)
{
    evr_waiting *waiting = evr_due_take(bus);
    EVR_ASSERT(!waiting->ticket);
    if (!waiting->cancelled)
        evr_report_cancel(bus, waiting, false, 0, NULL);
    evr_waiting_destroy(&bus->arena, waiting);
}

#endif
