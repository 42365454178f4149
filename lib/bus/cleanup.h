/* Freeing what may still be in use.
 *
 * A handler may remove any listener, itself included, or destroy the bus. So removal only takes a
 * listener out of service and puts it in the bus's `removed` list, and destruction only sets
 * `closing`. The release callbacks run, and the memory goes, at the end of a call into the bus,
 * once no open span refers to them. */
#ifndef EVR_BUS_CLEANUP_H
#define EVR_BUS_CLEANUP_H

#include "bus/bus_internal.h"

/* Frees the removed listeners that are not running, and calls their release callbacks. Also
 * destroys the payloads of spent events. */
void evr_listeners_release(evr_bus *bus);

/* Frees a source's memory, without taking it out of any list. NULL does nothing. */
void evr_source_free(evr_source_entry *source);

void evr_bus_clean_up_general(evr_bus *bus);

/* Ends any call that may have removed listeners or run handlers. It may free the bus, so the caller
 * must not use the bus afterwards. */
static inline void evr_bus_clean_up(evr_bus *bus)
{
    if (EVR_UNLIKELY(bus->removed || bus->closing || bus->arena.spent))
        evr_bus_clean_up_general(bus);
}

#endif
