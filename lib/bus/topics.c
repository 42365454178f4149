#include "bus/topics.h"

#include "base/hash.h"
#include "bus/listener_list.h"
#include "bus/modules.h"
#include "types/scope.h"
#include "types/wire.h"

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

evr_topic *evr_topic_of(const evr_bus *bus, const evr_type *type)
{
    evr_topic *topic = evr_topic_named(bus, type->name);
    if (!topic || evr_types_share_scope(type, &topic->stand_in))
        return topic;
    char qualified[EVR_NAME_MAX + 1];
    evr_type_qualified_name(type, qualified);
    topic = evr_topic_named(bus, qualified);
    return topic && evr_types_share_scope(type, &topic->stand_in) ? topic : NULL;
}

evr_layout *evr_layout_create_as(const evr_type *type, const char *name, evr_error *error)
{
    evr_type renamed = *type;
    renamed.name = name;
    return evr_layout_create(&renamed, error);
}

bool evr_topic_is_described_by(const evr_topic *topic, const evr_type *type, evr_error *error)
{
    if (type == topic->type || type == &topic->stand_in)
        return true;
    evr_layout *layout = evr_layout_create_as(type, topic->layout->name, error);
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
    evr_topic *topic = evr_topic_of(bus, type);
    if (!topic) {
        evr_error_set(error, EVR_ERROR_UNREGISTERED,
                      "%s is not registered on bus \"%s\"; call evr_register first", type->name,
                      bus->text);
        return NULL;
    }
    if (!evr_topic_is_described_by(topic, type, error))
        return NULL;
    /* Without room in the cache, the next call only matches again. */
    evr_map_put(cache, (uintptr_t)type, (uintptr_t)topic);
    return topic;
}

/* A handler may unload a plug-in, and must not then return into that plug-in's loop. */
bool evr_topic_can_loop_over(const evr_topic *topic, const evr_listener_entry *listener)
{
    return !listener->subscription.once && evr_topic_shares_loop(topic, listener->type) &&
           evr_stays_loaded_with((uintptr_t)topic->call_each,
                                 (uintptr_t)listener->type->call_each_);
}

void evr_topics_forget_addresses(evr_bus *bus)
{
    /* The cache is large, and has only what the map has. */
    const evr_map *known = &bus->topics_by_address;
    for (size_t i = 0; i < known->capacity; i++)
        if (known->slots[i].value)
            *evr_type_cache_find(bus, (uintptr_t)known->slots[i].key) = (evr_type_cache_slot){0};
    evr_map_clear(&bus->topics_by_address);
}

/* Without memory for them, or for an indirect type, the stand-in lists no fields. */
static void list_stand_in_fields(evr_topic *topic)
{
    const evr_layout *layout = topic->layout;
    if (topic->stand_in_fields || !layout->leaf_count || layout->is_indirect)
        return;
    topic->stand_in_fields = calloc(layout->leaf_count, sizeof(evr_field));
    if (!topic->stand_in_fields)
        return;
    for (uint32_t i = 0; i < layout->leaf_count; i++)
        topic->stand_in_fields[i] = evr_field_of_leaf(&layout->leaves[i]);
    topic->stand_in.fields = topic->stand_in_fields;
    topic->stand_in.field_count = layout->leaf_count;
}

void evr_topic_regain_code(evr_topic *topic)
{
    if (topic->layout->has_code && !topic->code && !evr_topic_is_unloaded(topic) &&
        evr_layout_rebind(topic->layout, topic->type, NULL))
        topic->code = topic->type;
}

void evr_topic_set_type(evr_bus *bus, evr_topic *topic, const evr_type *type)
{
    if (!type)
        list_stand_in_fields(topic);
    evr_mutex_lock(&bus->inbox.lock);
    topic->type = type ? type : &topic->stand_in;
    evr_mutex_unlock(&bus->inbox.lock);
    topic->call_each = topic->type->call_each_;
    evr_topic_regain_code(topic);
    for (size_t i = 0; i < topic->listeners.callees.count; i++) {
        evr_listener_entry *listener = evr_listeners_at(&topic->listeners, i);
        listener->is_fast =
            !listener->removed && listener->type && evr_topic_can_loop_over(topic, listener);
    }
    evr_listeners_count_slow(&topic->listeners);
    evr_topics_forget_addresses(bus);
}

/* The executable's description is preferred, since its call loop may call any listener. */
static bool is_better_type(const evr_topic *topic, const evr_type *type)
{
    if (!type->invoke)
        return false;
    return evr_topic_is_unloaded(topic) || (evr_topic_shares_loop(topic, type) &&
                                            !evr_is_in_executable((uintptr_t)topic->call_each) &&
                                            evr_is_in_executable((uintptr_t)type->call_each_));
}

/* Whether registering the type would cure that failure to match it. */
static bool needs_registering(const evr_bus *bus, const evr_type *type, evr_status failure)
{
    return failure == EVR_ERROR_UNREGISTERED ||
           (failure == EVR_ERROR_CONFLICT && evr_topic_is_unloaded(evr_topic_of(bus, type)));
}

static evr_topic *find_new_address(evr_bus *bus, const evr_type *type, const char *action,
                                   const char *site)
{
    EVR_KEEP_ERRNO;
    evr_error error;
    evr_topic *topic = evr_topic_match(bus, &bus->topics_by_address, type, &error);
    if (!topic && bus->registrar && needs_registering(bus, type, error.status)) {
        if (bus->registrar->add(bus, type, NULL, site) != EVR_OK)
            return NULL;
        topic = evr_topic_match(bus, &bus->topics_by_address, type, &error);
    }
    if (!topic) {
        evr_bus_fail(bus, error.status, site, "cannot %s: %s", action, error.message);
        return NULL;
    }
    if (is_better_type(topic, type))
        evr_topic_set_type(bus, topic, type);
    evr_type_cache_slot *slot = evr_type_cache_find(bus, (uintptr_t)type);
    if (topic->is_flat && evr_topic_shares_loop(topic, type) && !slot->type &&
        evr_map_put(&bus->topics_by_address, (uintptr_t)type, (uintptr_t)topic))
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
    if (evr_wire_size_fault(stored))
        return EVR_REFUSE(bus, EVR_ERROR_ARGUMENT, site, "cannot %s %s: %s", action,
                          topic->layout->name, evr_wire_size_fault(stored));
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

void evr_topic_destroy(evr_topic *topic)
{
    evr_listeners_free(&topic->listeners);
    evr_layout_destroy(topic->layout);
    free(topic->stand_in_fields);
    free(topic);
}

void evr_topics_free(evr_bus *bus)
{
    while (bus->topics) {
        evr_topic *topic = EVR_CONTAINER_OF(bus->topics, evr_topic, in_bus);
        evr_link_remove(&bus->topics, &topic->in_bus);
        evr_topic_destroy(topic);
    }
    evr_map_free(&bus->topics_by_name);
    evr_map_free(&bus->topics_by_address);
}
