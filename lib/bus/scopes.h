/* Opening and closing swaps and deliveries, however their calls end. */
#ifndef EVR_BUS_SCOPES_H
#define EVR_BUS_SCOPES_H

#include "bus/records.h"
#include "bus/waiting.h"

/* The caller sets the mark of an immediate event. */
EVR_ALWAYS_INLINE evr_scope *evr_delivery_open(evr_bus *bus, evr_topic *topic, const void *payload,
                                               evr_waiting *waiting, uint64_t target, bool observed)
{
    evr_scope *scope = ++bus->top;
    scope->topic = topic;
    scope->calls.payload = payload;
    scope->waiting = waiting;
    scope->calls.running = NULL;
    scope->target = target;
    scope->newest = bus->subscriptions;
    scope->outcome = EVR_CALL_RETURNED;
    scope->stopped = false;
    scope->observed = observed;
    return scope;
}

static inline evr_call_outcome evr_last_outcome(const evr_scope *scope)
{
    return evr_running(scope) ? scope->outcome : EVR_CALL_NONE;
}

/* For the innermost scope, when it has no target or waiting event. */
EVR_ALWAYS_INLINE void evr_delivery_leave(evr_bus *bus, evr_scope *scope, bool observed)
{
    if (observed)
        evr_report_delivered(bus, scope->topic, evr_last_outcome(scope));
    bus->top = scope - 1;
}

/* For the innermost scope, whatever it has. */
EVR_ALWAYS_INLINE void evr_delivery_close(evr_bus *bus, evr_scope *scope)
{
    evr_delivery_leave(bus, scope, scope->observed);
    if (EVR_UNLIKELY(scope->target))
        bus->paths.count = scope->path_start;
    if (scope->waiting)
        evr_waiting_destroy(&bus->arena, scope->waiting);
}

evr_scope *evr_swap_open(evr_bus *bus, evr_stack_mark mark, const char *site);
void evr_swap_close(evr_bus *bus);

/* Closes everything above `kept` as aborted. */
void evr_scopes_abort(evr_bus *bus, const evr_scope *kept);

/* Stops the types' loops after their running handlers, since their lists are about to change. */
void evr_scopes_interrupt(evr_bus *bus);

/* Closes what a longjmp has left, and nothing that is still running. */
void evr_scopes_recover(evr_bus *bus);

/* Closes a call's scope if an exception passes through it. The call clears `scope` otherwise. */
typedef struct evr_guard {
    evr_bus *bus;
    evr_scope *scope;
} evr_guard;

void evr_guard_unwind(evr_bus *bus, const evr_scope *scope);

EVR_ALWAYS_INLINE void evr_guard_end(const evr_guard *guard)
{
    if (guard->scope)
        evr_guard_unwind(guard->bus, guard->scope);
}

#define EVR_GUARD __attribute__((cleanup(evr_guard_end))) evr_guard

#endif
