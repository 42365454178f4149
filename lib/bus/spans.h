/* The stack of a bus's open spans: its swaps and deliveries (stream/record.h).
 *
 * A handler may leave in three ways, and each must close the spans that it passes. On a return, the
 * call that opened a span closes it. On a C++ exception, that call's EVR_GUARD does. A longjmp runs
 * no code at all, so the spans are kept in the bus and not on the C stack. They are closed later:
 * when an outer handler returns, or when evr_spans_recover finds that their calls are no longer on
 * the stack.
 *
 * A handler may also switch fibers, and an outer one may return before it does. That looks like a
 * longjmp, but the inner one may yet go on. So unless all of it happened on the thread's own stack,
 * the inner span is abandoned: it is closed in the session, and another takes its place in the
 * stack, but it keeps its event and its listener. If its handler does return, the rest of the
 * event's handlers are skipped, and the call fails. */
#ifndef EVR_BUS_SPANS_H
#define EVR_BUS_SPANS_H

#include "bus/records.h"
#include "bus/waiting.h"

/* `span` is the one above the innermost. For an immediate event, the caller then sets its
 * `position`. */
EVR_ALWAYS_INLINE evr_open_span *evr_delivery_open(evr_bus *bus, evr_open_span *span,
                                                   evr_topic *topic, const void *payload,
                                                   evr_waiting *waiting, uint64_t target,
                                                   bool observed)
{
    EVR_ASSERT(span && span == bus->top->above);
    bus->top = span;
    span->topic = topic;
    span->calls.payload = payload;
    span->waiting = waiting;
    span->calls.running = NULL;
    span->target = target;
    span->newest = bus->subscriptions;
    span->outcome = EVR_CALL_RETURNED;
    span->stopped = false;
    span->observed = observed;
    return span;
}

static inline evr_call_outcome evr_last_outcome(const evr_open_span *span)
{
    return evr_running(span) ? span->outcome : EVR_CALL_NONE;
}

/* Closes the innermost span, but does not free its path or its waiting event. The fast paths have
 * `span->below` in a register. */
EVR_ALWAYS_INLINE void evr_delivery_leave(evr_bus *bus, evr_open_span *span, evr_open_span *below,
                                          bool observed)
{
    EVR_ASSERT(span == bus->top && span->topic && below == span->below);
    if (observed)
        evr_report_delivered(bus, span->topic, evr_last_outcome(span));
    bus->top = below;
}

/* Closes the innermost span, and frees what it holds. */
EVR_ALWAYS_INLINE void evr_delivery_close(evr_bus *bus, evr_open_span *span)
{
    evr_delivery_leave(bus, span, span->below, span->observed);
    if (EVR_UNLIKELY(span->target))
        bus->paths.count = span->path_start;
    if (span->waiting)
        evr_waiting_destroy(&bus->arena, span->waiting);
}

evr_open_span *evr_swap_open(evr_bus *bus, evr_stack_position position, const char *site);
void evr_swap_close(evr_bus *bus);

/* For the call that opened an abandoned span, once it is back. Reports that, and frees the span. */
evr_status evr_span_resume(evr_bus *bus, evr_open_span *span) __attribute__((cold));

/* Frees the abandoned spans, except those that the caller is inside. */
void evr_spans_drop_abandoned(evr_bus *bus);

/* The innermost span that the calling fiber is inside; failing that, the bus's innermost. */
evr_open_span *evr_span_search_for_caller(const evr_bus *bus);

static inline evr_open_span *evr_span_of_caller(const evr_bus *bus)
{
    const bool is_only_call = bus->top->level <= (bus->top->waiting ? 2u : 1u) && !bus->abandoned;
    return is_only_call ? bus->top : evr_span_search_for_caller(bus);
}

/* Closes everything above `kept` as aborted, unless that has been abandoned itself. */
void evr_spans_abort(evr_bus *bus, const evr_open_span *kept);

/* Makes every open call loop stop after its running handler. Call it before a listener list
 * changes, since the loops hold pointers into the lists. */
void evr_spans_interrupt(evr_bus *bus);

/* Closes the spans that a longjmp has left, and none that is still running. */
void evr_spans_recover(evr_bus *bus);

/* Closes a call's span if an exception passes through the call. Otherwise the call sets `span` to
 * NULL before the guard's block ends. */
typedef struct evr_guard {
    evr_bus *bus;
    evr_open_span *span;
} evr_guard;

void evr_guard_unwind(evr_bus *bus, evr_open_span *span);

EVR_ALWAYS_INLINE void evr_guard_end(const evr_guard *guard)
{
    if (guard->span)
        evr_guard_unwind(guard->bus, guard->span);
}

#define EVR_GUARD __attribute__((cleanup(evr_guard_end))) evr_guard

#endif
