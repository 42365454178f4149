/* Taking one event to its handlers. */
#ifndef EVR_BUS_DELIVERY_H
#define EVR_BUS_DELIVERY_H

#include "bus/listener_list.h"
#include "bus/spans.h"

/* Makes room for the path to a live target, so that its delivery cannot fail. */
bool evr_path_reserve(evr_bus *bus, const evr_source_entry *target);

/* Runs the handlers of the innermost span's event, whatever kind of event it is. */
void evr_deliver(evr_bus *bus, evr_open_span *span);

/* Goes on with the listeners after the running one, whatever its handler did to the bus. */
void evr_deliver_rest(evr_bus *bus, evr_open_span *span);

/* A call loop calls this before each handler while there is a session. */
void evr_report_fast_call(evr_calls_ *calls, evr_callee_ *next);

/* Fills in the CALL that it reports. */
EVR_ALWAYS_INLINE void evr_describe_fast_call(evr_record *record, const evr_calls_ *calls,
                                              evr_callee_ *next)
{
    evr_describe_call(record, evr_listener_of(next), NULL, EVR_CALL_DIRECT,
                      calls->running ? EVR_CALL_RETURNED : EVR_CALL_NONE);
}

/* The fast path: the type's call loop calls the handlers of an event with no target. `observed` is
 * the span's, as a constant where the caller knows it. False if a handler consumed the event,
 * changed the listeners, destroyed the bus or caught a longjmp; evr_deliver_rest must then
 * follow. */
EVR_ALWAYS_INLINE bool evr_deliver_fast(evr_open_span *span, const evr_listener_list *list,
                                        evr_call_loop_ call_each, bool observed)
{
    EVR_ASSERT(list->fast_count > 0 && !span->target);
    span->calls.left = (ptrdiff_t)list->fast_count;
    if (observed) {
        const evr_hook_table *hooks = evr_current_hooks();
        span->calls.announce = hooks && hooks->announce ? hooks->announce : evr_report_fast_call;
    }
    EVR_IN_REGISTER_(call_each);
    call_each(&span->calls, list->callees.items);
    return !EVR_UNLIKELY(span->calls.left) && !EVR_UNLIKELY(span->bus->top != span);
}

#endif
