/* Taking one event to its handlers. */
#ifndef EVR_BUS_DELIVERY_H
#define EVR_BUS_DELIVERY_H

#include "bus/roster.h"
#include "bus/scopes.h"

/* Makes room for the path to a live target, so that its delivery cannot fail. */
bool evr_path_reserve(evr_bus *bus, const evr_node *target);

/* Runs the handlers of the innermost scope, which may be any event's. */
void evr_deliver(evr_bus *bus, evr_scope *scope);

/* Goes on after the running subscriber, whatever its handler did to the bus. */
void evr_deliver_rest(evr_bus *bus, evr_scope *scope);

void evr_announce_plain_call(evr_calls_ *calls, evr_callee_ *next);

/* Has the type's own loop call the handlers of an event with no target, whose roster has a
 * `plain_count`. `observed` is the scope's. False if a handler consumed the event, changed the
 * listeners, destroyed the bus or caught a longjmp; evr_deliver_rest must then follow. */
EVR_ALWAYS_INLINE bool evr_call_plain(evr_bus *bus, evr_scope *scope, const evr_roster *roster,
                                      evr_call_loop_ call_each, bool observed)
{
    scope->calls.left = (ptrdiff_t)roster->plain_count;
    scope->calls.announce = observed ? evr_announce_plain_call : NULL;
    EVR_IN_REGISTER_(call_each);
    call_each(&scope->calls, roster->list.items);
    return !EVR_UNLIKELY(scope->calls.left) && !EVR_UNLIKELY(bus->top != scope);
}

#endif
