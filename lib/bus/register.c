/* evr_register. A type whose description has been unloaded may be registered afresh, with other
 * fields or options. The old topic then loses its name and its waiting events. It is freed only
 * with the bus, since a delivery or another thread may still be using it. */
#include "bus/register.h"

#include "bus/inbox.h"
#include "bus/listener_list.h"
#include "bus/payloads.h"
#include "bus/records.h"
#include "bus/topics.h"
#include "types/fingerprint.h"
#include "types/scope.h"

#include <stdalign.h>
#include <stdlib.h>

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
    evr_mutex_lock(&bus->inbox.lock);
    const bool added = evr_index_add(&bus->topics_by_name, topic->info.name_hash, &topic->in_name);
    evr_mutex_unlock(&bus->inbox.lock);
    return added;
}

static evr_type_use use_for(const evr_type_options *options)
{
    return options->awaited ? EVR_TYPE_OF_AWAITED : EVR_TYPE_OF_EVENT;
}

static void retire(evr_bus *bus, evr_topic *topic, const char *site)
{
    topic->is_replaced = true;
    evr_mutex_lock(&bus->inbox.lock);
    evr_index_remove(&bus->topics_by_name, topic->info.name_hash, &topic->in_name);
    evr_inbox_forget_addresses(&bus->inbox);
    evr_mutex_unlock(&bus->inbox.lock);
    evr_topics_forget_addresses(bus);
    evr_topic_cancel_waiting(bus, topic, site);
}

evr_topic *evr_topic_create(const evr_type *type, const char *name, const evr_type_options *options,
                            evr_error *error)
{
    evr_layout *layout = evr_layout_create_as(type, name, error);
    if (!layout)
        return NULL;
    const size_t name_size = strlen(type->name) + 1;
    const size_t cxx_name_size = type->cxx_name_ ? strlen(type->cxx_name_) + 1 : 0;
    evr_topic *topic = malloc(sizeof *topic + name_size + cxx_name_size);
    if (!topic) {
        evr_layout_destroy(layout);
        (void)EVR_FAIL_MEMORY(error);
        return NULL;
    }
    *topic = (evr_topic){
        .call_each = type->call_each_,
        .size = layout->native_size,
        .is_flat = !layout->has_variable && !layout->is_indirect &&
                   layout->native_alignment <= alignof(max_align_t) &&
                   layout->native_size <= EVR_PAYLOAD_MAX,
        .bubbles = !options->no_bubble,
        .info = evr_type_info_of(layout, use_for(options), options->categories),
        .layout = layout,
        .type = type,
        .code = layout->has_code ? type : NULL,
        .fingerprint = evr_type_fingerprint(type),
        .stand_in = {.size = type->size,
                     .alignment = type->alignment,
                     .partial = layout->partial,
                     .former_names = layout->former_names},
    };
    topic->stand_in.name = memcpy(topic->text, type->name, name_size);
    if (type->cxx_name_)
        topic->stand_in.cxx_name_ = memcpy(topic->text + name_size, type->cxx_name_, cxx_name_size);
    return topic;
}

/* Takes over `topic`. */
static evr_status add_topic(evr_bus *bus, evr_topic *topic, const char *site)
{
    topic->older = bus->inbox.newest_topic;
    if (!add_watchers(bus, topic) || !add_name(bus, topic)) {
        evr_topic_destroy(topic);
        return EVR_REFUSE_MEMORY(bus, site, "register");
    }
    evr_link_add(&bus->topics, &topic->in_bus);
    bus->inbox.newest_topic = topic;
    evr_report_topic(evr_current_observer(), bus, topic);
    return EVR_OK;
}

static bool has_options(const evr_topic *topic, const evr_type_options *options)
{
    return topic->info.categories == options->categories && topic->bubbles != options->no_bubble &&
           topic->info.use == use_for(options);
}

static bool is_replaced_by(const evr_topic *topic, const evr_type *type,
                           const evr_type_options *options)
{
    if (!evr_topic_is_unloaded(topic))
        return false;
    evr_error error = {0};
    evr_topic_is_described_by(topic, type, &error);
    return error.status == EVR_ERROR_CONFLICT || !has_options(topic, options);
}

static evr_status register_again(evr_bus *bus, const evr_type *type,
                                 const evr_type_options *options, const char *site)
{
    const evr_topic *topic = evr_topic_find(bus, type, "register", site);
    if (!topic)
        return bus->error.status;
    if (!has_options(topic, options))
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
    if (!type || !type->name)
        return register_again(bus, type, options, site);
    evr_topic *old = evr_topic_of(bus, type);
    if (old && !is_replaced_by(old, type, options))
        return register_again(bus, type, options, site);

    char qualified[EVR_NAME_MAX + 1];
    const char *name = old ? old->layout->name : type->name;
    if (!old && evr_topic_named(bus, name)) {
        evr_type_qualified_name(type, qualified);
        name = qualified;
        if (evr_topic_named(bus, name))
            return EVR_REFUSE(bus, EVR_ERROR_CONFLICT, site,
                              "cannot register: another type is named %s; rename one of the two",
                              name);
    }
    evr_error error;
    evr_topic *topic = evr_topic_create(type, name, options, &error);
    if (!topic)
        return EVR_REFUSE(bus, error.status, site, "cannot register: %s", error.message);
    const evr_status added = add_topic(bus, topic, site);
    if (added == EVR_OK && old)
        retire(bus, old, site);
    return added;
}
