/* Timers, and tickets for them and for queued events.
 *
 * Timers wait in two heaps, one counting frames and one nanoseconds, with the earliest
 * first. Each holds its event as a prototype. When a swap finds a one-shot timer due, the prototype
 * itself joins the `due` queue. A repeating timer sends a copy and stays in its heap. A ticket ends
 * when it has neither a prototype nor an event in a queue. */
#include "bus/timers.h"

#include "bus/clock.h"
#include "bus/loop.h"
#include "bus/queue.h"
#include "bus/topics.h"

#include <stdlib.h>

/* More than two makes a heap shallower, so a large one misses the cache less. */
enum {
    CHILDREN = 4
};

static evr_timer_heap *heap_of(evr_bus *bus, evr_unit unit)
{
    return unit == EVR_UNIT_FRAMES ? &bus->frame_timers : &bus->time_timers;
}

static bool fires_before(const evr_heap_entry *a, const evr_heap_entry *b)
{
    return a->due != b->due ? a->due < b->due : a->serial < b->serial;
}

static void put(evr_timer_heap *heap, size_t at, const evr_heap_entry *entry)
{
    heap->items[at] = *entry;
    entry->timer->heap_at = at;
}

/* Puts `timer` where it belongs, starting from the free position `at`. */
static void sift(evr_timer_heap *heap, size_t at, evr_ticket_entry *timer)
{
    const evr_heap_entry entry = {timer->due, timer->serial, timer}, *items = heap->items;
    for (; at > 0 && fires_before(&entry, &items[(at - 1) / CHILDREN]); at = (at - 1) / CHILDREN)
        put(heap, at, &items[(at - 1) / CHILDREN]);
    for (size_t first, earliest; (first = at * CHILDREN + 1) < heap->count; at = earliest) {
        earliest = first;
        for (size_t child = first + 1; child < first + CHILDREN && child < heap->count; child++)
            if (fires_before(&items[child], &items[earliest]))
                earliest = child;
        if (!fires_before(&items[earliest], &entry))
            break;
        put(heap, at, &items[earliest]);
    }
    put(heap, at, &entry);
}

/* Takes the timer out of its heap, and returns its prototype. */
static evr_waiting *remove_timer(evr_bus *bus, evr_ticket_entry *timer)
{
    evr_timer_heap *heap = heap_of(bus, timer->when.unit);
    EVR_ASSERT(timer->heap_at < heap->count && heap->items[timer->heap_at].timer == timer);
    evr_ticket_entry *last = heap->items[--heap->count].timer;
    if (last != timer)
        sift(heap, timer->heap_at, last);
    bus->timer_count--;
    evr_waiting *prototype = timer->prototype;
    timer->prototype = NULL;
    return prototype;
}

static uint64_t read_now(evr_bus *bus, evr_unit unit, const char *site)
{
    return unit == EVR_UNIT_FRAMES ? evr_this_thread.frames + bus->frame_offset
                                   : evr_bus_time_ns(bus, site);
}

static uint64_t add_or_never(uint64_t time, uint64_t delay)
{
    return delay > UINT64_MAX - time ? UINT64_MAX : time + delay;
}

static int by_serial(const void *a, const void *b)
{
    const uint64_t first = ((const evr_heap_entry *)a)->serial;
    const uint64_t second = ((const evr_heap_entry *)b)->serial;
    return (first > second) - (first < second);
}

/* Reports the heap's timers as if they were set now, in the order in which they were. Each one's
 * due time is a read, since it depends on what happened before. */
static void introduce_heap(evr_bus *bus, evr_unit unit)
{
    evr_timer_heap *heap = heap_of(bus, unit);
    const size_t count = heap->count;
    /* The bus's clock is itself a read, but its count of frames is not. */
    const uint64_t base = unit == EVR_UNIT_FRAMES ? read_now(bus, unit, NULL) : 0;
    if (count)
        qsort(heap->items, count, sizeof(evr_heap_entry), by_serial);
    for (heap->count = 0; heap->count < count;) {
        evr_ticket_entry *timer = heap->items[heap->count].timer;
        timer->has_fired = timer->first_is_firing = false;
        timer->serial = bus->tickets_made++;
        evr_report_timer(bus, timer);
        const uint64_t left = timer->due > base ? timer->due - base : 0;
        timer->due = add_or_never(base, evr_bus_read_due(left, timer->prototype->site));
        sift(heap, heap->count++, timer);
    }
}

/* A session's logic thread may come to timers that were set before it began, or by another thread.
 */
static void introduce_earlier_timers(evr_bus *bus)
{
    if (!EVR_UNLIKELY(bus->timers_known_to != evr_this_thread.logic_of))
        return;
    bus->timers_known_to = evr_this_thread.logic_of;
    const evr_supplier *supplier = evr_current_supplier();
    if (!bus->timers_known_to || (supplier && !supplier->expects_earlier_timers()))
        return;
    EVR_KEEP_ERRNO;
    introduce_heap(bus, EVR_UNIT_FRAMES);
    introduce_heap(bus, EVR_UNIT_NS);
}

static bool fire_repeating(evr_bus *bus, evr_ticket_entry *timer)
{
    evr_waiting *prototype = timer->prototype;
    evr_waiting *firing =
        evr_waiting_create(&bus->arena, prototype->topic, evr_waiting_payload(prototype));
    if (!firing)
        return false;
    firing->kind = EVR_EVENT_TIMER;
    firing->site = prototype->site;
    firing->target = prototype->target;
    firing->ticket = timer;
    timer->firing = firing;
    timer->first_is_firing = !timer->has_fired;
    timer->has_fired = true;
    evr_pending_add(bus, &bus->due, firing);
    if (timer->first_is_firing)
        firing->slots = prototype->slots;
    else
        evr_report_new_event(bus, firing);
    return true;
}

static bool fire_due(evr_bus *bus, evr_unit unit, const char *site)
{
    evr_timer_heap *heap = heap_of(bus, unit);
    const uint64_t now = heap->count ? read_now(bus, unit, site) : 0;
    while (heap->count && heap->items[0].due <= now && heap->items[0].due != UINT64_MAX) {
        evr_ticket_entry *timer = heap->items[0].timer;
        if (!timer->when.repeats) {
            timer->firing = remove_timer(bus, timer);
            evr_pending_add(bus, &bus->due, timer->firing);
            continue;
        }
        /* Periods that were missed, or that end while a firing is still queued, are skipped. */
        if (!timer->firing && !fire_repeating(bus, timer))
            return false;
        const uint64_t period = timer->when.delay;
        timer->due = add_or_never(now, period - (now - timer->due) % period);
        sift(heap, 0, timer);
    }
    return true;
}

evr_status evr_timers_fire(evr_bus *bus, const char *site)
{
    introduce_earlier_timers(bus);
    if (fire_due(bus, EVR_UNIT_FRAMES, site) && fire_due(bus, EVR_UNIT_NS, site))
        return EVR_OK;
    return EVR_REFUSE_MEMORY(bus, site, "fire a timer");
}

static void end_ticket(evr_bus *bus, evr_ticket_entry *ticket)
{
    EVR_ASSERT(!ticket->prototype);
    evr_source_entry *target = evr_source_by_id(bus, ticket->target);
    if (target)
        evr_link_remove(&target->tickets, &ticket->in_target);
    evr_handles_remove(&bus->ticket_ids, ticket->id);
    free(ticket);
}

void evr_ticket_deliver(evr_bus *bus, evr_ticket_entry *ticket)
{
    ticket->firing->ticket = NULL;
    ticket->firing = NULL;
    ticket->first_is_firing = false;
    if (!ticket->prototype)
        end_ticket(bus, ticket);
}

void evr_ticket_cancel(evr_bus *bus, evr_ticket_entry *ticket, const char *site)
{
    if (!bus->closing)
        introduce_earlier_timers(bus);
    const uint64_t age = bus->tickets_made - ticket->serial;
    evr_waiting *firing = ticket->firing;
    if (firing) {
        /* It stays in its queue, and the swap that reaches it drops it. */
        firing->cancelled = true;
        firing->ticket = NULL;
        bus->pending--;
        bus->cancelled += firing->kind == EVR_EVENT_QUEUED && ticket->queued_in == bus->swaps;
        evr_report_cancel(bus, firing, false, age, site);
    }
    if (ticket->prototype) {
        evr_waiting *prototype = remove_timer(bus, ticket);
        if (!ticket->first_is_firing)
            evr_report_cancel(bus, prototype, ticket->has_fired, age, site);
        evr_waiting_destroy(&bus->arena, prototype);
    }
    end_ticket(bus, ticket);
}

void evr_tickets_cancel_all(evr_bus *bus)
{
    for (size_t i = 0; i < bus->ticket_ids.slots.count; i++)
        if (bus->ticket_ids.slots.items[i].object)
            evr_ticket_cancel(bus, bus->ticket_ids.slots.items[i].object, NULL);
}

static evr_status check_when(evr_bus *bus, evr_when when, const char *site)
{
    const bool is_timer = when.unit == EVR_UNIT_NS || when.unit == EVR_UNIT_FRAMES;
    if (!is_timer && (when.unit != EVR_UNIT_NONE || when.delay || when.repeats))
        return EVR_REFUSE(bus, EVR_ERROR_ARGUMENT, site,
                          "cannot schedule: the unit is neither nanoseconds nor frames");
    if (when.repeats && !when.delay)
        return EVR_REFUSE(bus, EVR_ERROR_ARGUMENT, site,
                          "cannot schedule: a repeating timer needs a period above 0");
    return EVR_OK;
}

/* The entry has an id, and its heap has room for it, but it is in no list yet. NULL when memory
 * runs out. */
static evr_ticket_entry *create_ticket(evr_bus *bus, evr_when when)
{
    evr_timer_heap *heap = heap_of(bus, when.unit);
    if (when.unit != EVR_UNIT_NONE && !EVR_ARRAY_RESERVE(heap, heap->count + 1))
        return NULL;
    evr_ticket_entry *ticket = malloc(sizeof *ticket);
    const uint64_t id = ticket ? evr_handles_add(&bus->ticket_ids, ticket) : 0;
    if (!id) {
        free(ticket);
        return NULL;
    }
    *ticket = (evr_ticket_entry){.id = id, .when = when, .queued_in = bus->swaps};
    return ticket;
}

static void schedule(evr_bus *bus, evr_ticket_entry *ticket, evr_waiting *waiting)
{
    const evr_when when = ticket->when;
    waiting->ticket = ticket;
    ticket->serial = bus->tickets_made++;
    ticket->target = waiting->target;
    evr_source_entry *target = evr_source_by_id(bus, waiting->target);
    if (target)
        evr_link_add(&target->tickets, &ticket->in_target);
    if (when.unit == EVR_UNIT_NONE) {
        waiting->kind = EVR_EVENT_QUEUED;
        ticket->firing = waiting;
        evr_pending_add(bus, &bus->queued, waiting);
        evr_report_new_event(bus, waiting);
        evr_loop_event_queued(bus);
        return;
    }
    waiting->kind = EVR_EVENT_TIMER;
    ticket->prototype = waiting;
    /* Before the clock is read, so that a replay meets a new timer before it has to make up a time.
     */
    evr_report_timer(bus, ticket);
    ticket->due = add_or_never(read_now(bus, when.unit, waiting->site), when.delay);
    evr_timer_heap *heap = heap_of(bus, when.unit);
    sift(heap, heap->count++, ticket);
    bus->timer_count++;
    evr_loop_timer_set(bus, ticket);
}

evr_ticket evr_schedule_at(evr_bus *bus, evr_source target, evr_when when, const evr_type *type,
                           const void *payload, const char *site)
{
    EVR_KEEP_ERRNO;
    evr_topic *topic;
    if (evr_check_event(bus, target, type, payload, "schedule", site, &topic) != EVR_OK ||
        check_when(bus, when, site) != EVR_OK ||
        evr_check_room(bus, topic, "schedule", site) != EVR_OK)
        return (evr_ticket){0};
    /* A timer would keep a whole chunk of the arena from being used again. */
    evr_arena *arena = when.unit == EVR_UNIT_NONE ? &bus->arena : NULL;
    evr_waiting *waiting = evr_waiting_create(arena, topic, payload);
    evr_ticket_entry *ticket = waiting ? create_ticket(bus, when) : NULL;
    if (!ticket) {
        if (waiting)
            evr_waiting_destroy(&bus->arena, waiting);
        (void)EVR_REFUSE_MEMORY(bus, site, "schedule");
        return (evr_ticket){0};
    }
    waiting->site = site;
    waiting->target = target.id;
    introduce_earlier_timers(bus);
    schedule(bus, ticket, waiting);
    return (evr_ticket){ticket->id};
}

evr_status evr_cancel_at(evr_bus *bus, evr_ticket ticket, const char *site)
{
    const evr_status status = evr_check_logic(bus, "cancel", site);
    if (status != EVR_OK)
        return status;
    evr_ticket_entry *entry = evr_handles_find(&bus->ticket_ids, ticket.id);
    if (!entry)
        return EVR_REFUSE(bus, EVR_ERROR_HANDLE, site,
                          "cannot cancel: the event was delivered or cancelled, or the ticket is "
                          "not from this bus");
    evr_ticket_cancel(bus, entry, site);
    evr_loop_cancelled(bus);
    return EVR_OK;
}

bool evr_is_scheduled(const evr_bus *bus, evr_ticket ticket)
{
    return evr_bus_is_mine(bus) && evr_handles_find(&bus->ticket_ids, ticket.id);
}
