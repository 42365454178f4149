/* A bus that registers each type when it first meets it. */
#ifndef EVR_BUS_AUTOMATIC_H
#define EVR_BUS_AUTOMATIC_H

#include "bus/bus_internal.h"

/* If the bus is such a one, registers the type of that name that the program may post. */
void evr_register_by_name(evr_bus *bus, const char *name);

#endif
