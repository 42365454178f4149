#include "bus/delivery.h"

#include "bus/subscribers.h"
#include "bus/topics.h"

_Static_assert((int)EVR_PHASE_DIRECT == EVR_CALL_DIRECT &&
                   (int)EVR_PHASE_CAPTURE == EVR_CALL_CAPTURE &&
                   (int)EVR_PHASE_TARGET == EVR_CALL_TARGET &&
                   (int)EVR_PHASE_BUBBLE == EVR_CALL_BUBBLE,
               "the public phases are the stored ones");

static evr_phase phase_of(const evr_scope *scope, const evr_subscriber *subscriber)
{
    if (!subscriber->source_id)
        return EVR_PHASE_DIRECT;
    if (subscriber->source_id == scope->target)
        return EVR_PHASE_TARGET;
    return subscriber->terms.capture ? EVR_PHASE_CAPTURE : EVR_PHASE_BUBBLE;
}

static evr_event event_of(const evr_scope *scope)
{
    const evr_subscriber *running = evr_running(scope);
    return (evr_event){
        .type = scope->topic->type,
        .payload = scope->calls.payload,
        .target = {scope->target},
        .node = {running->source_id},
        .phase = phase_of(scope, running),
        .tag = running->tag,
        .listener = {running->id},
    };
}

void evr_announce_plain_call(evr_calls_ *calls, evr_callee_ *next)
{
    evr_bus *bus = ((evr_scope *)(void *)calls)->bus;
    evr_report_call(bus, evr_subscriber_of(next), NULL, EVR_CALL_DIRECT,
                    calls->running ? EVR_CALL_RETURNED : EVR_CALL_NONE);
}

EVR_ALWAYS_INLINE void call(evr_bus *bus, evr_scope *scope, evr_subscriber *subscriber)
{
    if (EVR_UNLIKELY(scope->observed))
        evr_report_call(bus, subscriber, subscriber->node,
                        (evr_call_phase)phase_of(scope, subscriber), evr_last_outcome(scope));
    scope->calls.running = &subscriber->callee;
    scope->outcome = EVR_CALL_RETURNED;
    if (EVR_UNLIKELY(subscriber->terms.once))
        evr_subscriber_remove(bus, subscriber, EVR_REMOVED_ONCE, NULL);
    if (subscriber->invoke) {
        evr_invoker invoke = subscriber->invoke;
        EVR_IN_REGISTER_(invoke);
        invoke(subscriber->callee.handler, scope->calls.payload, subscriber->callee.user);
    } else {
        const evr_event event = event_of(scope);
        ((evr_watcher)subscriber->callee.handler)(&event, subscriber->callee.user);
    }
    /* The handler may have caught a longjmp out of a delivery of its own. */
    if (EVR_UNLIKELY(bus->top != scope))
        evr_scopes_abort(bus, scope);
}

/* One step of an event's path. The listeners with no source hear it along with the target's. */
typedef struct stop {
    uint64_t node;
    evr_phase phase;
} stop;

typedef struct rosters {
    evr_roster *each[3]; /* any may be NULL */
} rosters;

/* Handlers may destroy the node, so this is asked afresh after each one. */
static rosters rosters_at(const evr_bus *bus, const evr_scope *scope, stop at)
{
    const evr_node *node = evr_node_find(bus, at.node);
    return (rosters){{at.phase == EVR_PHASE_TARGET ? &scope->topic->roster : NULL,
                      node ? evr_node_roster_find(node, scope->topic) : NULL,
                      node ? evr_node_roster_find(node, NULL) : NULL}};
}

static evr_subscriber *next_in(rosters merged, evr_rank after)
{
    evr_subscriber *first = NULL;
    for (size_t i = 0; i < EVR_COUNT_OF(merged.each); i++) {
        evr_subscriber *next = merged.each[i] ? evr_roster_after(merged.each[i], after) : NULL;
        if (next && (!first || evr_rank_precedes(evr_rank_of(next), evr_rank_of(first))))
            first = next;
    }
    return first;
}

static bool hears(const evr_subscriber *subscriber, const evr_scope *scope, evr_phase phase)
{
    return !subscriber->removed && subscriber->terms.serial <= scope->newest &&
           evr_topic_is_in(scope->topic, subscriber->terms.categories) &&
           (phase == EVR_PHASE_TARGET || phase == phase_of(scope, subscriber));
}

static void call_after(evr_bus *bus, evr_scope *scope, stop at, evr_rank after)
{
    while (scope->outcome != EVR_CALL_CONSUMED) {
        evr_subscriber *next = next_in(rosters_at(bus, scope, at), after);
        if (!next)
            return;
        after = evr_rank_of(next);
        if (hears(next, scope, at.phase))
            call(bus, scope, next);
    }
}

void evr_deliver_rest(evr_bus *bus, evr_scope *scope)
{
    evr_scopes_abort(bus, scope);
    call_after(bus, scope, (stop){0, EVR_PHASE_TARGET}, evr_rank_of(evr_running(scope)));
}

static void visit(evr_bus *bus, evr_scope *scope, stop at)
{
    if (scope->stopped)
        return;
    const rosters merged = rosters_at(bus, scope, at);
    for (size_t i = 0; i < EVR_COUNT_OF(merged.each); i++)
        if (merged.each[i])
            evr_roster_prepare(merged.each[i]);
    call_after(bus, scope, at, EVR_RANK_START);
}

bool evr_path_reserve(evr_bus *bus, const evr_node *target)
{
    EVR_KEEP_ERRNO;
    size_t wanted = bus->paths.count;
    for (const evr_node *above = target->parent; above; above = above->parent)
        wanted++;
    return EVR_ARRAY_RESERVE(&bus->paths, wanted);
}

EVR_NOINLINE void deliver_to_target(evr_bus *bus, evr_scope *scope)
{
    const size_t start = scope->path_start = bus->paths.count;
    const evr_node *target = evr_node_find(bus, scope->target);
    for (const evr_node *above = target->parent; above; above = above->parent)
        bus->paths.items[bus->paths.count++] = above->id;
    const size_t end = bus->paths.count;
    for (size_t at = end; at-- > start;)
        visit(bus, scope, (stop){bus->paths.items[at], EVR_PHASE_CAPTURE});
    visit(bus, scope, (stop){scope->target, EVR_PHASE_TARGET});
    for (size_t at = start; at < end && scope->topic->bubbles; at++)
        visit(bus, scope, (stop){bus->paths.items[at], EVR_PHASE_BUBBLE});
}

static void deliver_mixed(evr_bus *bus, evr_scope *scope, evr_roster *roster)
{
    const uint64_t version = roster->version;
    for (size_t at = roster->start, end = roster->list.count; at < end; at++) {
        evr_subscriber *subscriber = evr_roster_at(roster, at);
        if (!subscriber->removed)
            call(bus, scope, subscriber);
        if (EVR_UNLIKELY(scope->outcome != EVR_CALL_RETURNED || roster->version != version)) {
            evr_deliver_rest(bus, scope);
            return;
        }
    }
    /* This costs no more than the walk did, and may leave the roster plain. */
    if (roster->removed)
        evr_roster_tidy(roster);
}

void evr_deliver(evr_bus *bus, evr_scope *scope)
{
    if (EVR_UNLIKELY(scope->target)) {
        deliver_to_target(bus, scope);
        return;
    }
    evr_roster *roster = &scope->topic->roster;
    evr_roster_prepare(roster);
    if (!roster->plain_count)
        deliver_mixed(bus, scope, roster);
    else if (!evr_call_plain(bus, scope, roster, scope->topic->call_each, scope->observed))
        evr_deliver_rest(bus, scope);
}

static bool is_in_handler(const evr_bus *bus)
{
    return bus->top->topic && evr_running(bus->top);
}

evr_event evr_current(const evr_bus *bus)
{
    return evr_bus_is_mine(bus) && is_in_handler(bus) ? event_of(bus->top) : (evr_event){0};
}

const void *evr_event_payload(const evr_event *event, const evr_type *type)
{
    if (!event || !event->type || !type)
        return NULL;
    const bool same = event->type == type ||
                      (event->type->size == type->size && !strcmp(event->type->name, type->name));
    return same ? event->payload : NULL;
}

static evr_status cut_short(evr_bus *bus, evr_call_outcome outcome, const char *action,
                            const char *site)
{
    const evr_status status = evr_check_bus(bus, action, site);
    if (status != EVR_OK)
        return status;
    if (!is_in_handler(bus))
        return EVR_REFUSE(bus, EVR_ERROR_STATE, site,
                          "cannot %s: no handler of this bus is running", action);
    bus->top->stopped = true;
    bus->top->calls.left = 0;
    if (bus->top->outcome != EVR_CALL_CONSUMED)
        bus->top->outcome = outcome;
    return EVR_OK;
}

evr_status evr_consume_at(evr_bus *bus, const char *site)
{
    return cut_short(bus, EVR_CALL_CONSUMED, "consume", site);
}

evr_status evr_stop_propagation_at(evr_bus *bus, const char *site)
{
    return cut_short(bus, EVR_CALL_STOPPED, "stop propagation", site);
}
