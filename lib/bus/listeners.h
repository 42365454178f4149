#ifndef EVR_BUS_LISTENERS_H
#define EVR_BUS_LISTENERS_H

#include "bus/bus_internal.h"

/* Removes a listener and tells the session. It runs none of the program's code, so the caller must
 * end with evr_bus_clean_up. */
void evr_listener_remove(evr_bus *bus, evr_listener_entry *listener, evr_removal why,
                         const char *site);

/* The same for every listener of a bus that is closing. The session is told only that it closed. */
void evr_listeners_remove_all(evr_bus *bus);

#endif
