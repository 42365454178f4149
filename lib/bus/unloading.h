/* The buses that are told when a plug-in is unloaded. */
#ifndef EVR_BUS_UNLOADING_H
#define EVR_BUS_UNLOADING_H

#include "bus/bus_internal.h"

/* These are for the bus's owner. */
void evr_unloading_add_bus(evr_bus *bus);
void evr_unloading_remove_bus(evr_bus *bus);

/* Deals with the unloadings that the bus has not seen, and opens its fast paths to this thread. */
void evr_unloading_catch_up(evr_bus *bus);

#endif
