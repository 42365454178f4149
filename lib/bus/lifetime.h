#ifndef EVR_BUS_LIFETIME_H
#define EVR_BUS_LIFETIME_H

#include "bus/bus_internal.h"

void evr_bus_finish_removals(evr_bus *bus);

/* The last step of a call that may have removed listeners or run handlers. It releases what is no
 * longer running, which may be the bus itself. */
static inline void evr_bus_settle(evr_bus *bus)
{
    if (EVR_UNLIKELY(bus->removed || bus->closing))
        evr_bus_finish_removals(bus);
}

#endif
