#include "bus/topics.h"

#include "base/hash.h"
#include "bus/listener_list.h"
#include "bus/records.h"
#include "types/wire.h"

#include <stdalign.h>
#include <stdlib.h>

evr_topic *evr_topic_named(const evr_bus *bus, const char *name)
{
    EVR_EACH_LINK (link, evr_map_pointer(&bus->topics_by_name, evr_hash_text(name))) {
        evr_topic *topic = EVR_CONTAINER_OF(link, evr_topic, in_name);
        if (strcmp(topic->layout->name, name) == 0)
            return topic;
    }
    return NULL;
}

static bool describes(const evr_type *type, const evr_topic *topic, evr_error *error)
{
    if (type == topic->type)
        return true;
    evr_layout *layout = evr_layout_create(type, error);
    if (!layout)
        return false;
    const bool equal = evr_layout_equal(layout, topic->layout);
    evr_layout_destroy(layout);
    return equal ||
           EVR_FAIL(error, EVR_ERROR_CONFLICT,
                    "%s is registered with other fields; rename one of the two types", type->name);
}

evr_topic *evr_topic_match(const evr_bus *bus, evr_map *cache, const evr_type *type,
                           evr_error *error)
{
    if (!type || !type->name) {
        evr_error_set(error, EVR_ERROR_ARGUMENT, "the type or its name is NULL");
        return NULL;
    }
    evr_topic *topic = evr_topic_named(bus, type->name);
    if (!topic) {
        evr_error_set(error, EVR_ERROR_UNREGISTERED,
                      "%s is not registered on bus \"%s\"; call evr_register first", type->name,
                      bus->text);
        return NULL;
    }
    if (!describes(type, topic, error))
        return NULL;
    /* Without room in the cache, the next call only matches again. */
    evr_map_put(cache, (uintptr_t)type, (uintptr_t)topic);
    return topic;
}

static evr_topic *find_new_address(evr_bus *bus, const evr_type *type, const char *action,
                                   const char *site)
{
    EVR_KEEP_ERRNO;
    evr_error error;
    evr_topic *topic = evr_topic_match(bus, &bus->topics_by_address, type, &error);
    evr_type_cache_slot *slot = evr_type_cache_find(bus, type);
    if (!topic)
        evr_bus_fail(bus, error.status, site, "cannot %s: %s", action, error.message);
    else if (topic->is_flat && evr_topic_shares_loop(topic, type) && !slot->type)
        *slot = (evr_type_cache_slot){type, topic};
    return topic;
}

evr_topic *evr_topic_find(evr_bus *bus, const evr_type *type, const char *action, const char *site)
{
    evr_topic *topic = evr_map_pointer(&bus->topics_by_address, (uintptr_t)type);
    return topic ? topic : find_new_address(bus, type, action, site);
}

evr_status evr_check_payload(evr_bus *bus, const evr_topic *topic, const void *payload,
                             const char *action, const char *site)
{
    if (!payload)
        return EVR_REFUSE(bus, EVR_ERROR_ARGUMENT, site, "cannot %s %s: the payload is NULL",
                          action, topic->layout->name);
    if (topic->is_flat)
        return EVR_OK;
    /* The wire form leaves out secret strings, which a copy must still hold. */
    const size_t stored = evr_wire_size(topic->layout, payload);
    const size_t copied = topic->layout->has_unstored
                              ? evr_native_copy_size(topic->layout, payload) - topic->size
                              : 0;
    if (stored <= EVR_PAYLOAD_MAX && copied <= EVR_PAYLOAD_MAX)
        return EVR_OK;
    return EVR_REFUSE(bus, EVR_ERROR_TOO_LARGE, site,
                      "cannot %s %s: its payload is %zu bytes, and the limit is %u", action,
                      topic->layout->name, stored > copied ? stored : copied, EVR_PAYLOAD_MAX);
}

evr_status evr_check_event(evr_bus *bus, evr_source target, const evr_type *type,
                           const void *payload, const char *action, const char *site,
                           evr_topic **topic)
{
    evr_status status = evr_check_logic(bus, action, site);
    if (status != EVR_OK)
        return status;
    *topic = evr_topic_find(bus, type, action, site);
    if (!*topic)
        return bus->error.status;
    status = evr_check_payload(bus, *topic, payload, action, site);
    return status != EVR_OK ? status : evr_check_source(bus, target, action, site);
}

static void topic_destroy(evr_topic *topic)
{
    evr_listeners_free(&topic->listeners);
    evr_layout_destroy(topic->layout);
    free(topic);
}

static bool add_watchers(const evr_bus *bus, evr_topic *topic)
{
    EVR_EACH_LINK (link, bus->watchers) {
        evr_listener_entry *watcher = EVR_CONTAINER_OF(link, evr_listener_entry, in_group);
        if (!evr_topic_is_in(topic, watcher->subscription.categories))
            continue;
        if (!evr_listeners_reserve(&topic->listeners))
            return false;
        evr_listeners_add(&topic->listeners, watcher);
    }
    return true;
}

static bool add_name(evr_bus *bus, evr_topic *topic)
{
    pthread_mutex_lock(&bus->inbox.lock);
    const bool added = evr_index_add(&bus->topics_by_name, topic->info.name_hash, &topic->in_name);
    pthread_mutex_unlock(&bus->inbox.lock);
    return added;
}

static evr_type_use use_for(const evr_type_options *options)
{
    return options->awaited ? EVR_TYPE_OF_AWAITED : EVR_TYPE_OF_EVENT;
}

/* Takes over `layout`. */
static evr_status add_topic(evr_bus *bus, const evr_type *type, evr_layout *layout,
                            const evr_type_options *options, const char *site)
{
    evr_topic *topic = malloc(sizeof *topic);
    if (!topic) {
        evr_layout_destroy(layout);
        return EVR_REFUSE_MEMORY(bus, site, "register");
    }
    *topic = (evr_topic){
        .call_each = type->call_each_,
        .size = layout->native_size,
        .is_flat = !layout->has_variable && layout->native_alignment <= alignof(max_align_t) &&
                   layout->native_size <= EVR_PAYLOAD_MAX,
        .bubbles = !options->no_bubble,
        .info = evr_type_info_of(layout, use_for(options), options->categories),
        .layout = layout,
        .type = type,
    };
    if (!add_watchers(bus, topic) || !add_name(bus, topic)) {
        topic_destroy(topic);
        return EVR_REFUSE_MEMORY(bus, site, "register");
    }
    evr_link_add(&bus->topics, &topic->in_bus);
    evr_report_topic(evr_current_observer(), bus, topic);
    return EVR_OK;
}

static evr_status register_again(evr_bus *bus, const evr_type *type,
                                 const evr_type_options *options, const char *site)
{
    const evr_topic *topic = evr_topic_find(bus, type, "register", site);
    if (!topic)
        return bus->error.status;
    if (topic->info.categories != options->categories || topic->bubbles == options->no_bubble ||
        topic->info.use != use_for(options))
        return EVR_REFUSE(bus, EVR_ERROR_CONFLICT, site,
                          "cannot register: %s is already registered with other options",
                          topic->layout->name);
    return EVR_OK;
}

evr_status evr_register_at(evr_bus *bus, const evr_type *type, const evr_type_options *options,
                           const char *site)
{
    static const evr_type_options defaults;
    EVR_KEEP_ERRNO;
    const evr_status status = evr_check_bus(bus, "register", site);
    if (status != EVR_OK)
        return status;
    if (!options)
        options = &defaults;
    if (!type || !type->name || evr_topic_named(bus, type->name))
        return register_again(bus, type, options, site);
    evr_error error;
    evr_layout *layout = evr_layout_create(type, &error);
    if (!layout)
        return EVR_REFUSE(bus, error.status, site, "cannot register: %s", error.message);
    return add_topic(bus, type, layout, options, site);
}

void evr_topics_free(evr_bus *bus)
{
    while (bus->topics) {
        evr_topic *topic = EVR_CONTAINER_OF(bus->topics, evr_topic, in_bus);
        evr_link_remove(&bus->topics, &topic->in_bus);
        topic_destroy(topic);
    }
    evr_map_free(&bus->topics_by_name);
    evr_map_free(&bus->topics_by_address);
}
