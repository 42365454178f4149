/* Waiting events whose payloads are C++ objects, with code of their own to copy and destroy them.
 */
#ifndef EVR_BUS_PAYLOADS_H
#define EVR_BUS_PAYLOADS_H

#include "bus/bus_internal.h"

/* Cancels the topic's queued events and timers. */
void evr_topic_cancel_waiting(evr_bus *bus, const evr_topic *topic, const char *site);

/* For when the module that has the code goes. Its objects cannot outlive it, so the topic's waiting
 * events are cancelled. Their destructors run only if it `is_mapped` still. */
void evr_topic_lose_code(evr_bus *bus, evr_topic *topic, bool is_mapped);

#endif
