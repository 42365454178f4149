/* Creating, handing over, restoring and destroying a bus. */
#include "bus/lifetime.h"

#include "base/hash.h"
#include "bus/inbox.h"
#include "bus/nodes.h"
#include "bus/queue.h"
#include "bus/scopes.h"
#include "bus/subscribers.h"
#include "bus/timers.h"
#include "bus/topics.h"

#include <stdlib.h>

static void report_bus(evr_bus *bus, evr_bus_change change)
{
    EVR_REPORT(.kind = EVR_RECORD_BUS, .bus_change = change, .names.bus = &bus->name);
}

static void join_thread(evr_bus *bus)
{
    bus->frame_offset -= evr_this_thread.frames;
    bus->next_of_thread = evr_this_thread.buses;
    evr_this_thread.buses = bus;
}

static void leave_thread(evr_bus *bus)
{
    bus->frame_offset += evr_this_thread.frames;
    evr_bus **place = &evr_this_thread.buses;
    while (*place && *place != bus)
        place = &(*place)->next_of_thread;
    if (*place)
        *place = bus->next_of_thread;
    if (evr_this_thread.first_bus == bus)
        evr_this_thread.first_bus = NULL;
    report_bus(bus, EVR_BUS_CLOSED);
}

static evr_bus *allocate(const char *name, const evr_bus_options *options)
{
    const uint32_t depth_limit =
        options->depth_limit ? options->depth_limit : EVR_DEFAULT_DEPTH_LIMIT;
    const size_t name_size = strlen(name) + 1;
    evr_bus *bus = calloc(1, sizeof *bus + name_size);
    /* Each level is at most a swap and a delivery, and the first scope is never opened. */
    const size_t scope_count = 2 * (size_t)depth_limit + 1;
    evr_scope *scopes = calloc(scope_count, sizeof *scopes);
    if (!bus || !scopes) {
        free(bus);
        free(scopes);
        return NULL;
    }
    for (size_t i = 0; i < scope_count; i++)
        scopes[i] = (evr_scope){.calls.innermost = &bus->top_calls, .bus = bus};
    bus->name = evr_name_of(memcpy(bus->text, name, name_size));
    evr_records_init(bus);
    bus->top = bus->scopes = scopes;
    bus->depth_limit = depth_limit;
    bus->usual_top = scopes + depth_limit;
    bus->queue_limit = options->queue_limit ? options->queue_limit : EVR_DEFAULT_QUEUE_LIMIT;
    bus->clock = (evr_bus_clock){.read_ns = options->clock_ns, .user = options->clock_user};
    /* Starting generations apart makes a handle of another bus or kind find nothing. */
    bus->listeners.first_generation = (uint32_t)evr_hash_bytes(1, name, name_size);
    bus->sources.first_generation = (uint32_t)evr_hash_bytes(2, name, name_size);
    bus->tickets.first_generation = (uint32_t)evr_hash_bytes(3, name, name_size);
    evr_line_reset(&bus->queued);
    evr_line_reset(&bus->due);
    evr_inbox_init(&bus->inbox);
    return bus;
}

evr_bus *evr_bus_create_at(const char *name, const evr_bus_options *options, const char *site)
{
    static const char action[] = "create a bus";
    static const evr_bus_options defaults;
    EVR_KEEP_ERRNO;
    if (evr_check_name(NULL, name, action, site) != EVR_OK)
        return NULL;
    if (options && options->depth_limit > EVR_MAX_DEPTH_LIMIT) {
        evr_bus_report(NULL, EVR_ERROR_ARGUMENT, site, "cannot %s: depth_limit is at most %u",
                       action, EVR_MAX_DEPTH_LIMIT);
        return NULL;
    }
    evr_bus *bus = allocate(name, options ? options : &defaults);
    if (!bus) {
        (void)EVR_REFUSE_MEMORY(NULL, site, action);
        return NULL;
    }
    atomic_init(&bus->owner, &evr_this_thread);
    join_thread(bus);
    if (!evr_this_thread.first_bus)
        evr_this_thread.first_bus = bus;
    report_bus(bus, EVR_BUS_OPENED);
    return bus;
}

static void deallocate(evr_bus *bus)
{
    leave_thread(bus);
    evr_inbox_free(&bus->inbox);
    evr_arena_free(&bus->arena);
    evr_nodes_free(bus);
    evr_topics_free(bus);
    evr_map_free(&bus->subscribers_by_owner);
    evr_map_free(&bus->subscribers_by_identity);
    free(bus->listeners.slots.items);
    free(bus->tickets.slots.items);
    free(bus->frame_timers.items);
    free(bus->time_timers.items);
    free(bus->paths.items);
    free(bus->scopes);
    free(bus);
}

void evr_bus_finish_removals(evr_bus *bus)
{
    evr_subscribers_release(bus);
    if (bus->closing && bus->top == bus->scopes && !bus->releasing)
        deallocate(bus);
}

static bool take_ownership(evr_bus *bus)
{
    evr_thread *nobody = NULL;
    if (!atomic_compare_exchange_strong(&bus->owner, &nobody, &evr_this_thread))
        return false;
    join_thread(bus);
    report_bus(bus, EVR_BUS_OPENED);
    return true;
}

evr_status evr_bus_destroy(evr_bus *bus)
{
    if (!bus)
        return EVR_OK;
    take_ownership(bus);
    const evr_status status = evr_check_bus(bus, "destroy the bus", NULL);
    if (status != EVR_OK)
        return status;
    evr_scopes_recover(bus);
    bus->closing = true;
    memset(bus->shortcuts, 0, sizeof bus->shortcuts);
    evr_appointments_cancel_all(bus);
    evr_queue_discard(bus);
    evr_subscribers_remove_all(bus);
    evr_bus_settle(bus);
    return EVR_OK;
}

evr_status evr_bus_release(evr_bus *bus)
{
    static const char action[] = "release the bus";
    const evr_status status = evr_check_bus(bus, action, NULL);
    if (status != EVR_OK)
        return status;
    if (bus->top != bus->scopes || bus->releasing)
        return EVR_REFUSE(bus, EVR_ERROR_STATE, NULL,
                          "cannot %s inside one of its handlers; after a longjmp, call "
                          "evr_bus_restore first",
                          action);
    leave_thread(bus);
    atomic_store(&bus->owner, NULL);
    return EVR_OK;
}

evr_status evr_bus_adopt(evr_bus *bus)
{
    static const char action[] = "adopt the bus";
    if (!bus || evr_bus_is_mine(bus))
        return evr_check_bus(bus, action, NULL);
    if (!take_ownership(bus))
        return EVR_REFUSE(bus, EVR_ERROR_THREAD, NULL,
                          "cannot %s: its owner has not called evr_bus_release", action);
    return EVR_OK;
}

evr_status evr_bus_restore(evr_bus *bus)
{
    if (!evr_bus_is_mine(bus))
        return evr_check_bus(bus, "restore the bus", NULL);
    evr_scopes_recover(bus);
    evr_bus_settle(bus);
    return EVR_OK;
}
