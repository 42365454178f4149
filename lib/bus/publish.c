/* evr_publish and evr_offer: delivering an event now.
 *
 * The fast path takes an event with no target, whose type is in the bus's cache and whose listeners
 * the type's call loop can call. It is compiled twice, with and without a session. Every other case
 * leaves by a tail call to a function that is not inlined, so the fast path saves few registers.
 * `if_consumed` is the result for an event that is consumed, which always leaves the fast path. */
#include "bus/cleanup.h"
#include "bus/delivery.h"
#include "bus/topics.h"

EVR_ALWAYS_INLINE evr_open_span *begin(evr_bus *bus, evr_open_span *span, evr_topic *topic,
                                       const void *payload, uint64_t target, const char *site,
                                       bool observed)
{
    evr_delivery_open(bus, span, topic, payload, NULL, target, observed);
    span->position = EVR_STACK_POSITION();
    if (observed)
        evr_report_immediate(bus, topic, target ? evr_source_by_id(bus, target) : NULL, payload,
                             site);
    return span;
}

EVR_ALWAYS_INLINE evr_status finish(evr_bus *bus, evr_open_span *span,
                                    void (*deliver)(evr_bus *, evr_open_span *),
                                    evr_status if_consumed)
{
    {
        EVR_GUARD guard = {bus, span};
        deliver(bus, span);
        guard.span = NULL;
    }
    evr_status status = span->outcome == EVR_CALL_CONSUMED ? if_consumed : EVR_OK;
    if (EVR_UNLIKELY(span->is_abandoned))
        status = evr_span_resume(bus, span);
    else
        evr_delivery_close(bus, span);
    evr_bus_clean_up(bus);
    return status;
}

EVR_NOINLINE evr_status publish_general(evr_bus *bus, evr_source target, const evr_type *type,
                                        const void *payload, const char *site,
                                        evr_status if_consumed)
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
    return finish(bus,
                  begin(bus, bus->top->above, topic, payload, target.id, site, evr_is_observed()),
                  evr_deliver, if_consumed);
}

EVR_NOINLINE evr_status publish_one_by_one(evr_bus *bus, evr_topic *topic, const void *payload,
                                           const char *site, evr_status if_consumed)
{
    return finish(bus, begin(bus, bus->top->above, topic, payload, 0, site, evr_is_observed()),
                  evr_deliver, if_consumed);
}

EVR_NOINLINE evr_status finish_rest(evr_bus *bus, evr_open_span *span, evr_status if_consumed)
{
    return finish(bus, span, evr_deliver_rest, if_consumed);
}

EVR_ALWAYS_INLINE evr_status publish_fast(evr_bus *bus, evr_topic *topic, evr_call_loop_ call_each,
                                          const void *payload, const char *site, bool observed,
                                          evr_status if_consumed)
{
    evr_open_span *const below = bus->top;
    /* Adding is quicker than loading `above`, and `stops_fast_path` is set where they differ. */
    evr_open_span *span = begin(bus, below + 1, topic, payload, 0, site, observed);
    bool is_done;
    {
        EVR_GUARD guard = {bus, span};
        is_done = evr_deliver_fast(bus, span, &topic->listeners, call_each, observed);
        guard.span = NULL;
    }
    /* Finishing is also what releases listeners that were removed before this call. */
    if (EVR_UNLIKELY(!is_done) || EVR_UNLIKELY(bus->removed))
        return finish_rest(bus, span, if_consumed);
    evr_delivery_leave(bus, span, below, observed);
    return EVR_OK;
}

EVR_NOINLINE evr_status publish_observed(evr_bus *bus, evr_topic *topic, const evr_type *type,
                                         const void *payload, const char *site,
                                         evr_status if_consumed)
{
    return publish_fast(bus, topic, type->call_each_, payload, site, true, if_consumed);
}

EVR_ALWAYS_INLINE evr_status publish(evr_bus *bus, evr_source target, const evr_type *type,
                                     const void *payload, const char *site, evr_status if_consumed)
{
    evr_topic *topic = evr_fast_topic(bus, target, type, payload);
    if (EVR_UNLIKELY(!topic) || EVR_UNLIKELY(bus->top->stops_fast_path))
        return publish_general(bus, target, type, payload, site, if_consumed);
    if (EVR_UNLIKELY(!topic->listeners.fast_count))
        return publish_one_by_one(bus, topic, payload, site, if_consumed);
    if (EVR_UNLIKELY(evr_is_observed()))
        return publish_observed(bus, topic, type, payload, site, if_consumed);
    /* The topic has the same loop, but the processor can load the descriptor's sooner. */
    return publish_fast(bus, topic, type->call_each_, payload, site, false, if_consumed);
}

evr_status evr_publish_at(evr_bus *bus, evr_source target, const evr_type *type,
                          const void *payload, const char *site)
{
    return publish(bus, target, type, payload, site, EVR_OK);
}

__attribute__((noinline)) evr_status evr_offer_at(evr_bus *bus, evr_source target,
                                                  const evr_type *type, const void *payload,
                                                  const char *site)
{
    return publish(bus, target, type, payload, site, EVR_CONSUMED);
}

EVR_NOINLINE evr_status offer_with_site(evr_bus *bus, evr_source target, const evr_type *type,
                                        const void *payload, const char *file, unsigned line)
{
    return evr_offer_at(bus, target, type, payload, evr_site_of(file, line));
}

/* Without a session the fast path has no use for a site, so none is looked up. */
evr_status evr_offer_from_(evr_bus *bus, evr_source target, const evr_type *type,
                           const void *payload, const char *file, unsigned line)
{
    evr_topic *topic = evr_fast_topic(bus, target, type, payload);
    if (EVR_UNLIKELY(!topic) || EVR_UNLIKELY(bus->top->stops_fast_path) ||
        EVR_UNLIKELY(!topic->listeners.fast_count) || EVR_UNLIKELY(evr_is_observed()))
        return offer_with_site(bus, target, type, payload, file, line);
    return publish_fast(bus, topic, type->call_each_, payload, NULL, false, EVR_CONSUMED);
}

evr_status evr_bus_defer(evr_bus *bus, bool on)
{
    const evr_status status = evr_check_bus(bus, "defer", NULL);
    if (status != EVR_OK)
        return status;
    bus->defers = on;
    for (evr_open_span *span = bus->spans; span->level < bus->depth_limit; span = span->above)
        span->stops_fast_path = on || span->above != span + 1;
    return EVR_OK;
}
