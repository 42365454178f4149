/* What the bus itself takes from the outside, as reads that a session records and serves. */
#ifndef EVR_BUS_OUTSIDE_H
#define EVR_BUS_OUTSIDE_H

#include "bus/bus_internal.h"

/* The live clock, which no session sees. */
uint64_t evr_outside_live_ns(const evr_bus *bus);

/* The bus's time, for timers. */
uint64_t evr_outside_time_ns(evr_bus *bus, const char *site);

/* Whether `budget_ns` have passed since the live clock read `start_ns`. */
bool evr_outside_is_spent(const evr_bus *bus, uint64_t start_ns, uint64_t budget_ns,
                          const char *site);

#endif
