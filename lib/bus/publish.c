/* evr_publish: delivering an event now.
 *
 * The fast path takes an event with no target, whose type is in the bus's cache and whose listeners
 * the type's call loop can call. It is compiled twice, with and without a session. Every other case
 * leaves by a tail call to a function that is not inlined, so the fast path saves few registers. */
#include "bus/cleanup.h"
#include "bus/delivery.h"
#include "bus/topics.h"

EVR_ALWAYS_INLINE evr_open_span *begin(evr_bus *bus, evr_topic *topic, const void *payload,
                                       uint64_t target, const char *site, bool observed)
{
    evr_open_span *span = evr_delivery_open(bus, topic, payload, NULL, target, observed);
    span->position = EVR_STACK_POSITION();
    if (observed)
        evr_report_immediate(bus, topic, target ? evr_source_by_id(bus, target) : NULL, payload,
                             site);
    return span;
}

EVR_ALWAYS_INLINE evr_status finish(evr_bus *bus, evr_open_span *span,
                                    void (*deliver)(evr_bus *, evr_open_span *))
{
    {
        EVR_GUARD guard = {bus, span};
        deliver(bus, span);
        guard.span = NULL;
    }
    evr_status status = EVR_OK;
    if (EVR_UNLIKELY(span->is_abandoned))
        status = evr_span_resume(bus, span);
    else
        evr_delivery_close(bus, span);
    evr_bus_clean_up(bus);
    return status;
}

EVR_NOINLINE evr_status publish_general(evr_bus *bus, evr_source target, const evr_type *type,
                                        const void *payload, const char *site)
{
    evr_topic *topic;
    const evr_status status = evr_check_event(bus, target, type, payload, "publish", site, &topic);
    if (status != EVR_OK)
        return status;
    if (bus->defers)
        return evr_enqueue_at(bus, target, type, payload, site);
    if (evr_bus_depth(bus) >= bus->depth_limit) {
        evr_bus_fail_depth(bus, "publish", site);
        return EVR_ERROR_DEPTH;
    }
    if (target.id && !evr_path_reserve(bus, evr_source_by_id(bus, target.id)))
        return EVR_REFUSE_MEMORY(bus, site, "publish");
    return finish(bus, begin(bus, topic, payload, target.id, site, evr_is_observed()), evr_deliver);
}

EVR_NOINLINE evr_status publish_one_by_one(evr_bus *bus, evr_topic *topic, const void *payload,
                                           const char *site)
{
    return finish(bus, begin(bus, topic, payload, 0, site, evr_is_observed()), evr_deliver);
}

EVR_NOINLINE evr_status finish_rest(evr_bus *bus, evr_open_span *span)
{
    return finish(bus, span, evr_deliver_rest);
}

EVR_ALWAYS_INLINE evr_status publish_fast(evr_bus *bus, evr_topic *topic, evr_call_loop_ call_each,
                                          const void *payload, const char *site, bool observed)
{
    evr_open_span *const below = bus->top;
    evr_open_span *span = begin(bus, topic, payload, 0, site, observed);
    bool is_done;
    {
        EVR_GUARD guard = {bus, span};
        is_done = evr_deliver_fast(bus, span, &topic->listeners, call_each, observed);
        guard.span = NULL;
    }
    /* Finishing is also what releases listeners that were removed before this call. */
    if (EVR_UNLIKELY(!is_done) || EVR_UNLIKELY(bus->removed))
        return finish_rest(bus, span);
    evr_delivery_leave(bus, span, below, observed);
    return EVR_OK;
}

EVR_NOINLINE evr_status publish_observed(evr_bus *bus, evr_topic *topic, const evr_type *type,
                                         const void *payload, const char *site)
{
    return publish_fast(bus, topic, type->call_each_, payload, site, true);
}

evr_status evr_publish_at(evr_bus *bus, evr_source target, const evr_type *type,
                          const void *payload, const char *site)
{
    evr_topic *topic = evr_fast_topic(bus, target, type, payload);
    if (EVR_UNLIKELY(!topic) || EVR_UNLIKELY(bus->top->stops_fast_path))
        return publish_general(bus, target, type, payload, site);
    if (EVR_UNLIKELY(!topic->listeners.fast_count))
        return publish_one_by_one(bus, topic, payload, site);
    if (EVR_UNLIKELY(evr_is_observed()))
        return publish_observed(bus, topic, type, payload, site);
    /* The topic has the same loop, but the processor can load the descriptor's sooner. */
    return publish_fast(bus, topic, type->call_each_, payload, site, false);
}

evr_status evr_bus_defer(evr_bus *bus, bool on)
{
    const evr_status status = evr_check_bus(bus, "defer", NULL);
    if (status != EVR_OK)
        return status;
    bus->defers = on;
    for (evr_open_span *span = bus->spans; span->level < bus->depth_limit; span = span->above)
        span->stops_fast_path = on;
    return EVR_OK;
}
