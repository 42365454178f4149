#include "bus/cleanup.h"

#include "bus/inbox.h"
#include "bus/listener_list.h"
#include "bus/topics.h"
#include "bus/waiting.h"

#include <stdlib.h>

static bool is_running(const evr_bus *bus, const evr_listener_entry *listener)
{
    for (const evr_open_span *span = bus->top; span != bus->spans; span = span->below)
        if (span->topic && evr_running(span) == listener)
            return true;
    for (const evr_open_span *span = bus->abandoned; span; span = span->next_outside)
        if (span->topic && evr_running(span) == listener)
            return true;
    return false;
}

static evr_listener_entry *next_to_release(const evr_bus *bus)
{
    EVR_EACH_LINK (link, bus->removed) {
        evr_listener_entry *listener = EVR_CONTAINER_OF(link, evr_listener_entry, in_bus);
        if (!is_running(bus, listener))
            return listener;
    }
    return NULL;
}

static bool release_listener(evr_bus *bus)
{
    evr_listener_entry *listener = next_to_release(bus);
    if (!listener)
        return false;
    evr_link_remove(&bus->removed, &listener->in_bus);
    void (*const release)(void *user) = listener->release;
    void *const user = listener->callee.user;
    evr_listener_unref(listener);
    if (release)
        release(user);
    return true;
}

EVR_OWN_FRAME void evr_listeners_release(evr_bus *bus)
{
    /* A callback may use the bus. What it removes is left to this loop, so a chain of listeners
     * that own each other does not grow the stack. */
    if (bus->releasing)
        return;
    bus->releasing = true;
    bus->release_position = EVR_STACK_POSITION();
    while (release_listener(bus) || evr_arena_destroy_spent(&bus->arena))
        continue;
    bus->releasing = false;
}

void evr_source_free(evr_source_entry *source)
{
    while (source && source->lists) {
        evr_source_listeners *first = source->lists;
        source->lists = first->next;
        evr_listeners_free(&first->list);
        free(first);
    }
    free(source);
}

static void deallocate(evr_bus *bus)
{
    EVR_ASSERT(!bus->listeners && !bus->removed && !bus->timer_count);
    evr_thread_remove_bus(bus);
    evr_wakeup_destroy(bus->loop.wakeup);
    evr_inbox_free(&bus->inbox);
    evr_arena_free(&bus->arena);
    for (size_t i = 0; i < bus->source_ids.slots.count; i++)
        evr_source_free(bus->source_ids.slots.items[i].object);
    evr_topics_free(bus);
    evr_map_free(&bus->listeners_by_owner);
    evr_map_free(&bus->listeners_by_identity);
    evr_map_free(&bus->sources_by_name);
    free(bus->source_ids.slots.items);
    free(bus->listener_ids.slots.items);
    free(bus->ticket_ids.slots.items);
    free(bus->frame_timers.items);
    free(bus->time_timers.items);
    free(bus->paths.items);
    while (bus->allocated_spans) {
        evr_open_span *first = bus->allocated_spans;
        bus->allocated_spans = first->next_allocated;
        free(first);
    }
    free(bus->spans);
    free(bus);
}

void evr_bus_clean_up_general(evr_bus *bus)
{
    evr_listeners_release(bus);
    if (bus->closing && bus->top == bus->spans && !bus->abandoned && !bus->releasing)
        deallocate(bus);
}
