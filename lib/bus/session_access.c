#include "bus/session_access.h"

#include "bus/automatic.h"
#include "bus/records.h"
#include "bus/sources.h"
#include "bus/topics.h"

evr_type_info *evr_bus_find_type(evr_name *bus, const char *name)
{
    evr_topic *topic = evr_topic_named(evr_bus_of(bus), name);
    if (topic)
        return &topic->info;
    EVR_EACH_LINK (link, evr_bus_of(bus)->topics) {
        topic = EVR_CONTAINER_OF(link, evr_topic, in_bus);
        if (!topic->is_replaced && evr_layout_was_named(topic->layout, name))
            return &topic->info;
    }
    return NULL;
}

evr_type_info *evr_bus_need_type(evr_name *bus, const char *name)
{
    evr_type_info *found = evr_bus_find_type(bus, name);
    if (found)
        return found;
    evr_register_by_name(evr_bus_of(bus), name);
    return evr_bus_find_type(bus, name);
}

evr_name *evr_bus_find_source(evr_name *bus, const char *name)
{
    return evr_name_of_source(evr_source_by_name(evr_bus_of(bus), name));
}

void evr_bus_report_setup(evr_name *bus_name, evr_observer observer)
{
    evr_bus *bus = evr_bus_of(bus_name);
    EVR_EACH_LINK (link, bus->topics) {
        evr_topic *topic = EVR_CONTAINER_OF(link, evr_topic, in_bus);
        if (!topic->is_replaced)
            evr_report_topic(observer, bus, topic);
    }
    for (evr_source_entry *source = NULL; (source = evr_source_next(bus, source));)
        evr_report_source(observer, bus, source, EVR_SOURCE_CREATED, NULL);
    EVR_EACH_LINK (link, bus->listeners)
        evr_report_subscription(observer, bus, EVR_CONTAINER_OF(link, evr_listener_entry, in_bus));
}

void evr_bus_report_teardown(evr_name *bus_name, evr_observer observer)
{
    evr_bus *bus = evr_bus_of(bus_name);
    EVR_EACH_LINK (link, bus->listeners) {
        evr_listener_entry *listener = EVR_CONTAINER_OF(link, evr_listener_entry, in_bus);
        evr_record record = evr_listener_record(EVR_RECORD_UNSUBSCRIBE, bus, listener, NULL);
        record.removal = EVR_REMOVED_WITH_BUS;
        observer(&record);
    }
    for (evr_source_entry *source = NULL; (source = evr_source_next(bus, source));)
        evr_report_source(observer, bus, source, EVR_SOURCE_DESTROYED, NULL);
}

static evr_bus *first_unvisited_bus(void)
{
    evr_bus *bus = evr_this_thread.buses;
    while (bus && !bus->awaits_restart)
        bus = bus->next_of_thread;
    return bus;
}

void evr_thread_restart(void)
{
    evr_this_thread.reading = 0;
    for (evr_bus *bus = evr_this_thread.buses; bus; bus = bus->next_of_thread)
        bus->awaits_restart = bus->top != bus->spans || bus->releasing || bus->catch_up;
    /* Restoring one bus runs release callbacks, which may destroy any other. */
    for (evr_bus *bus; (bus = first_unvisited_bus());) {
        bus->awaits_restart = false;
        evr_bus_restore(bus);
    }
    evr_this_thread.calls_frame = false;
    evr_this_thread.first_bus = NULL;
}
