#include "bus/queue.h"
#include "bus/records.h"

#include "bus/topics.h"

void evr_queue_report(evr_bus *bus, evr_waiting *waiting)
{
    if (evr_is_observed())
        evr_report_waiting(bus, EVR_RECORD_EVENT, waiting, false);
}

/* It has a result so that the caller can end with a jump to it. */
EVR_NOINLINE evr_status report_queued(evr_bus *bus, evr_waiting *waiting)
{
    if (EVR_UNLIKELY(!waiting->is_usual))
        evr_queue_report(bus, waiting);
    else
        evr_report_waiting(bus, EVR_RECORD_EVENT, waiting, true);
    return EVR_OK;
}

EVR_ALWAYS_INLINE evr_status line_up(evr_bus *bus, evr_waiting *waiting, uint64_t target,
                                     const char *site)
{
    waiting->kind = EVR_EVENT_QUEUED;
    waiting->site = site;
    waiting->target = target;
    waiting->is_usual = !target;
    evr_queue_add(bus, &bus->queued, waiting);
    return EVR_UNLIKELY(evr_is_observed()) ? report_queued(bus, waiting) : EVR_OK;
}

EVR_NOINLINE evr_status enqueue_any(evr_bus *bus, evr_source target, const evr_type *type,
                                    const void *payload, const char *site)
{
    if (bus && !evr_bus_is_mine(bus))
        return evr_input_at(bus, target, type, payload, site);
    evr_topic *topic;
    evr_status status = evr_check_event(bus, target, type, payload, "enqueue", site, &topic);
    if (status == EVR_OK)
        status = evr_check_room(bus, topic, "enqueue", site);
    if (status != EVR_OK)
        return status;
    evr_waiting *waiting = evr_waiting_create(&bus->arena, topic, payload);
    return waiting ? line_up(bus, waiting, target.id, site)
                   : EVR_REFUSE_MEMORY(bus, site, "enqueue");
}

evr_status evr_enqueue_at(evr_bus *bus, evr_source target, const evr_type *type,
                          const void *payload, const char *site)
{
    evr_topic *topic = evr_usual_topic(bus, target, type, payload);
    if (EVR_UNLIKELY(!topic) || EVR_UNLIKELY(evr_queue_is_full(bus)) ||
        EVR_UNLIKELY(!evr_arena_fits_small(&bus->arena, topic)))
        return enqueue_any(bus, target, type, payload, site);
    return line_up(bus, evr_arena_copy_small(&bus->arena, topic, payload), 0, site);
}

size_t evr_pending(const evr_bus *bus)
{
    return evr_bus_is_mine(bus) ? bus->pending : 0;
}

void evr_queue_skip(evr_bus *bus)
{
    evr_waiting *waiting = evr_queue_take(bus);
    if (!waiting->cancelled)
        evr_report_cancel(bus, waiting, false, NULL);
    evr_waiting_destroy(&bus->arena, waiting);
}

void evr_queue_discard(evr_bus *bus)
{
    evr_queue_swap(bus);
    while (bus->due.first)
        evr_queue_skip(bus);
}
