/* evr_dispatch and evr_frame.
 *
 * A dispatch is one swap. Behind the events that the last swap left over, it puts the timers that
 * are due, the queued events and the inputs, in that order. Then it delivers until those are gone
 * or its budget is spent. Without a budget, runs of simple events go through a tighter loop,
 * deliver_while_fast. */
#include "bus/cleanup.h"
#include "bus/clock.h"
#include "bus/delivery.h"
#include "bus/early_inputs.h"
#include "bus/inbox.h"
#include "bus/loop.h"
#include "bus/queue.h"
#include "bus/timers.h"
#include "bus/tracking.h"

/* False if the swap has been abandoned, and so must deliver no more. */
EVR_ALWAYS_INLINE bool finish(evr_bus *bus, evr_open_span *span)
{
    const evr_open_span *swap = span->below;
    if (EVR_UNLIKELY(span->is_abandoned)) {
        evr_span_resume(bus, span);
        return false;
    }
    evr_delivery_close(bus, span);
    if (!bus->removed)
        return true;
    evr_listeners_release(bus);
    /* A release callback may have switched fibers. */
    evr_spans_abort(bus, swap);
    return !swap->is_abandoned;
}

static bool deliver_first(evr_bus *bus)
{
    const bool observed = evr_is_observed();
    evr_waiting *waiting = evr_due_take(bus);
    evr_open_span *span = evr_delivery_open(bus, evr_span_above(bus), waiting->topic,
                                            evr_waiting_payload(waiting), observed);
    span->waiting = waiting;
    span->target = waiting->target;
    if (observed)
        evr_report_waiting(bus, EVR_RECORD_DELIVER, waiting, false);
    if (EVR_UNLIKELY(waiting->ticket))
        evr_ticket_deliver(bus, waiting->ticket);
    evr_deliver(bus, span);
    return finish(bus, span);
}

EVR_ALWAYS_INLINE bool deliver_first_fast(evr_bus *bus, bool observed)
{
    evr_waiting *waiting = evr_fifo_take(&bus->due, &bus->due.first);
    bus->taken++;
    bus->pending--;
    evr_topic *topic = waiting->topic;
    evr_open_span *span =
        evr_delivery_open(bus, evr_span_above(bus), topic, evr_waiting_payload(waiting), observed);
    span->waiting = waiting;
    if (observed)
        evr_report_waiting(bus, EVR_RECORD_DELIVER, waiting, true);
    if (!evr_deliver_fast(span, &topic->listeners, topic->call_each, observed) ||
        EVR_UNLIKELY(bus->removed)) {
        evr_deliver_rest(bus, span);
        return finish(bus, span);
    }
    evr_delivery_leave(bus, span, observed);
    span->waiting = NULL;
    evr_waiting_destroy(&bus->arena, waiting);
    return true;
}

/* Delivers due events for as long as they have no target and cannot be cancelled. False once `end`
 * events in all have been taken, or the swap has been abandoned. */
EVR_NOINLINE bool deliver_while_fast(evr_bus *bus, uint64_t end)
{
    while (bus->taken < end) {
        const evr_waiting *first = bus->due.first;
        if (EVR_UNLIKELY(!first->is_fast))
            return true;
        bool goes_on;
        if (EVR_UNLIKELY(!first->topic->listeners.fast_count))
            goes_on = deliver_first(bus);
        else if (EVR_UNLIKELY(evr_is_observed()))
            goes_on = deliver_first_fast(bus, true);
        else
            goes_on = deliver_first_fast(bus, false);
        if (EVR_UNLIKELY(!goes_on))
            break;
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
        if (!budget.max_events && !budget.max_ns && !deliver_while_fast(bus, end))
            break;
        const evr_waiting *first = bus->due.first;
        const evr_source_entry *target =
            first->target ? evr_source_by_id(bus, first->target) : NULL;
        if (EVR_UNLIKELY(first->cancelled || (first->target && !target))) {
            evr_due_skip(bus);
            continue;
        }
        if (delivered == max_events ||
            (EVR_UNLIKELY(budget.max_ns) && delivered &&
             evr_bus_budget_is_spent(bus, start_ns, budget.max_ns, site)))
            break;
        if (EVR_UNLIKELY(target) && !evr_path_reserve(bus, target))
            return EVR_REFUSE_MEMORY(bus, site, "dispatch");
        if (EVR_UNLIKELY(!deliver_first(bus)))
            break;
        delivered++;
    }
    return EVR_OK;
}

static evr_status swap(evr_bus *bus, evr_budget budget, const char *site)
{
    const uint64_t start_ns = budget.max_ns ? evr_bus_live_ns(bus) : 0;
    const evr_status fired = bus->timer_count ? evr_timers_fire(bus, site) : EVR_OK;
    evr_make_queued_due(bus);
    evr_inbox_admit(bus);
    const evr_status delivered = deliver_due(bus, budget, start_ns, site);
    return fired != EVR_OK ? fired : delivered;
}

static bool thread_has_frame_timers(void)
{
    const evr_bus *bus = evr_this_thread.buses;
    while (bus && !bus->frame_timers.count)
        bus = bus->next_of_thread;
    return bus;
}

/* Outside the logic's stream, a session keeps no record of a swap that would do nothing. */
static bool skips_idle_swap(evr_bus *bus)
{
    const evr_hook_table *hooks = evr_settled_hooks();
    /* Settling may have made this thread a daemon's logic thread. */
    if (!hooks || !hooks->skips_swap || evr_this_thread.logic_of == evr_current_session())
        return false;
    const evr_bus_work work = {.has_queued = bus->queued.first || bus->due.first,
                               .has_posts =
                                   evr_inbox_has_posts(&bus->inbox) ||
                                   (!hooks->supplier && evr_early_inputs_exist(&bus->inbox)),
                               .has_timers = bus->timer_count || thread_has_frame_timers(),
                               .has_descriptor = bus->loop.number};
    if (!hooks->skips_swap(&bus->name, work))
        return false;
    if (!evr_this_thread.first_bus)
        evr_this_thread.first_bus = bus;
    if (bus->loop.is_used)
        evr_loop_swap_ended(bus);
    evr_bus_clean_up(bus);
    return true;
}

EVR_ALWAYS_INLINE evr_status open_and_swap(evr_bus *bus, const evr_budget *budget,
                                           evr_stack_position position, const char *site)
{
    evr_status status;
    evr_open_span *span = evr_swap_open(bus, position, site);
    {
        EVR_GUARD guard = {span};
        status = swap(bus, budget ? *budget : (evr_budget){0}, site);
        guard.span = NULL;
    }
    if (EVR_UNLIKELY(span->is_abandoned))
        return evr_span_resume(bus, span);
    evr_swap_close(bus);
    return status;
}

/* Outside the logic's stream. A live swap takes all that has been posted, so a thread that sleeps
 * until it is signalled may be woken once for posts that it took in several recorded swaps. Those
 * are then made together. A newer post will wake it again, a descriptor stays readable, and a
 * thread that ends its own frames keeps its own pace. */
EVR_NOINLINE evr_status dispatch_aside(evr_bus *bus, const evr_budget *budget, const char *site)
{
    const evr_supplier *supplier = evr_current_supplier();
    const bool has_budget = budget && (budget->max_events || budget->max_ns);
    const bool may_go_on = supplier && supplier->has_next_swap && !has_budget && !bus->open_swaps &&
                           !bus->loop.is_used && !evr_this_thread.calls_frame;
    const uint32_t stamp = may_go_on ? evr_inbox_stamp(&bus->inbox) : 0;
    evr_status status = EVR_OK;
    for (bool goes_on = true; goes_on && !skips_idle_swap(bus);) {
        status = open_and_swap(bus, budget, EVR_STACK_POSITION(), site);
        /* Only the swaps that do something are the same in each run of this thread. */
        if (!bus->open_swaps && evr_this_thread.logic_of != evr_current_session())
            evr_check_tracked();
        goes_on = may_go_on && status == EVR_OK && !bus->closing && !evr_this_thread.calls_frame &&
                  evr_inbox_has_posts(&bus->inbox) && evr_inbox_stamp(&bus->inbox) == stamp &&
                  supplier == evr_current_supplier() && supplier->has_next_swap(&bus->name);
        if (!goes_on)
            evr_bus_clean_up(bus);
    }
    return status;
}

EVR_OWN_FRAME evr_status evr_dispatch_at(evr_bus *bus, const evr_budget *budget, const char *site)
{
    evr_status status = evr_check_logic(bus, "dispatch", site);
    if (status != EVR_OK)
        return status;
    /* A release callback can open a swap outside any delivery, so swaps are counted too. */
    if (evr_bus_depth(bus) >= bus->depth_limit || bus->open_swaps >= bus->depth_limit) {
        evr_bus_fail_depth(bus, "dispatch", site);
        return EVR_ERROR_DEPTH;
    }
    if (EVR_UNLIKELY(evr_is_observed()) && evr_this_thread.logic_of != evr_current_session())
        return dispatch_aside(bus, budget, site);
    status = open_and_swap(bus, budget, EVR_STACK_POSITION(), site);
    evr_bus_clean_up(bus);
    return status;
}

void evr_frame(void)
{
    if (evr_this_thread.reading) {
        evr_bus_fail(NULL, EVR_ERROR_IN_READ, NULL,
                     "cannot end a frame inside a read's expression, which replay does not "
                     "evaluate");
        return;
    }
    evr_this_thread.calls_frame = true;
    evr_thread_end_frame(false);
}
