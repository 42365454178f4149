#ifndef EVR_BUS_SUBSCRIBERS_H
#define EVR_BUS_SUBSCRIBERS_H

#include "bus/bus_internal.h"

/* These run none of the program's code; evr_bus_settle must follow. */
void evr_subscriber_remove(evr_bus *bus, evr_subscriber *subscriber, evr_removal why,
                           const char *site);
/* For a bus that is closing, which the session hears of instead. */
void evr_subscribers_remove_all(evr_bus *bus);

/* Releases the removed subscribers that are not running. */
void evr_subscribers_release(evr_bus *bus);

/* The node's roster for a type, or with NULL its watchers; NULL when it has none. */
evr_roster *evr_node_roster_find(const evr_node *node, const evr_topic *topic);

#endif
