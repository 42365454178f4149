#include "bus/timers.h"
#include "bus/records.h"

#include "bus/outside.h"
#include "bus/queue.h"
#include "bus/topics.h"

#include <stdlib.h>

static evr_timer_heap *heap_of(evr_bus *bus, evr_unit unit)
{
    return unit == EVR_UNIT_FRAMES ? &bus->frame_timers : &bus->time_timers;
}

static bool fires_before(const evr_appointment *a, const evr_appointment *b)
{
    return a->due != b->due ? a->due < b->due : a->serial < b->serial;
}

static void put(evr_timer_heap *heap, size_t at, evr_appointment *timer)
{
    heap->items[at] = timer;
    timer->heap_at = at;
}

/* Puts `timer` where it belongs, starting from the free position `at`. */
static void sift(evr_timer_heap *heap, size_t at, evr_appointment *timer)
{
    for (; at > 0 && fires_before(timer, heap->items[(at - 1) / 2]); at = (at - 1) / 2)
        put(heap, at, heap->items[(at - 1) / 2]);
    for (size_t child; (child = at * 2 + 1) < heap->count; at = child) {
        if (child + 1 < heap->count && fires_before(heap->items[child + 1], heap->items[child]))
            child++;
        if (!fires_before(heap->items[child], timer))
            break;
        put(heap, at, heap->items[child]);
    }
    put(heap, at, timer);
}

/* Takes the timer out of its heap, and returns its pattern. */
static evr_waiting *unset(evr_bus *bus, evr_appointment *timer)
{
    evr_timer_heap *heap = heap_of(bus, timer->when.unit);
    evr_appointment *last = heap->items[--heap->count];
    if (last != timer)
        sift(heap, timer->heap_at, last);
    bus->timer_count--;
    evr_waiting *pattern = timer->pattern;
    timer->pattern = NULL;
    return pattern;
}

static uint64_t read_now(evr_bus *bus, evr_unit unit, const char *site)
{
    return unit == EVR_UNIT_FRAMES ? evr_this_thread.frames + bus->frame_offset
                                   : evr_outside_time_ns(bus, site);
}

static uint64_t add_or_never(uint64_t time, uint64_t delay)
{
    return delay > UINT64_MAX - time ? UINT64_MAX : time + delay;
}

static bool fire_repeating(evr_bus *bus, evr_appointment *timer)
{
    evr_waiting *pattern = timer->pattern;
    evr_waiting *firing =
        evr_waiting_create(&bus->arena, pattern->topic, evr_waiting_payload(pattern));
    if (!firing)
        return false;
    firing->kind = EVR_EVENT_TIMER;
    firing->site = pattern->site;
    firing->target = pattern->target;
    firing->appointment = timer;
    timer->firing = firing;
    timer->first_is_firing = !timer->has_fired;
    timer->has_fired = true;
    evr_queue_add(bus, &bus->due, firing);
    if (timer->first_is_firing)
        firing->slots = pattern->slots;
    else
        evr_queue_report(bus, firing);
    return true;
}

static bool fire_due(evr_bus *bus, evr_unit unit, const char *site)
{
    evr_timer_heap *heap = heap_of(bus, unit);
    const uint64_t now = heap->count ? read_now(bus, unit, site) : 0;
    while (heap->count && heap->items[0]->due <= now && heap->items[0]->due != UINT64_MAX) {
        evr_appointment *timer = heap->items[0];
        if (!timer->when.repeats) {
            timer->firing = unset(bus, timer);
            evr_queue_add(bus, &bus->due, timer->firing);
            continue;
        }
        /* Periods that were missed, or that end while a firing is still in line, are skipped. */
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
    if (fire_due(bus, EVR_UNIT_FRAMES, site) && fire_due(bus, EVR_UNIT_NS, site))
        return EVR_OK;
    return EVR_REFUSE_MEMORY(bus, site, "fire a timer");
}

static void end_appointment(evr_bus *bus, evr_appointment *appointment)
{
    evr_node *target = evr_node_find(bus, appointment->target);
    if (target)
        evr_ring_remove(&target->appointments, &appointment->in_target);
    evr_handles_remove(&bus->tickets, appointment->id);
    free(appointment);
}

void evr_appointment_keep(evr_bus *bus, evr_appointment *appointment)
{
    appointment->firing->appointment = NULL;
    appointment->firing = NULL;
    appointment->first_is_firing = false;
    if (!appointment->pattern)
        end_appointment(bus, appointment);
}

void evr_appointment_cancel(evr_bus *bus, evr_appointment *appointment, const char *site)
{
    evr_waiting *firing = appointment->firing;
    if (firing) {
        /* It stays in line, and the swap that reaches it drops it. */
        firing->cancelled = true;
        firing->appointment = NULL;
        bus->pending--;
        bus->cancelled += firing->kind == EVR_EVENT_QUEUED && appointment->queued_in == bus->swaps;
        evr_report_cancel(bus, firing, false, site);
    }
    if (appointment->pattern) {
        evr_waiting *pattern = unset(bus, appointment);
        if (!appointment->first_is_firing)
            evr_report_cancel(bus, pattern, appointment->has_fired, site);
        evr_waiting_destroy(&bus->arena, pattern);
    }
    end_appointment(bus, appointment);
}

void evr_appointments_cancel_all(evr_bus *bus)
{
    for (size_t i = 0; i < bus->tickets.slots.count; i++)
        if (bus->tickets.slots.items[i].object)
            evr_appointment_cancel(bus, bus->tickets.slots.items[i].object, NULL);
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

/* With a ticket and room in its heap, but in no list. NULL when memory runs out. */
static evr_appointment *create_appointment(evr_bus *bus, evr_when when)
{
    evr_timer_heap *heap = heap_of(bus, when.unit);
    if (when.unit != EVR_UNIT_NONE && !EVR_ARRAY_RESERVE(heap, heap->count + 1))
        return NULL;
    evr_appointment *appointment = malloc(sizeof *appointment);
    const uint64_t id = appointment ? evr_handles_add(&bus->tickets, appointment) : 0;
    if (!id) {
        free(appointment);
        return NULL;
    }
    *appointment = (evr_appointment){.id = id, .when = when, .queued_in = bus->swaps};
    return appointment;
}

static void book(evr_bus *bus, evr_appointment *appointment, evr_waiting *waiting)
{
    const evr_when when = appointment->when;
    waiting->appointment = appointment;
    appointment->target = waiting->target;
    evr_node *target = evr_node_find(bus, waiting->target);
    if (target)
        evr_ring_add(&target->appointments, &appointment->in_target);
    if (when.unit == EVR_UNIT_NONE) {
        waiting->kind = EVR_EVENT_QUEUED;
        appointment->firing = waiting;
        evr_queue_add(bus, &bus->queued, waiting);
        return;
    }
    waiting->kind = EVR_EVENT_TIMER;
    appointment->pattern = waiting;
    appointment->due = add_or_never(read_now(bus, when.unit, waiting->site), when.delay);
    appointment->serial = bus->timers_set++;
    evr_timer_heap *heap = heap_of(bus, when.unit);
    sift(heap, heap->count++, appointment);
    bus->timer_count++;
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
    evr_appointment *appointment = waiting ? create_appointment(bus, when) : NULL;
    if (!appointment) {
        if (waiting)
            evr_waiting_destroy(&bus->arena, waiting);
        (void)EVR_REFUSE_MEMORY(bus, site, "schedule");
        return (evr_ticket){0};
    }
    waiting->site = site;
    waiting->target = target.id;
    book(bus, appointment, waiting);
    evr_queue_report(bus, waiting);
    return (evr_ticket){appointment->id};
}

evr_status evr_cancel_at(evr_bus *bus, evr_ticket ticket, const char *site)
{
    const evr_status status = evr_check_logic(bus, "cancel", site);
    if (status != EVR_OK)
        return status;
    evr_appointment *appointment = evr_handles_find(&bus->tickets, ticket.id);
    if (!appointment)
        return EVR_REFUSE(bus, EVR_ERROR_HANDLE, site,
                          "cannot cancel: the event was delivered or cancelled, or the ticket is "
                          "not from this bus");
    evr_appointment_cancel(bus, appointment, site);
    return EVR_OK;
}

bool evr_is_scheduled(const evr_bus *bus, evr_ticket ticket)
{
    return evr_bus_is_mine(bus) && evr_handles_find(&bus->tickets, ticket.id);
}
