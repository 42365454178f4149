#include "bus/queue.h"

#include "bus/topics.h"

evr_status evr_enqueue_at(evr_bus *bus, evr_source target, const evr_type *type,
                          const void *payload, const char *site)
{
    if (EVR_UNLIKELY(bus && !evr_bus_is_mine(bus)))
        return evr_input_at(bus, target, type, payload, site);
    evr_topic *topic = NULL;
    evr_status status = evr_check_event(bus, target, type, payload, "enqueue", site, &topic);
    if (EVR_UNLIKELY(status != EVR_OK || !topic))
        return status;
    status = evr_check_room(bus, topic, "enqueue", site);
    if (status != EVR_OK)
        return status;
    evr_waiting *waiting = evr_arena_copy(&bus->arena, topic, payload);
    if (!waiting)
        return EVR_REFUSE_MEMORY(bus, site, "enqueue");
    waiting->kind = EVR_EVENT_QUEUED;
    waiting->site = site;
    waiting->target = target.id;
    evr_queue_add(bus, &bus->queued, waiting);
    if (EVR_UNLIKELY(evr_seam()))
        evr_waiting_announce(bus, waiting);
    return EVR_OK;
}

size_t evr_pending(const evr_bus *bus)
{
    return evr_bus_is_mine(bus) ? bus->pending : 0;
}

void evr_queue_skip(evr_bus *bus)
{
    evr_waiting *waiting = evr_queue_take(bus);
    if (!waiting->cancelled)
        EVR_OBSERVE(cancelled, &bus->seen, &waiting->note, NULL);
    evr_waiting_destroy(&bus->arena, waiting);
}

void evr_queue_discard(evr_bus *bus)
{
    evr_queue_swap(bus);
    while (bus->due.first)
        evr_queue_skip(bus);
}
