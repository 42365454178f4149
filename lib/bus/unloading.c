/* Dropping every pointer into a plug-in that is being unloaded.
 *
 * Each module that includes evr.h calls evr_module_unloads_ from its last destructor, while it is
 * still mapped. The calling thread deals with its own buses at once: it removes the plug-in's
 * listeners, copies the sites that it still needs, and finds other descriptions for the types.
 *
 * It may not touch the buses of other threads. It logs the module, sets their `catch_up` and closes
 * their fast paths, so each owner does the same at its next call. By then the module has gone, so
 * sites are dropped instead of copied, and the plug-in's release callbacks are not called. */
#include "bus/unloading.h"

#include "base/error.h"
#include "base/hash.h"
#include "bus/cleanup.h"
#include "bus/inbox.h"
#include "bus/listeners.h"
#include "bus/modules.h"
#include "bus/payloads.h"
#include "bus/topics.h"
#include "bus/tracking.h"
#include "evr/detail/unloading.h"

#include <stdlib.h>
#include <string.h>

typedef struct unloading {
    evr_module module;
    uint64_t number; /* evr_unloads, when a module last left these addresses */
    bool is_mapped;
} unloading;

/* The lock is taken before any inbox's. */
static struct {
    evr_mutex lock;
    evr_link *buses;
    EVR_ARRAY(unloading) log;
    evr_map
        sites; /* copies by the hash of their text; sessions know them by address, so they stay */
} process = {.lock = EVR_MUTEX_INIT};

static void lock(void)
{
    evr_mutex_lock(&process.lock);
}

static void unlock(void)
{
    evr_mutex_unlock(&process.lock);
}

static void hold_lock_across_forks(void)
{
    evr_at_fork(lock, unlock, unlock);
}

void evr_unloading_add_bus(evr_bus *bus)
{
    static evr_once_flag once = EVR_ONCE_INIT;
    evr_once(&once, hold_lock_across_forks);
    lock();
    bus->unloads_seen = evr_unloads;
    bus->fast_owner = &evr_this_thread;
    evr_link_add(&process.buses, &bus->in_process);
    unlock();
}

void evr_unloading_remove_bus(evr_bus *bus)
{
    lock();
    evr_link_remove(&process.buses, &bus->in_process);
    unlock();
}

static bool takes(unloading gone, const void *address)
{
    return evr_module_holds(gone.module, (uintptr_t)address);
}

/* Under the lock. NULL if the site cannot be kept. */
static const char *keep_site(unloading gone, const char *site)
{
    if (!takes(gone, site))
        return site;
    if (!gone.is_mapped)
        return NULL;
    const uint64_t hash = evr_hash_text(site);
    char *copy = evr_map_pointer(&process.sites, hash);
    if (copy)
        return copy;
    const size_t size = strlen(site) + 1;
    copy = malloc(size);
    if (copy && evr_map_put(&process.sites, hash, (uintptr_t)copy))
        return memcpy(copy, site, size);
    free(copy);
    return NULL;
}

static void keep_queued_sites(unloading gone, const evr_fifo *queue)
{
    for (evr_waiting *waiting = queue->first; waiting; waiting = waiting->next)
        waiting->site = keep_site(gone, waiting->site);
}

static void keep_sites(evr_bus *bus, unloading gone)
{
    lock();
    keep_queued_sites(gone, &bus->queued);
    keep_queued_sites(gone, &bus->due);
    for (size_t i = 0; i < bus->ticket_ids.slots.count; i++) {
        const evr_ticket_entry *ticket = bus->ticket_ids.slots.items[i].object;
        if (ticket && ticket->prototype)
            ticket->prototype->site = keep_site(gone, ticket->prototype->site);
    }
    EVR_EACH_LINK (link, bus->listeners) {
        evr_listener_entry *listener = EVR_CONTAINER_OF(link, evr_listener_entry, in_bus);
        listener->site = keep_site(gone, listener->site);
    }
    unlock();
}

static bool takes_listener(unloading gone, const evr_listener_entry *listener)
{
    return evr_module_holds(gone.module, (uintptr_t)listener->callee.handler) ||
           evr_module_holds(gone.module, (uintptr_t)listener->invoke) ||
           evr_module_holds(gone.module, (uintptr_t)listener->release) ||
           takes(gone, listener->type) || takes(gone, listener->callee.user) ||
           takes(gone, listener->owner);
}

static void remove_listeners(evr_bus *bus, unloading gone)
{
    for (size_t i = 0; i < bus->listener_ids.slots.count; i++) {
        evr_listener_entry *listener = bus->listener_ids.slots.items[i].object;
        if (listener && takes_listener(gone, listener))
            evr_listener_remove(bus, listener, EVR_REMOVED_WITH_OWNER, NULL);
    }
}

static void drop_releases(evr_bus *bus, unloading gone)
{
    EVR_EACH_LINK (link, bus->removed) {
        evr_listener_entry *listener = EVR_CONTAINER_OF(link, evr_listener_entry, in_bus);
        if (evr_module_holds(gone.module, (uintptr_t)listener->release) ||
            takes(gone, listener->callee.user))
            listener->release = NULL;
    }
}

static const evr_type *type_of_a_listener(const evr_bus *bus, const evr_topic *topic)
{
    EVR_EACH_LINK (link, bus->listeners) {
        const evr_listener_entry *listener = EVR_CONTAINER_OF(link, evr_listener_entry, in_bus);
        if (listener->topic == topic)
            return listener->type;
    }
    return NULL;
}

/* Timers go on by the monotonic clock. */
static void forget_clock(evr_bus *bus, unloading gone)
{
    if (evr_module_holds(gone.module, (uintptr_t)bus->clock.read_ns) ||
        takes(gone, bus->clock.user))
        bus->clock = (evr_bus_clock){.now_ns = bus->clock.now_ns};
}

static bool takes_topic(unloading gone, const evr_topic *topic)
{
    return takes(gone, topic->type) || evr_module_holds(gone.module, (uintptr_t)topic->call_each);
}

/* False once `at` is past the end of the log. */
static bool next_unseen(const evr_bus *bus, size_t *at, unloading *gone)
{
    lock();
    while (*at < process.log.count && process.log.items[*at].number <= bus->unloads_seen)
        ++*at;
    const bool found = *at < process.log.count;
    if (found)
        *gone = process.log.items[(*at)++];
    unlock();
    return found;
}

static void forget_types(evr_bus *bus, unloading gone)
{
    EVR_EACH_LINK (link, bus->topics) {
        evr_topic *topic = EVR_CONTAINER_OF(link, evr_topic, in_bus);
        if (topic->code && takes(gone, topic->code))
            evr_topic_lose_code(bus, topic, gone.is_mapped);
        if (takes_topic(gone, topic))
            evr_topic_set_type(bus, topic, type_of_a_listener(bus, topic));
        evr_topic_regain_code(topic);
    }
    evr_topics_forget_addresses(bus);
}

/* Each step is done for all the modules before the next, which may read what the last has left. */
void evr_unloading_catch_up(evr_bus *bus)
{
    static void (*const STEPS[])(evr_bus *, unloading) = {
        keep_sites, remove_listeners, drop_releases, forget_types, forget_clock};
    EVR_KEEP_ERRNO;
    lock();
    bus->catch_up = (void (*)(evr_bus *))0;
    bus->fast_owner = &evr_this_thread;
    const uint64_t unloads = evr_unloads;
    unlock();
    for (size_t step = 0; step < EVR_COUNT_OF(STEPS); step++) {
        unloading gone;
        for (size_t at = 0; next_unseen(bus, &at, &gone);)
            STEPS[step](bus, gone);
    }
    bus->unloads_seen = unloads;
}

static evr_bus *own_bus_with_removals(void)
{
    evr_bus *bus = evr_this_thread.buses;
    while (bus && !bus->awaits_release)
        bus = bus->next_of_thread;
    return bus;
}

static void leave_own_buses(unloading gone)
{
    for (evr_bus *bus = evr_this_thread.buses; bus; bus = bus->next_of_thread) {
        evr_bus_catch_up(bus);
        keep_sites(bus, gone);
        remove_listeners(bus, gone);
        forget_types(bus, gone);
        bus->awaits_release = bus->removed;
    }
    /* A release callback may destroy any bus. */
    for (evr_bus *bus; (bus = own_bus_with_removals());) {
        bus->awaits_release = false;
        evr_bus_clean_up(bus);
    }
}

/* Under the lock. */
static bool add_to_log(evr_module module)
{
    unloading *entry = NULL;
    for (size_t i = 0; i < process.log.count && !entry; i++)
        if (memcmp(&process.log.items[i].module, &module, sizeof module) == 0)
            entry = &process.log.items[i];
    if (!entry)
        entry = EVR_ARRAY_PUSH(&process.log);
    const uint64_t number = ++evr_unloads;
    if (entry)
        *entry = (unloading){.module = module, .number = number};
    return entry;
}

static void tell_all_buses(unloading gone)
{
    lock();
    const bool is_logged = add_to_log(gone.module);
    EVR_EACH_LINK (link, process.buses) {
        evr_bus *bus = EVR_CONTAINER_OF(link, evr_bus, in_process);
        evr_mutex_lock(&bus->inbox.lock);
        evr_inbox_collect(&bus->inbox);
        keep_queued_sites(gone, &bus->inbox.queue);
        for (evr_topic *stray = bus->inbox.strays; stray; stray = stray->older)
            if (takes_topic(gone, stray))
                stray->is_replaced = true;
        evr_inbox_forget_addresses(&bus->inbox);
        evr_mutex_unlock(&bus->inbox.lock);
        bus->catch_up = evr_unloading_catch_up;
        bus->fast_owner = NULL;
    }
    unlock();
    if (!is_logged)
        (void)EVR_REFUSE_MEMORY(NULL, NULL, "tell other threads of an unloading");
}

void evr_module_unloads_(const void *header)
{
    /* The executable's destructors are the first to run at exit, which unmaps nothing. */
    static atomic_bool is_exiting;
    if (!header || is_exiting)
        return;
    if (evr_is_in_executable((uintptr_t)header)) {
        is_exiting = true;
        return;
    }
    EVR_KEEP_ERRNO;
    const unloading gone = {.module = evr_module_of_header(header), .is_mapped = true};
    /* A module with its own copy of evr takes the buses with it, or never goes. */
    if (!gone.module.size || takes(gone, &process))
        return;
    leave_own_buses(gone);
    const evr_tracking_hooks *tracking = evr_tracking;
    if (tracking)
        tracking->unloading(gone.module);
    /* This thread's buses too, for whatever the release callbacks have added. */
    tell_all_buses(gone);
    for (evr_bus *bus = evr_this_thread.buses; bus; bus = bus->next_of_thread) {
        keep_sites(bus, gone);
        evr_bus_catch_up(bus);
    }
    void (*const hook)(evr_module) = evr_unload_hook;
    if (hook)
        hook(gone.module);
}
