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

/* For the owner: NULL, with the status in the bus's error. */
evr_topic *evr_topic_learn(evr_bus *bus, const evr_type *type, const char *action,
                           const char *site);

static inline evr_topic *evr_topic_find(evr_bus *bus, const evr_type *type, const char *action,
                                        const char *site)
{
    evr_topic *topic = evr_map_pointer(&bus->topics_by_address, (uintptr_t)type);
    return EVR_UNLIKELY(!topic) ? evr_topic_learn(bus, type, action, site) : topic;
}

evr_status evr_check_payload_size(evr_bus *bus, const evr_topic *topic, const void *payload,
                                  const char *action, const char *site);

static inline evr_status evr_check_payload(evr_bus *bus, const evr_topic *topic,
                                           const void *payload, const char *action,
                                           const char *site)
{
    if (EVR_UNLIKELY(!payload))
        return EVR_REFUSE(bus, EVR_ERROR_ARGUMENT, site, "cannot %s %s: the payload is NULL",
                          action, topic->layout->name);
    return topic->is_flat ? EVR_OK : evr_check_payload_size(bus, topic, payload, action, site);
}

/* Everything that the owner's ways of sending check first. */
EVR_ALWAYS_INLINE evr_status evr_check_event(evr_bus *bus, evr_source target, const evr_type *type,
                                             const void *payload, const char *action,
                                             const char *site, evr_topic **topic)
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

static inline bool evr_topic_is_in(const evr_topic *topic, uint64_t categories)
{
    return !categories || (topic->seen.categories & categories);
}

void evr_topics_free(evr_bus *bus);

#endif
