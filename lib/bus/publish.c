#include "bus/delivery.h"
#include "bus/lifetime.h"
#include "bus/topics.h"

static void announce(evr_bus *bus, const evr_scope *scope, const char *site)
{
    const evr_seen_event event = {
        .bus = &bus->seen,
        .type = &scope->topic->seen,
        .source = evr_node_seen(evr_node_find(bus, scope->target)),
        .payload = scope->payload,
        .site = site,
        .kind = EVR_EVENT_IMMEDIATE,
    };
    EVR_OBSERVE(published, &event);
}

EVR_ALWAYS_INLINE void publish(evr_bus *bus, evr_topic *topic, const void *payload, uint64_t target,
                               const char *site, bool observed)
{
    evr_scope *scope = evr_delivery_open(bus, topic, payload, NULL, target, observed);
    scope->mark = EVR_STACK_MARK();
    if (observed)
        announce(bus, scope, site);
    {
        EVR_GUARD guard = {bus, scope};
        evr_deliver(bus, scope, observed);
        guard.scope = NULL;
    }
    evr_delivery_close(bus, scope);
    evr_bus_settle(bus);
}

EVR_NOINLINE evr_status publish_any(evr_bus *bus, evr_source target, const evr_type *type,
                                    const void *payload, const char *site)
{
    evr_topic *topic;
    const evr_status status = evr_check_event(bus, target, type, payload, "publish", site, &topic);
    if (status != EVR_OK)
        return status;
    if (bus->defers)
        return evr_enqueue_at(bus, target, type, payload, site);
    if (bus->depth >= bus->depth_limit) {
        evr_report_depth(bus, "publish", site);
        return EVR_ERROR_DEPTH;
    }
    if (target.id && !evr_path_reserve(bus, evr_node_find(bus, target.id)))
        return EVR_REFUSE_MEMORY(bus, site, "publish");
    publish(bus, topic, payload, target.id, site, evr_seam() != NULL);
    return EVR_OK;
}

EVR_NOINLINE evr_status publish_observed(evr_bus *bus, evr_topic *topic, const void *payload,
                                         const char *site)
{
    publish(bus, topic, payload, 0, site, true);
    return EVR_OK;
}

evr_status evr_publish_at(evr_bus *bus, evr_source target, const evr_type *type,
                          const void *payload, const char *site)
{
    evr_topic *topic = evr_usual_topic(bus, target, type, payload);
    if (EVR_UNLIKELY(!topic || bus->defers || bus->depth >= bus->depth_limit))
        return publish_any(bus, target, type, payload, site);
    if (EVR_UNLIKELY(evr_seam()))
        return publish_observed(bus, topic, payload, site);
    publish(bus, topic, payload, 0, site, false);
    return EVR_OK;
}

evr_status evr_bus_defer(evr_bus *bus, bool on)
{
    const evr_status status = evr_check_bus(bus, "defer", NULL);
    if (status == EVR_OK)
        bus->defers = on;
    return status;
}
