#include "bus/delivery.h"
#include "bus/lifetime.h"
#include "bus/topics.h"

EVR_ALWAYS_INLINE evr_scope *begin(evr_bus *bus, evr_topic *topic, const void *payload,
                                   uint64_t target, const char *site, bool observed)
{
    evr_scope *scope = evr_delivery_open(bus, topic, payload, NULL, target, observed);
    scope->mark = EVR_STACK_MARK();
    if (observed)
        evr_report_immediate(bus, topic, target ? evr_node_find(bus, target) : NULL, payload, site);
    return scope;
}

EVR_ALWAYS_INLINE void finish(evr_bus *bus, evr_scope *scope,
                              void (*deliver)(evr_bus *, evr_scope *))
{
    {
        EVR_GUARD guard = {bus, scope};
        deliver(bus, scope);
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
    if (evr_bus_depth(bus) >= bus->depth_limit) {
        evr_report_depth(bus, "publish", site);
        return EVR_ERROR_DEPTH;
    }
    if (target.id && !evr_path_reserve(bus, evr_node_find(bus, target.id)))
        return EVR_REFUSE_MEMORY(bus, site, "publish");
    finish(bus, begin(bus, topic, payload, target.id, site, evr_is_observed()), evr_deliver);
    return EVR_OK;
}

EVR_NOINLINE evr_status publish_mixed(evr_bus *bus, evr_topic *topic, const void *payload,
                                      const char *site)
{
    finish(bus, begin(bus, topic, payload, 0, site, evr_is_observed()), evr_deliver);
    return EVR_OK;
}

EVR_NOINLINE void finish_rest(evr_bus *bus, evr_scope *scope)
{
    finish(bus, scope, evr_deliver_rest);
}

EVR_ALWAYS_INLINE evr_status publish_plain(evr_bus *bus, evr_topic *topic, evr_call_loop_ call_each,
                                           const void *payload, const char *site, bool observed)
{
    evr_scope *scope = begin(bus, topic, payload, 0, site, observed);
    bool is_done;
    {
        EVR_GUARD guard = {bus, scope};
        is_done = evr_call_plain(bus, scope, &topic->roster, call_each, observed);
        guard.scope = NULL;
    }
    /* Finishing is also what releases listeners that were removed before this call. */
    if (EVR_UNLIKELY(!is_done) || EVR_UNLIKELY(bus->removed))
        finish_rest(bus, scope);
    else
        evr_delivery_leave(bus, scope, observed);
    return EVR_OK;
}

EVR_NOINLINE evr_status publish_observed(evr_bus *bus, evr_topic *topic, const evr_type *type,
                                         const void *payload, const char *site)
{
    return publish_plain(bus, topic, type->call_each_, payload, site, true);
}

evr_status evr_publish_at(evr_bus *bus, evr_source target, const evr_type *type,
                          const void *payload, const char *site)
{
    evr_topic *topic = evr_usual_topic(bus, target, type, payload);
    if (EVR_UNLIKELY(!topic) || EVR_UNLIKELY(bus->top >= bus->usual_top))
        return publish_any(bus, target, type, payload, site);
    if (EVR_UNLIKELY(!topic->roster.plain_count))
        return publish_mixed(bus, topic, payload, site);
    if (EVR_UNLIKELY(evr_is_observed()))
        return publish_observed(bus, topic, type, payload, site);
    /* The topic's loop would do, but this one is known sooner. */
    return publish_plain(bus, topic, type->call_each_, payload, site, false);
}

evr_status evr_bus_defer(evr_bus *bus, bool on)
{
    const evr_status status = evr_check_bus(bus, "defer", NULL);
    if (status != EVR_OK)
        return status;
    bus->defers = on;
    bus->usual_top = bus->scopes + (on ? 0 : bus->depth_limit);
    return EVR_OK;
}
