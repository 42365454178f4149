#include "bus/session_access.h"

#include "bus/nodes.h"
#include "bus/records.h"
#include "bus/topics.h"

evr_type_info *evr_bus_find_type(evr_name *bus, const char *name)
{
    evr_topic *topic = evr_topic_named(evr_bus_of(bus), name);
    return topic ? &topic->info : NULL;
}

evr_name *evr_bus_find_source(evr_name *bus, const char *name)
{
    return evr_node_name(evr_node_named(evr_bus_of(bus), name));
}

void evr_bus_introduce(evr_name *name, evr_observer observer)
{
    evr_bus *bus = evr_bus_of(name);
    EVR_RING_EACH (link, bus->topics)
        evr_report_topic(observer, bus, EVR_HOLDER(link, evr_topic, in_bus));
    for (evr_node *node = NULL; (node = evr_node_next(bus, node));)
        evr_report_source(observer, bus, node, EVR_SOURCE_CREATED, NULL);
    EVR_RING_EACH (link, bus->subscribers)
        evr_report_subscription(observer, bus, EVR_HOLDER(link, evr_subscriber, in_bus));
}
