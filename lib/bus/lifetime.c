/* Creating, handing over, restoring and destroying a bus. */
#include "base/hash.h"
#include "bus/cleanup.h"
#include "bus/inbox.h"
#include "bus/listeners.h"
#include "bus/queue.h"
#include "bus/spans.h"
#include "bus/timers.h"
#include "bus/topics.h"
#include "bus/unloading.h"

#include <stdlib.h>

static evr_bus *allocate(const char *name, const evr_bus_options *options)
{
    const uint32_t depth_limit =
        options->depth_limit ? options->depth_limit : EVR_DEFAULT_DEPTH_LIMIT;
    const size_t name_size = strlen(name) + 1;
    evr_bus *bus = calloc(1, sizeof *bus + name_size);
    /* Each level is at most a swap and a delivery, and the first span is never opened. */
    const size_t span_count = 2 * (size_t)depth_limit + 1;
    evr_open_span *spans = malloc(span_count * sizeof *spans);
    if (!bus || !spans) {
        free(bus);
        free(spans);
        return NULL;
    }
    bus->name = evr_name_of(memcpy(bus->text, name, name_size));
    evr_records_init(bus);
    evr_spans_init(bus, spans);
    bus->depth_limit = depth_limit;
    bus->queue_limit = options->queue_limit ? options->queue_limit : EVR_DEFAULT_QUEUE_LIMIT;
    bus->fast_queue_limit = bus->queue_limit;
    bus->clock = (evr_bus_clock){.read_ns = options->clock_ns, .user = options->clock_user};
    /* Each table starts at its own generation, so a handle of another bus or kind finds nothing. */
    bus->listener_ids.first_generation = (uint32_t)evr_hash_bytes(1, name, name_size);
    bus->source_ids.first_generation = (uint32_t)evr_hash_bytes(2, name, name_size);
    bus->ticket_ids.first_generation = (uint32_t)evr_hash_bytes(3, name, name_size);
    evr_fifo_reset(&bus->queued);
    evr_fifo_reset(&bus->due);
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
        evr_bus_fail(NULL, EVR_ERROR_ARGUMENT, site, "cannot %s: depth_limit is at most %u", action,
                     EVR_MAX_DEPTH_LIMIT);
        return NULL;
    }
    evr_bus *bus = allocate(name, options ? options : &defaults);
    if (!bus) {
        (void)EVR_REFUSE_MEMORY(NULL, site, action);
        return NULL;
    }
    atomic_init(&bus->owner, &evr_this_thread);
    evr_unloading_add_bus(bus);
    if (!evr_this_thread.first_bus)
        evr_this_thread.first_bus = bus;
    evr_thread_add_bus(bus);
    return bus;
}

static bool take_ownership(evr_bus *bus)
{
    evr_thread *nobody = NULL;
    if (!atomic_compare_exchange_strong(&bus->owner, &nobody, &evr_this_thread))
        return false;
    evr_unloading_catch_up(bus);
    evr_thread_add_bus(bus);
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
    evr_spans_recover(bus);
    evr_spans_drop_abandoned(bus);
    bus->closing = true;
    evr_topics_forget_addresses(bus);
    evr_tickets_cancel_all(bus);
    evr_make_queued_due(bus);
    evr_inbox_admit_last_posts(bus);
    while (bus->due.first)
        evr_due_skip(bus);
    EVR_REPORT(.kind = EVR_RECORD_BUS, .bus_change = EVR_BUS_DESTROYING, .names.bus = &bus->name);
    evr_listeners_remove_all(bus);
    evr_unloading_remove_bus(bus);
    evr_bus_clean_up(bus);
    return EVR_OK;
}

evr_status evr_bus_release(evr_bus *bus)
{
    static const char action[] = "release the bus";
    const evr_status status = evr_check_bus(bus, action, NULL);
    if (status != EVR_OK)
        return status;
    if (bus->top != bus->spans || bus->releasing)
        return EVR_REFUSE(bus, EVR_ERROR_STATE, NULL,
                          "cannot %s inside one of its handlers; after a longjmp, call "
                          "evr_bus_restore first",
                          action);
    evr_thread_remove_bus(bus);
    atomic_store(&bus->fast_owner, NULL);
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

/* A read lies in the program's own function, so the stack does not show whether it has been left.
 */
static void abandon_reads(void)
{
    const evr_hook_table *hooks = evr_current_hooks();
    if (evr_this_thread.reading && hooks && hooks->evaluates_read)
        hooks->evaluates_read(EVR_READ_VALUE, false);
    evr_this_thread.reading = 0;
}

evr_status evr_bus_restore(evr_bus *bus)
{
    if (!evr_bus_is_mine(bus))
        return evr_check_bus(bus, "restore the bus", NULL);
    abandon_reads();
    evr_bus_catch_up(bus);
    evr_spans_recover(bus);
    evr_bus_clean_up(bus);
    return EVR_OK;
}
