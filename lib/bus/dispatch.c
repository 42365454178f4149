#include "bus/delivery.h"
#include "bus/inbox.h"
#include "bus/lifetime.h"
#include "bus/outside.h"
#include "bus/queue.h"
#include "bus/subscribers.h"
#include "bus/timers.h"

EVR_ALWAYS_INLINE void finish(evr_bus *bus, evr_scope *scope)
{
    evr_delivery_close(bus, scope);
    if (bus->removed)
        evr_subscribers_release(bus);
}

static void deliver_first(evr_bus *bus)
{
    const bool observed = evr_is_observed();
    evr_waiting *waiting = evr_queue_take(bus);
    evr_scope *scope = evr_delivery_open(bus, waiting->topic, evr_waiting_payload(waiting), waiting,
                                         waiting->target, observed);
    if (observed)
        evr_report_waiting(bus, EVR_RECORD_DELIVER, waiting, false);
    if (EVR_UNLIKELY(waiting->appointment))
        evr_appointment_keep(bus, waiting->appointment);
    evr_deliver(bus, scope);
    finish(bus, scope);
}

EVR_ALWAYS_INLINE void deliver_first_plain(evr_bus *bus, bool observed)
{
    evr_waiting *waiting = evr_line_take(&bus->due, &bus->due.first);
    bus->taken++;
    bus->pending--;
    evr_topic *topic = waiting->topic;
    evr_scope *scope =
        evr_delivery_open(bus, topic, evr_waiting_payload(waiting), waiting, 0, observed);
    if (observed)
        evr_report_waiting(bus, EVR_RECORD_DELIVER, waiting, true);
    if (!evr_call_plain(bus, scope, &topic->roster, topic->call_each, observed) ||
        EVR_UNLIKELY(bus->removed)) {
        evr_deliver_rest(bus, scope);
        finish(bus, scope);
        return;
    }
    evr_delivery_leave(bus, scope, observed);
    evr_waiting_destroy(&bus->arena, waiting);
}

/* Delivers due events for as long as they have no target and cannot be cancelled. False once the
 * one numbered `end` has been taken. */
EVR_NOINLINE bool deliver_while_usual(evr_bus *bus, uint64_t end)
{
    while (bus->taken < end) {
        const evr_waiting *first = bus->due.first;
        if (EVR_UNLIKELY(!first->is_usual))
            return true;
        if (EVR_UNLIKELY(!first->topic->roster.plain_count))
            deliver_first(bus);
        else if (EVR_UNLIKELY(evr_is_observed()))
            deliver_first_plain(bus, true);
        else
            deliver_first_plain(bus, false);
    }
    return false;
}

/* Delivers what is due now. A nested dispatch may take some of it, and what that one adds and
 * leaves over belongs to the next swap. */
static evr_status deliver_due(evr_bus *bus, evr_budget budget, uint64_t start_ns, const char *site)
{
    const uint64_t end = bus->due.added;
    const uint64_t max_events = budget.max_events ? budget.max_events : UINT64_MAX;
    for (uint64_t delivered = 0; bus->taken < end;) {
        if (!budget.max_events && !budget.max_ns && !deliver_while_usual(bus, end))
            break;
        const evr_waiting *first = bus->due.first;
        const evr_node *target = first->target ? evr_node_find(bus, first->target) : NULL;
        if (EVR_UNLIKELY(first->cancelled || (first->target && !target))) {
            evr_queue_skip(bus);
            continue;
        }
        if (delivered == max_events || (EVR_UNLIKELY(budget.max_ns) && delivered &&
                                        evr_outside_is_spent(bus, start_ns, budget.max_ns, site)))
            break;
        if (EVR_UNLIKELY(target) && !evr_path_reserve(bus, target))
            return EVR_REFUSE_MEMORY(bus, site, "dispatch");
        deliver_first(bus);
        delivered++;
    }
    return EVR_OK;
}

static evr_status swap(evr_bus *bus, evr_budget budget, const char *site)
{
    const uint64_t start_ns = budget.max_ns ? evr_outside_live_ns(bus) : 0;
    const evr_status fired = bus->timer_count ? evr_timers_fire(bus, site) : EVR_OK;
    evr_queue_swap(bus);
    evr_inbox_admit(bus);
    const evr_status delivered = deliver_due(bus, budget, start_ns, site);
    return fired != EVR_OK ? fired : delivered;
}

evr_status evr_dispatch_at(evr_bus *bus, const evr_budget *budget, const char *site)
{
    evr_status status = evr_check_logic(bus, "dispatch", site);
    if (status != EVR_OK)
        return status;
    /* A release callback can open a swap outside any delivery, so swaps are counted too. */
    if (evr_bus_depth(bus) >= bus->depth_limit || bus->open_swaps >= bus->depth_limit) {
        evr_report_depth(bus, "dispatch", site);
        return EVR_ERROR_DEPTH;
    }
    {
        EVR_GUARD guard = {bus, evr_swap_open(bus, EVR_STACK_MARK(), site)};
        status = swap(bus, budget ? *budget : (evr_budget){0}, site);
        guard.scope = NULL;
    }
    evr_swap_close(bus);
    evr_bus_settle(bus);
    return status;
}
