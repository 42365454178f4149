/* The registered types. A descriptor is static in each translation unit that uses it, so a type is
 * matched by name and layout the first time that an address is seen, and by address after that. */
#ifndef EVR_BUS_TOPICS_H
#define EVR_BUS_TOPICS_H

#include "bus/failure.h"

/* These two are for the owner, or for a thread that holds the inbox's lock. */
evr_topic *evr_topic_named(const evr_bus *bus, const char *name);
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

static inline evr_type_cache_slot *evr_type_cache_find(evr_bus *bus, const evr_type *type)
{
    return &bus->type_cache[((uintptr_t)type * 0x9e3779b97f4a7c15u) >> (64 - EVR_TYPE_CACHE_BITS)];
}

/* The topic, for an event that may take a fast path: one that has no target, and that
 * evr_check_event is sure to accept. Otherwise NULL. */
EVR_ALWAYS_INLINE evr_topic *evr_fast_topic(evr_bus *bus, evr_source target, const evr_type *type,
                                            const void *payload)
{
    if (EVR_UNLIKELY(!evr_bus_is_mine(bus)) || EVR_UNLIKELY(target.id | evr_this_thread.reading) ||
        EVR_UNLIKELY(!payload))
        return NULL;
    const evr_type_cache_slot *slot = evr_type_cache_find(bus, type);
    return EVR_UNLIKELY(slot->type != type) ? NULL : slot->topic;
}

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

void evr_topics_free(evr_bus *bus);

#endif
