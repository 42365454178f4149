/* Taking one event to its handlers, which may change anything about the bus meanwhile. There are
 * three ways, fastest first.
 *
 *     1. The type's own call loop (evr/detail/calls.h), for an event with no target whose listeners
 *        all have `is_fast`.
 *     2. call_by_position walks one list, wherever no other has to be merged with it.
 *     3. call_after searches for the next listener by rank after every call, so no change to the
 *        lists can upset it. It merges lists, and takes over from the other two when a handler
 *        changes the listeners.
 *
 * An event with a target visits the target's ancestors from the root down, then the target, then
 * the ancestors upwards. That path is copied first, so moving a source does not change it. */
#include "bus/delivery.h"

#include "bus/listeners.h"
#include "bus/topics.h"
#include "types/scope.h"

_Static_assert((int)EVR_PHASE_DIRECT == EVR_CALL_DIRECT &&
                   (int)EVR_PHASE_CAPTURE == EVR_CALL_CAPTURE &&
                   (int)EVR_PHASE_TARGET == EVR_CALL_TARGET &&
                   (int)EVR_PHASE_BUBBLE == EVR_CALL_BUBBLE,
               "the public phases are the stored ones");

static evr_phase phase_of(const evr_open_span *span, const evr_listener_entry *listener)
{
    if (!listener->source_id)
        return EVR_PHASE_DIRECT;
    if (listener->source_id == span->target)
        return EVR_PHASE_TARGET;
    return listener->subscription.capture ? EVR_PHASE_CAPTURE : EVR_PHASE_BUBBLE;
}

static evr_event event_of(const evr_open_span *span)
{
    const evr_listener_entry *running = evr_running(span);
    return (evr_event){
        .type = span->topic->type,
        .payload = span->calls.payload,
        .target = {span->target},
        .node = {running->source_id},
        .phase = phase_of(span, running),
        .tag = running->tag,
        .listener = {running->id},
    };
}

void evr_report_fast_call(evr_calls_ *calls, evr_callee_ *next)
{
    evr_record *record = &((evr_open_span *)(void *)calls)->bus->records.call;
    evr_describe_fast_call(record, calls, next);
    EVR_REPORT_TO(call, record);
}

EVR_ALWAYS_INLINE void call(evr_bus *bus, evr_open_span *span, evr_listener_entry *listener)
{
    if (EVR_UNLIKELY(span->observed)) {
        evr_describe_call(&bus->records.call, listener, listener->source,
                          (evr_call_phase)phase_of(span, listener), evr_last_outcome(span));
        EVR_REPORT_TO(call, &bus->records.call);
    }
    span->calls.running = &listener->callee;
    span->outcome = EVR_CALL_RETURNED;
    if (EVR_UNLIKELY(listener->subscription.once))
        evr_listener_remove(bus, listener, EVR_REMOVED_ONCE, NULL);
    if (listener->invoke) {
        evr_invoker invoke = listener->invoke;
        EVR_IN_REGISTER_(invoke);
        invoke(listener->callee.handler, span->calls.payload, listener->callee.user);
    } else {
        const evr_event event = event_of(span);
        ((evr_watcher)listener->callee.handler)(&event, listener->callee.user);
    }
    /* The handler may have caught a longjmp out of a delivery of its own. */
    if (EVR_UNLIKELY(bus->top != span))
        evr_spans_abort(bus, span);
}

/* One point on an event's path. Listeners with no source are called along with the target's. */
typedef struct path_point {
    uint64_t source;
    evr_phase phase;
} path_point;

/* What is merged at one point: the topic's listeners, the source's, and the source's watchers. */
typedef struct lists {
    evr_listener_list *each[3]; /* any may be NULL */
} lists;

/* A handler may destroy the source, so the lists are looked up again after each call. */
static inline lists lists_at(const evr_bus *bus, const evr_open_span *span, path_point at)
{
    const evr_source_entry *source = evr_source_by_id(bus, at.source);
    return (lists){{at.phase == EVR_PHASE_TARGET ? &span->topic->listeners : NULL,
                    source ? evr_listeners_of_source(source, span->topic) : NULL,
                    source ? evr_listeners_of_source(source, NULL) : NULL}};
}

static evr_listener_entry *next_in(lists merged, evr_rank after)
{
    evr_listener_entry *first = NULL;
    for (size_t i = 0; i < EVR_COUNT_OF(merged.each); i++) {
        evr_listener_entry *next =
            merged.each[i] ? evr_listeners_after(merged.each[i], after) : NULL;
        if (next && (!first || evr_rank_precedes(evr_rank_of(next), evr_rank_of(first))))
            first = next;
    }
    return first;
}

static bool hears(const evr_listener_entry *listener, const evr_open_span *span, evr_phase phase)
{
    return !listener->removed && listener->subscription.serial <= span->newest &&
           evr_topic_is_in(span->topic, listener->subscription.categories) &&
           (phase == EVR_PHASE_TARGET || phase == phase_of(span, listener));
}

static void call_after(evr_bus *bus, evr_open_span *span, path_point at, evr_rank after)
{
    while (span->outcome != EVR_CALL_CONSUMED) {
        evr_listener_entry *next = next_in(lists_at(bus, span, at), after);
        if (!next)
            return;
        after = evr_rank_of(next);
        if (hears(next, span, at.phase))
            call(bus, span, next);
    }
}

void evr_deliver_rest(evr_bus *bus, evr_open_span *span)
{
    evr_spans_abort(bus, span);
    call_after(bus, span, (path_point){0, EVR_PHASE_TARGET}, evr_rank_of(evr_running(span)));
}

/* For a prepared list that is the only one at its point. Destroying a source that has listeners
 * sets `newest`, so the list is not read once it has been freed. */
EVR_ALWAYS_INLINE void call_by_position(evr_bus *bus, evr_open_span *span, path_point at,
                                        evr_listener_list *list)
{
    const uint64_t version = list->version;
    for (size_t i = list->start, end = list->callees.count; i < end; i++) {
        evr_listener_entry *listener = evr_listeners_at(list, i);
        if (at.source ? !hears(listener, span, at.phase) : listener->removed)
            continue;
        call(bus, span, listener);
        const bool may_be_freed = at.source && span->newest != UINT64_MAX;
        if (EVR_UNLIKELY(span->outcome == EVR_CALL_CONSUMED || may_be_freed ||
                         list->version != version)) {
            call_after(bus, span, at, evr_rank_of(listener));
            return;
        }
    }
    /* This costs no more than the walk did, and may put the list back on the fast path. */
    if (list->removed)
        evr_listeners_rebuild(list);
}

static void visit(evr_bus *bus, evr_open_span *span, path_point at)
{
    if (span->stopped)
        return;
    const lists merged = lists_at(bus, span, at);
    evr_listener_list *last = NULL;
    size_t count = 0;
    for (size_t i = 0; i < EVR_COUNT_OF(merged.each); i++) {
        if (merged.each[i] && merged.each[i]->callees.count) {
            evr_listeners_prepare(last = merged.each[i]);
            count++;
        }
    }
    if (count == 1)
        call_by_position(bus, span, at, last);
    else if (count)
        call_after(bus, span, at, EVR_RANK_START);
}

bool evr_path_reserve(evr_bus *bus, const evr_source_entry *target)
{
    EVR_KEEP_ERRNO;
    size_t wanted = bus->paths.count;
    for (const evr_source_entry *above = target->parent; above; above = above->parent)
        wanted++;
    return EVR_ARRAY_RESERVE(&bus->paths, wanted);
}

EVR_NOINLINE void deliver_to_target(evr_bus *bus, evr_open_span *span)
{
    const size_t start = span->path_start = bus->paths.count;
    const evr_source_entry *target = evr_source_by_id(bus, span->target);
    for (const evr_source_entry *above = target->parent; above; above = above->parent) {
        EVR_ASSERT(bus->paths.count < bus->paths.capacity);
        bus->paths.items[bus->paths.count++] = above->id;
    }
    const size_t end = bus->paths.count;
    for (size_t at = end; at-- > start;)
        visit(bus, span, (path_point){bus->paths.items[at], EVR_PHASE_CAPTURE});
    visit(bus, span, (path_point){span->target, EVR_PHASE_TARGET});
    for (size_t at = start; at < end && span->topic->bubbles; at++)
        visit(bus, span, (path_point){bus->paths.items[at], EVR_PHASE_BUBBLE});
}

void evr_deliver(evr_bus *bus, evr_open_span *span)
{
    span->calls.running = NULL;
    if (EVR_UNLIKELY(span->target)) {
        deliver_to_target(bus, span);
        return;
    }
    evr_listener_list *list = &span->topic->listeners;
    evr_listeners_prepare(list);
    if (!list->fast_count)
        call_by_position(bus, span, (path_point){0, EVR_PHASE_TARGET}, list);
    else if (!evr_deliver_fast(span, list, span->topic->call_each, span->observed))
        evr_deliver_rest(bus, span);
}

/* NULL outside a handler. */
static evr_open_span *delivery_of_caller(const evr_bus *bus)
{
    evr_open_span *span = evr_span_of_caller(bus);
    return span->topic && evr_running(span) ? span : NULL;
}

evr_event evr_current(const evr_bus *bus)
{
    const evr_open_span *span = evr_bus_is_mine(bus) ? delivery_of_caller(bus) : NULL;
    return span ? event_of(span) : (evr_event){0};
}

const void *evr_event_payload(const evr_event *event, const evr_type *type)
{
    if (!event || !event->type || !type)
        return NULL;
    const bool same = event->type == type ||
                      (event->type->size == type->size && !strcmp(event->type->name, type->name) &&
                       evr_types_share_scope(event->type, type));
    return same ? event->payload : NULL;
}

static evr_status stop_delivery(evr_bus *bus, evr_call_outcome outcome, const char *action,
                                const char *site)
{
    const evr_status status = evr_check_bus(bus, action, site);
    if (status != EVR_OK)
        return status;
    evr_open_span *span = delivery_of_caller(bus);
    if (!span)
        return EVR_REFUSE(bus, EVR_ERROR_STATE, site,
                          "cannot %s: no handler of this bus is running", action);
    span->stopped = true;
    span->calls.left = 0;
    if (span->outcome != EVR_CALL_CONSUMED)
        span->outcome = outcome;
    return EVR_OK;
}

evr_status evr_consume_at(evr_bus *bus, const char *site)
{
    return stop_delivery(bus, EVR_CALL_CONSUMED, "consume", site);
}

evr_status evr_stop_propagation_at(evr_bus *bus, const char *site)
{
    return stop_delivery(bus, EVR_CALL_STOPPED, "stop propagation", site);
}
