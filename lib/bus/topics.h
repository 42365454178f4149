/* The registered types. A descriptor is static in each translation unit that uses it, so a type is
 * matched by name and layout the first time that an address is seen, and by address after that,
 * until a plug-in is unloaded. Of C++ types with one name, the first to be registered has that name
 * and the others have their qualified names. */
#ifndef EVR_BUS_TOPICS_H
#define EVR_BUS_TOPICS_H

#include "bus/failure.h"

/* These three are for the owner, or for a thread that holds the inbox's lock. */
evr_topic *evr_topic_named(const evr_bus *bus, const char *name);
/* The topic that has the type's name and namespace, whatever its fields. */
evr_topic *evr_topic_of(const evr_bus *bus, const evr_type *type);
/* Adds a match to `cache`. It reports nothing, and returns NULL with `error` filled. */
evr_topic *evr_topic_match(const evr_bus *bus, evr_map *cache, const evr_type *type,
                           evr_error *error);

/* Whether the call loops of the topic and of `type` may call each other's handlers. In C, each file
 * has its own loop for the same type. In C++ a type has one loop in the whole program, so two loops
 * mean two types that only look alike. */
static inline bool evr_topic_shares_loop(const evr_topic *topic, const evr_type *type)
{
    const evr_type *own = topic->type;
    return own->calls_version_ == EVR_CALLS_VERSION_ &&
           type->calls_version_ == EVR_CALLS_VERSION_ &&
           (own->call_each_ == type->call_each_ || (own->is_from_c_ && type->is_from_c_));
}

/* Whether the topic's call loop may call this typed listener. */
bool evr_topic_can_loop_over(const evr_topic *topic, const evr_listener_entry *listener);

/* Has the topic use another description of its type, or with NULL its stand-in. */
void evr_topic_set_type(evr_bus *bus, evr_topic *topic, const evr_type *type);

/* Gives a topic that has lost its code (bus/payloads.h) that of its present description. */
void evr_topic_regain_code(evr_topic *topic);

static inline bool evr_topic_is_unloaded(const evr_topic *topic)
{
    return topic->type == &topic->stand_in;
}

/* For the owner: has every descriptor matched afresh. */
void evr_topics_forget_addresses(evr_bus *bus);

static inline evr_type_cache_slot *evr_type_cache_find(evr_bus *bus, uintptr_t type)
{
    return &bus->type_cache[(uint32_t)type * 0x9e3779b9u >> (32 - EVR_TYPE_CACHE_BITS)];
}

/* The topic, for an event that may take a fast path: one that has no target, and that
 * evr_check_event is sure to accept. Otherwise NULL. */
EVR_ALWAYS_INLINE evr_topic *evr_fast_topic(evr_bus *bus, evr_source target, const evr_type *type,
                                            const void *payload)
{
    if (EVR_UNLIKELY(!bus) ||
        EVR_UNLIKELY(atomic_load_explicit(&bus->fast_owner, memory_order_relaxed) !=
                     &evr_this_thread) ||
        EVR_UNLIKELY(target.id | evr_this_thread.reading) || EVR_UNLIKELY(!payload))
        return NULL;
    const evr_type_cache_slot *slot = evr_type_cache_find(bus, (uintptr_t)type);
    return EVR_UNLIKELY(slot->type != type) ? NULL : slot->topic;
}

/* Whether it has the topic's fields. If not, `error` says so. */
bool evr_topic_is_described_by(const evr_topic *topic, const evr_type *type, evr_error *error);

/* For the owner. On failure it returns NULL, and the bus's error has the status. */
evr_topic *evr_topic_find(evr_bus *bus, const evr_type *type, const char *action, const char *site);

/* From any thread. */
evr_status evr_check_payload(evr_bus *bus, const evr_topic *topic, const void *payload,
                             const char *action, const char *site);

/* The checks that publishing, enqueuing and scheduling share. It sets `topic`. */
evr_status evr_check_event(evr_bus *bus, evr_source target, const evr_type *type,
                           const void *payload, const char *action, const char *site,
                           evr_topic **topic);

static inline bool evr_topic_is_in(const evr_topic *topic, uint64_t categories)
{
    return !categories || (topic->info.categories & categories);
}

/* The layout of `type`, under another name. */
evr_layout *evr_layout_create_as(const evr_type *type, const char *name, evr_error *error);

void evr_topic_destroy(evr_topic *topic);
void evr_topics_free(evr_bus *bus);

#endif
