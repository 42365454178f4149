/* Taking one event to its handlers. */
#ifndef EVR_BUS_DELIVERY_H
#define EVR_BUS_DELIVERY_H

#include "bus/roster.h"
#include "bus/scopes.h"

/* Makes room for the path to a live target, so that its delivery cannot fail. */
bool evr_path_reserve(evr_bus *bus, const evr_node *target);

void evr_deliver_to_target(evr_bus *bus, evr_scope *scope);

/* Goes on after the running subscriber, whatever its handler did to the bus. */
void evr_deliver_rest(evr_bus *bus, evr_scope *scope);

/* Calls any kind of live subscriber. */
void evr_call(evr_bus *bus, evr_scope *scope, evr_subscriber *subscriber);

/* Runs the handlers of the innermost scope. `observed` is the scope's, as a constant. */
EVR_ALWAYS_INLINE void evr_deliver(evr_bus *bus, evr_scope *scope, bool observed)
{
    if (EVR_UNLIKELY(scope->target)) {
        evr_deliver_to_target(bus, scope);
        return;
    }
    evr_roster *roster = &scope->topic->roster;
    evr_roster_prepare(roster);
    const uint64_t version = roster->version;
    for (size_t at = roster->start, end = roster->list.count; at < end; at++) {
        evr_subscriber *subscriber = roster->list.items[at];
        if (EVR_UNLIKELY(!subscriber->is_plain)) {
            if (!subscriber->removed)
                evr_call(bus, scope, subscriber);
        } else {
            if (observed)
                EVR_OBSERVE(calling, &subscriber->seen, NULL, EVR_CALL_DIRECT,
                            evr_last_outcome(scope));
            scope->running = subscriber;
            subscriber->invoke(subscriber->handler, scope->payload, subscriber->user);
        }
        if (EVR_UNLIKELY(scope->outcome != EVR_CALL_RETURNED || roster->version != version ||
                         bus->top != scope)) {
            evr_deliver_rest(bus, scope);
            return;
        }
    }
}

#endif
