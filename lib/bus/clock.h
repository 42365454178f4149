/* The bus's clock. Time comes from outside the program, so what the bus decides by it is reported
 * as a read, which a recording stores and a replay serves. */
#ifndef EVR_BUS_CLOCK_H
#define EVR_BUS_CLOCK_H

#include "bus/bus_internal.h"

/* The live clock, which no session sees. */
uint64_t evr_bus_live_ns(const evr_bus *bus);

/* The bus's time, for timers. It never goes back, even if the program's clock does. */
uint64_t evr_bus_time_ns(evr_bus *bus, const char *site);

/* What the bus's time would be now. No session sees it, so it may only decide how long to sleep. */
uint64_t evr_bus_peek_time_ns(evr_bus *bus);

/* Whether `budget_ns` have passed since the live clock read `start_ns`. */
bool evr_bus_budget_is_spent(const evr_bus *bus, uint64_t start_ns, uint64_t budget_ns,
                             const char *site);

/* When an earlier timer is due, as a read. */
uint64_t evr_bus_read_due(uint64_t live_due, const char *site);

#endif
