/* Refusing a call: the checks that calls share, and the report to the program and the session. */
#ifndef EVR_BUS_FAILURE_H
#define EVR_BUS_FAILURE_H

#include "bus/bus_internal.h"

/* Reports a failure. Any thread may call it, and `bus` may be NULL. */
void evr_bus_fail(evr_bus *bus, evr_status status, const char *site, const char *format, ...)
    EVR_PRINTF(4, 5) __attribute__((cold));

/* The same, as an expression whose value is `status`. */
#define EVR_REFUSE(bus, status, ...) (evr_bus_fail(bus, status, __VA_ARGS__), (evr_status)(status))
#define EVR_REFUSE_MEMORY(bus, site, action)                                                       \
    EVR_REFUSE(bus, EVR_ERROR_MEMORY, site, "cannot %s: out of memory", action)

/* In these, `action` completes "cannot ...". */
static inline evr_status evr_check_bus(evr_bus *bus, const char *action, const char *site)
{
    if (EVR_UNLIKELY(!bus))
        return EVR_REFUSE(bus, EVR_ERROR_ARGUMENT, site, "cannot %s: the bus is NULL", action);
    if (EVR_UNLIKELY(!evr_bus_is_mine(bus)))
        return EVR_REFUSE(bus, EVR_ERROR_THREAD, site,
                          "cannot %s: this thread does not own the bus; use evr_input, or hand the "
                          "bus over",
                          action);
    if (EVR_UNLIKELY(bus->closing))
        return EVR_REFUSE(bus, EVR_ERROR_STATE, site, "cannot %s: the bus is destroyed", action);
    evr_bus_catch_up(bus);
    return EVR_OK;
}

/* Also refuses a call inside a read's expression. A replay does not evaluate the expression, so the
 * events that the call causes would be missing. */
static inline evr_status evr_check_logic(evr_bus *bus, const char *action, const char *site)
{
    const evr_status status = evr_check_bus(bus, action, site);
    if (status == EVR_OK && EVR_UNLIKELY(evr_this_thread.reading))
        return EVR_REFUSE(bus, EVR_ERROR_IN_READ, site,
                          "cannot %s inside a read's expression, which replay does not evaluate; "
                          "use evr_input",
                          action);
    return status;
}

/* EVR_NO_SOURCE passes. */
static inline evr_status evr_check_source(evr_bus *bus, evr_source source, const char *action,
                                          const char *site)
{
    if (source.id && !evr_source_by_id(bus, source.id))
        return EVR_REFUSE(bus, EVR_ERROR_HANDLE, site,
                          "cannot %s: the source is destroyed, or is not from this bus", action);
    return EVR_OK;
}

evr_status evr_check_name(evr_bus *bus, const char *name, const char *action, const char *site);

/* Reports that the depth limit is reached, naming the loop. */
void evr_bus_fail_depth(evr_bus *bus, const char *action, const char *site) __attribute__((cold));

#endif
