#include "bus/seam.h"

#include "bus/nodes.h"
#include "bus/topics.h"

evr_seen_type *evr_seam_find_type(evr_seen_bus *bus, const char *name)
{
    evr_topic *topic = evr_topic_named(EVR_HOLDER(bus, evr_bus, seen), name);
    return topic ? &topic->seen : NULL;
}

evr_seen_source *evr_seam_find_source(evr_seen_bus *bus, const char *name)
{
    return evr_node_seen(evr_node_named(EVR_HOLDER(bus, evr_bus, seen), name));
}

void evr_seam_introduce(evr_seen_bus *bus, const evr_observer *observer)
{
    const evr_bus *whole = EVR_HOLDER(bus, evr_bus, seen);
    EVR_RING_EACH (link, whole->topics)
        observer->registered(bus, &EVR_HOLDER(link, evr_topic, in_bus)->seen);
    for (evr_node *node = NULL; (node = evr_node_next(whole, node));)
        observer->source_changed(bus, &node->seen, EVR_SOURCE_CREATED, NULL);
    EVR_RING_EACH (link, whole->subscribers)
        observer->subscribed(bus, &EVR_HOLDER(link, evr_subscriber, in_bus)->seen);
}
