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

/* `spans` is room for the whole stack. Each is set up when it is first needed. */
void evr_spans_init(evr_bus *bus, evr_open_span *spans);
evr_open_span *evr_spans_extend(evr_bus *bus);

/* Call this when `defers` has changed. */
void evr_spans_follow_deferral(evr_bus *bus);

/* The span to open next. */
static inline evr_open_span *evr_span_above(evr_bus *bus)
{
    return EVR_UNLIKELY(!bus->top->above) ? evr_spans_extend(bus) : bus->top->above;
}

/* A span that is not open is at rest: ready for an immediate event with no target and no session.
 * That event then has the least to store, and any other puts back what it has changed. */
static inline void evr_span_put_to_rest(evr_open_span *span)
{
    span->calls.announce = NULL;
    span->waiting = NULL;
    span->target = 0;
    span->newest = UINT64_MAX;
    span->outcome = EVR_CALL_RETURNED;
    span->stopped = span->observed = false;
}

static inline bool evr_span_is_at_rest(const evr_open_span *span)
{
    return !span->calls.announce && !span->waiting && !span->target && span->newest == UINT64_MAX &&
           span->outcome == EVR_CALL_RETURNED && !span->stopped && !span->observed;
}

/* `span` is the one above the innermost. The caller then sets its `waiting`, or for an immediate
 * event its `position`, and any `target`. With no session, `running` is stale until the first call.
 */
EVR_ALWAYS_INLINE evr_open_span *evr_delivery_open(evr_bus *bus, evr_open_span *span,
                                                   evr_topic *topic, const void *payload,
                                                   bool observed)
{
    EVR_ASSERT(span && span == bus->top->above && evr_span_is_at_rest(span));
    bus->top = span;
    span->topic = topic;
    span->calls.payload = payload;
    if (observed) {
        span->calls.running = NULL;
        span->observed = true;
    }
    return span;
}

static inline evr_call_outcome evr_last_outcome(const evr_open_span *span)
{
    return evr_running(span) ? span->outcome : EVR_CALL_NONE;
}

/* Closes the innermost span, for which evr_deliver_fast has returned true. It leaves `waiting` to
 * the caller. */
EVR_ALWAYS_INLINE void evr_delivery_leave(evr_bus *bus, evr_open_span *span, bool observed)
{
    EVR_ASSERT(span == bus->top && span->topic && span->outcome == EVR_CALL_RETURNED);
    if (observed) {
        evr_report_delivered(bus, span->topic, EVR_CALL_RETURNED);
        evr_span_put_to_rest(span);
    }
    bus->top = span->below;
}

/* Closes the innermost span, whatever has happened to it, and frees what it holds. */
EVR_ALWAYS_INLINE void evr_delivery_close(evr_bus *bus, evr_open_span *span)
{
    EVR_ASSERT(span == bus->top && span->topic);
    if (span->observed)
        evr_report_delivered(bus, span->topic, evr_last_outcome(span));
    bus->top = span->below;
    if (EVR_UNLIKELY(span->target))
        bus->paths.count = span->path_start;
    if (span->waiting)
        evr_waiting_destroy(&bus->arena, span->waiting);
    evr_span_put_to_rest(span);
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

/* Makes every open call loop stop after its running handler, and keeps later listeners from the
 * open deliveries. Call it before a listener list changes, since the loops hold pointers into it.
 */
void evr_spans_interrupt(evr_bus *bus);

/* Closes the spans that a longjmp has left, and none that is still running. */
void evr_spans_recover(evr_bus *bus);

/* Closes a call's span if an exception passes through the call. Otherwise the call sets `span` to
 * NULL before the guard's block ends. */
typedef struct evr_guard {
    evr_open_span *span;
} evr_guard;

void evr_guard_unwind(evr_open_span *span);

EVR_ALWAYS_INLINE void evr_guard_end(const evr_guard *guard)
{
    if (guard->span)
        evr_guard_unwind(guard->span);
}

#define EVR_GUARD __attribute__((cleanup(evr_guard_end))) evr_guard

#endif
