/* Sources and their hierarchy. */
#ifndef EVR_BUS_NODES_H
#define EVR_BUS_NODES_H

#include "bus/bus_internal.h"

evr_node *evr_node_named(const evr_bus *bus, const char *name);

/* Walks all nodes, parents first, from NULL to NULL. */
evr_node *evr_node_next(const evr_bus *bus, const evr_node *node);

/* For a bus that has no subscribers or appointments left. */
void evr_nodes_free(evr_bus *bus);

#endif
