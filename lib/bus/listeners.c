/* Subscribing and unsubscribing.
 *
 * A listener is in the listener list that delivers to it: its source's, or else its topic's. A
 * watcher with no source is in the list of every topic that it hears, so that delivering an event
 * with no target walks a single list. Two indexes find listeners by owner and by identity, which is
 * all the arguments that make two subscriptions the same one. */
#include "bus/listeners.h"

#include "base/hash.h"
#include "bus/cleanup.h"
#include "bus/listener_list.h"
#include "bus/spans.h"
#include "bus/topics.h"

#include <stdlib.h>

static bool ensure_source_list(evr_source_entry *source, const evr_topic *topic)
{
    if (evr_listeners_of_source(source, topic))
        return true;
    evr_source_listeners *added = malloc(sizeof *added);
    if (!added)
        return false;
    *added = (evr_source_listeners){.next = source->lists, .topic = topic};
    source->lists = added;
    return true;
}

/* Walks the listener lists that `listener` belongs in, from NULL to NULL. */
static evr_listener_list *next_list(const evr_bus *bus, const evr_listener_entry *listener,
                                    evr_listener_list *last)
{
    if (listener->source)
        return last ? NULL : evr_listeners_of_source(listener->source, listener->topic);
    if (listener->topic)
        return last ? NULL : &listener->topic->listeners;
    evr_link *link = last ? &EVR_CONTAINER_OF(last, evr_topic, listeners)->in_bus : NULL;
    while ((link = evr_link_next(bus->topics, link))) {
        evr_topic *topic = EVR_CONTAINER_OF(link, evr_topic, in_bus);
        if (evr_topic_is_in(topic, listener->subscription.categories))
            return &topic->listeners;
    }
    return NULL;
}

/* The list that `in_group` belongs to, if any. */
static evr_link **group_of(evr_bus *bus, const evr_listener_entry *listener)
{
    if (listener->source)
        return &listener->source->listeners;
    return listener->topic ? NULL : &bus->watchers;
}

/* What makes two subscriptions the same one. */
typedef struct identity {
    uint64_t words[9];
} identity;

static identity identity_of(const evr_listener_entry *listener)
{
    const evr_subscription *subscription = &listener->subscription;
    return (identity){{(uintptr_t)listener->topic, subscription->categories,
                       (uintptr_t)listener->callee.handler, (uintptr_t)listener->callee.user,
                       listener->source_id, listener->tag, (uintptr_t)listener->owner,
                       (uint32_t)subscription->priority,
                       subscription->once * 2u + subscription->capture}};
}

static evr_listener_entry *find_identical(const evr_bus *bus, const evr_listener_entry *wanted)
{
    const identity sought = identity_of(wanted);
    EVR_EACH_LINK (link, evr_map_pointer(&bus->listeners_by_identity, wanted->identity)) {
        evr_listener_entry *listener = EVR_CONTAINER_OF(link, evr_listener_entry, in_identity);
        const identity found = identity_of(listener);
        if (memcmp(&found, &sought, sizeof found) == 0)
            return listener;
    }
    return NULL;
}

static bool add_to_indexes(evr_bus *bus, evr_listener_entry *added)
{
    if (!evr_index_add(&bus->listeners_by_identity, added->identity, &added->in_identity))
        return false;
    if (!added->owner ||
        evr_index_add(&bus->listeners_by_owner, (uintptr_t)added->owner, &added->in_owner))
        return true;
    evr_index_remove(&bus->listeners_by_identity, added->identity, &added->in_identity);
    return false;
}

/* All that can fail comes first, so that running out of memory leaves the bus as it was. */
static bool add_listener(evr_bus *bus, evr_listener_entry *added)
{
    evr_spans_interrupt(bus);
    if (added->source && !ensure_source_list(added->source, added->topic))
        return false;
    for (evr_listener_list *list = NULL; (list = next_list(bus, added, list));)
        if (!evr_listeners_reserve(list))
            return false;
    added->id = evr_handles_add(&bus->listener_ids, added);
    if (!added->id)
        return false;
    if (!add_to_indexes(bus, added)) {
        evr_handles_remove(&bus->listener_ids, added->id);
        return false;
    }
    added->subscription.serial = ++bus->subscriptions;
    for (evr_listener_list *list = NULL; (list = next_list(bus, added, list));)
        evr_listeners_add(list, added);
    evr_link_add(&bus->listeners, &added->in_bus);
    evr_link **group = group_of(bus, added);
    if (group)
        evr_link_add(group, &added->in_group);
    return true;
}

static void remove_listener(evr_bus *bus, evr_listener_entry *listener)
{
    EVR_ASSERT(!listener->removed);
    evr_spans_interrupt(bus);
    listener->removed = true;
    listener->is_fast = false;
    evr_handles_remove(&bus->listener_ids, listener->id);
    evr_index_remove(&bus->listeners_by_identity, listener->identity, &listener->in_identity);
    if (listener->owner)
        evr_index_remove(&bus->listeners_by_owner, (uintptr_t)listener->owner, &listener->in_owner);
    evr_link **group = group_of(bus, listener);
    if (group)
        evr_link_remove(group, &listener->in_group);
    evr_link_remove(&bus->listeners, &listener->in_bus);
    evr_link_add(&bus->removed, &listener->in_bus);
    for (evr_listener_list *list = NULL; (list = next_list(bus, listener, list));)
        evr_listeners_count_removal(list);
}

void evr_listener_remove(evr_bus *bus, evr_listener_entry *listener, evr_removal why,
                         const char *site)
{
    if (evr_is_observed()) {
        evr_record record = evr_listener_record(EVR_RECORD_UNSUBSCRIBE, bus, listener, site);
        record.removal = why;
        evr_report(&record);
    }
    remove_listener(bus, listener);
}

void evr_listeners_remove_all(evr_bus *bus)
{
    while (bus->listeners)
        remove_listener(bus, EVR_CONTAINER_OF(bus->listeners, evr_listener_entry, in_bus));
}

/* The arguments that the public calls share. `categories` is for a watcher, which has no type. */
typedef struct arguments {
    bool watches;
    const evr_type *type;
    uint64_t categories;
    evr_function handler;
    void *user;
    const evr_listener_options *options;
    const char *site;
} arguments;

static evr_status check_arguments(evr_bus *bus, const arguments *given, const char *action)
{
    const char *fault = NULL;
    if (!given->handler)
        fault = "the handler is NULL";
    else if (given->watches && !given->categories)
        fault = "no category is given; EVR_EVERYTHING hears every type";
    else if (!given->watches && given->type && !given->type->invoke)
        fault = "the type has no `invoke` function";
    else if (given->options->capture && !given->options->source.id)
        fault = "a capture listener needs a source";
    if (fault)
        return EVR_REFUSE(bus, EVR_ERROR_ARGUMENT, given->site, "cannot %s: %s", action, fault);
    return evr_check_source(bus, given->options->source, action, given->site);
}

/* Checks the arguments, and fills in an entry that is in no list and does not own its name. */
static evr_status fill_entry(evr_bus *bus, arguments given, const char *action,
                             evr_listener_entry *wanted)
{
    static const evr_listener_options defaults;
    const evr_listener_options *options = given.options = given.options ? given.options : &defaults;
    evr_status status = evr_check_bus(bus, action, given.site);
    if (status == EVR_OK)
        status = check_arguments(bus, &given, action);
    if (status != EVR_OK)
        return status;
    evr_topic *topic = given.watches ? NULL : evr_topic_find(bus, given.type, action, given.site);
    if (!given.watches && !topic)
        return bus->error.status;
    *wanted = (evr_listener_entry){
        .callee = {given.handler, given.user},
        .invoke = topic ? given.type->invoke : NULL,
        .type = given.type,
        .references = 1,
        .name.text = options->name,
        .site = given.site,
        .topic = topic,
        .source = evr_source_by_id(bus, options->source.id),
        .subscription = {.categories = given.categories == EVR_EVERYTHING ? 0 : given.categories,
                         .priority = options->priority,
                         .once = options->once,
                         .capture = options->capture},
        .source_id = options->source.id,
        .tag = options->tag,
        .owner = options->owner,
        .release = options->release,
    };
    wanted->is_fast = topic && evr_topic_can_loop_over(topic, wanted);
    const identity same = identity_of(wanted);
    wanted->identity = evr_hash_bytes(0, &same, sizeof same);
    return EVR_OK;
}

static evr_listener subscribe(evr_bus *bus, arguments given, const char *handler_name)
{
    EVR_KEEP_ERRNO;
    evr_listener_entry wanted = {0};
    if (fill_entry(bus, given, "subscribe", &wanted) != EVR_OK)
        return (evr_listener){0};
    const char *name = wanted.name.text ? wanted.name.text : handler_name;
    if (evr_check_name(bus, name, "subscribe", given.site) != EVR_OK)
        return (evr_listener){0};
    const evr_listener_entry *identical = find_identical(bus, &wanted);
    if (identical)
        return (evr_listener){identical->id};
    const size_t name_size = strlen(name) + 1;
    evr_listener_entry *added = malloc(sizeof *added + name_size);
    if (added) {
        *added = wanted;
        added->name = evr_name_of(memcpy(added->text, name, name_size));
    }
    if (!added || !add_listener(bus, added)) {
        free(added);
        (void)EVR_REFUSE_MEMORY(bus, given.site, "subscribe");
        return (evr_listener){0};
    }
    evr_report_subscription(evr_current_observer(), bus, added);
    return (evr_listener){added->id};
}

static evr_status unsubscribe(evr_bus *bus, evr_listener_entry *listener, const char *site)
{
    evr_listener_remove(bus, listener, EVR_REMOVED_BY_CALL, site);
    evr_bus_clean_up(bus);
    return EVR_OK;
}

static evr_status unsubscribe_described(evr_bus *bus, arguments given)
{
    evr_listener_entry wanted = {0};
    const evr_status status = fill_entry(bus, given, "unsubscribe", &wanted);
    if (status != EVR_OK)
        return status;
    evr_listener_entry *listener = find_identical(bus, &wanted);
    if (!listener)
        return EVR_REFUSE(bus, EVR_ERROR_NOT_FOUND, given.site,
                          "cannot unsubscribe: no listener has that handler, user, tag, source and "
                          "other options");
    return unsubscribe(bus, listener, given.site);
}

evr_listener evr_subscribe_at(evr_bus *bus, const evr_type *type, evr_function handler, void *user,
                              const evr_listener_options *options, const char *handler_name,
                              const char *site)
{
    return subscribe(bus, (arguments){false, type, 0, handler, user, options, site}, handler_name);
}

evr_listener evr_watch_at(evr_bus *bus, uint64_t categories, evr_watcher handler, void *user,
                          const evr_listener_options *options, const char *handler_name,
                          const char *site)
{
    const arguments given = {true, NULL, categories, (evr_function)handler, user, options, site};
    return subscribe(bus, given, handler_name);
}

evr_status evr_unsubscribe_handler_at(evr_bus *bus, const evr_type *type, evr_function handler,
                                      void *user, const evr_listener_options *options,
                                      const char *site)
{
    return unsubscribe_described(bus, (arguments){false, type, 0, handler, user, options, site});
}

evr_status evr_unwatch_at(evr_bus *bus, uint64_t categories, evr_watcher handler, void *user,
                          const evr_listener_options *options, const char *site)
{
    const arguments given = {true, NULL, categories, (evr_function)handler, user, options, site};
    return unsubscribe_described(bus, given);
}

evr_status evr_unsubscribe_at(evr_bus *bus, evr_listener listener, const char *site)
{
    const evr_status status = evr_check_bus(bus, "unsubscribe", site);
    if (status != EVR_OK)
        return status;
    evr_listener_entry *entry = evr_handles_find(&bus->listener_ids, listener.id);
    if (!entry)
        return EVR_REFUSE(bus, EVR_ERROR_HANDLE, site,
                          "cannot unsubscribe: the listener is removed, or is not from this bus");
    return unsubscribe(bus, entry, site);
}

evr_status evr_unsubscribe_owner_at(evr_bus *bus, const void *owner, const char *site)
{
    const evr_status status = evr_check_bus(bus, "unsubscribe", site);
    if (status != EVR_OK)
        return status;
    if (!owner)
        return EVR_REFUSE(bus, EVR_ERROR_ARGUMENT, site, "cannot unsubscribe: the owner is NULL");
    for (evr_link *held; (held = evr_map_pointer(&bus->listeners_by_owner, (uintptr_t)owner));)
        evr_listener_remove(bus, EVR_CONTAINER_OF(held, evr_listener_entry, in_owner),
                            EVR_REMOVED_WITH_OWNER, site);
    evr_bus_clean_up(bus);
    return EVR_OK;
}

bool evr_is_subscribed(const evr_bus *bus, evr_listener listener)
{
    if (!evr_bus_is_mine(bus))
        return false;
    evr_bus_catch_up(bus->spans->bus);
    return evr_handles_find(&bus->listener_ids, listener.id);
}
