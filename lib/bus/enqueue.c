/* evr_enqueue. The fast path takes a small flat payload with no target, and makes no call unless
 * there is a session. Anything else, and every failure, goes through enqueue_general. */
#include "bus/inbox.h"
#include "bus/loop.h"
#include "bus/queue.h"
#include "bus/topics.h"

/* It returns a status so that calling it is a tail call, and the fast path needs no stack frame. */
EVR_NOINLINE evr_status report_queued(evr_bus *bus, evr_waiting *waiting)
{
    if (EVR_UNLIKELY(!waiting->is_fast))
        evr_report_new_event(bus, waiting);
    else
        evr_report_waiting(bus, EVR_RECORD_EVENT, waiting, true);
    return EVR_OK;
}

EVR_ALWAYS_INLINE evr_status add_queued(evr_bus *bus, evr_waiting *waiting, uint64_t target,
                                        const char *site)
{
    waiting->kind = EVR_EVENT_QUEUED;
    waiting->site = site;
    waiting->target = target;
    waiting->is_fast = !target;
    evr_pending_add(bus, &bus->queued, waiting);
    return EVR_UNLIKELY(evr_is_observed()) ? report_queued(bus, waiting) : EVR_OK;
}

EVR_NOINLINE evr_status enqueue_general(evr_bus *bus, evr_source target, const evr_type *type,
                                        const void *payload, const char *site)
{
    if (bus && (!evr_bus_is_mine(bus) || evr_this_thread.jobs > bus->job_depth))
        return evr_post(bus, target, type, payload, site);
    evr_topic *topic;
    evr_status status = evr_check_event(bus, target, type, payload, "enqueue", site, &topic);
    if (status == EVR_OK)
        status = evr_check_room(bus, topic, "enqueue", site);
    if (status != EVR_OK)
        return status;
    evr_waiting *waiting = evr_waiting_create(&bus->arena, topic, payload);
    if (!waiting)
        return EVR_REFUSE_MEMORY(bus, site, "enqueue");
    evr_loop_event_queued(bus);
    return add_queued(bus, waiting, target.id, site);
}

evr_status evr_enqueue_at(evr_bus *bus, evr_source target, const evr_type *type,
                          const void *payload, const char *site)
{
    evr_topic *topic = evr_fast_topic(bus, target, type, payload);
    if (EVR_UNLIKELY(!topic) || EVR_UNLIKELY(evr_bus_load(bus) >= bus->fast_queue_limit) ||
        EVR_UNLIKELY(!evr_arena_fits_small(&bus->arena, topic)))
        return enqueue_general(bus, target, type, payload, site);
    return add_queued(bus, evr_arena_copy_small(&bus->arena, topic, payload), 0, site);
}

size_t evr_pending(const evr_bus *bus)
{
    return evr_bus_is_mine(bus) ? bus->pending : 0;
}
