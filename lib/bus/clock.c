#include "bus/clock.h"

#include "base/own_calls.h"
#include "bus/session_access.h"

uint64_t evr_bus_live_ns(const evr_bus *bus)
{
    return bus->clock.read_ns ? bus->clock.read_ns(bus->clock.user) : evr_monotonic_ns();
}

/* The bus's time, plus what has passed on the live clock since it was last read. After a replay has
 * served the time, counting starts afresh. */
static uint64_t time_at(const evr_bus_clock *clock, uint64_t reading_ns)
{
    const bool advanced = clock->running && reading_ns > clock->last_reading_ns;
    return clock->now_ns + (advanced ? reading_ns - clock->last_reading_ns : 0);
}

static uint64_t live_time_ns(evr_bus *bus)
{
    const uint64_t reading_ns = evr_bus_live_ns(bus);
    const uint64_t time_ns = time_at(&bus->clock, reading_ns);
    bus->clock.last_reading_ns = reading_ns;
    bus->clock.running = true;
    return time_ns;
}

/* After a take-over, the time must pass while the bus sleeps until its first live timer. */
uint64_t evr_bus_peek_time_ns(evr_bus *bus)
{
    EVR_OWN_CALLS;
    return bus->clock.running ? time_at(&bus->clock, evr_bus_live_ns(bus)) : live_time_ns(bus);
}

static evr_record read_record(evr_read_kind kind, evr_name *name, evr_kind number, const char *site)
{
    return (evr_record){.kind = EVR_RECORD_READ,
                        .read_kind = kind,
                        .names = {.name = name, .site = site},
                        .read = {.count = 1, .number = number}};
}

uint64_t evr_bus_time_ns(evr_bus *bus, const char *site)
{
    if (!evr_is_observed())
        return bus->clock.now_ns = live_time_ns(bus);
    evr_name name = evr_name_of(EVR_TIME_READ);
    evr_record time = read_record(EVR_READ_CLOCK, &name, EVR_KIND_U64, site);
    if (evr_read_is_served(&time, NULL, 0))
        bus->clock.running = false;
    else
        time.read.bits = live_time_ns(bus);
    evr_report(&time);
    return bus->clock.now_ns = time.read.bits;
}

bool evr_bus_budget_is_spent(const evr_bus *bus, uint64_t start_ns, uint64_t budget_ns,
                             const char *site)
{
    if (!evr_is_observed())
        return evr_bus_live_ns(bus) - start_ns >= budget_ns;
    evr_name name = evr_name_of("evr.budget");
    evr_record spent = read_record(EVR_READ_BUDGET, &name, EVR_KIND_BOOL, site);
    if (!evr_read_is_served(&spent, NULL, 0))
        spent.read.bits = evr_bus_live_ns(bus) - start_ns >= budget_ns;
    evr_report(&spent);
    return spent.read.bits != 0;
}

uint64_t evr_bus_read_due(uint64_t live_due, const char *site)
{
    evr_name name = evr_name_of(EVR_DUE_READ);
    evr_record due = read_record(EVR_READ_VALUE, &name, EVR_KIND_U64, site);
    if (!evr_read_is_served(&due, NULL, 0))
        due.read.bits = live_due;
    evr_report(&due);
    return due.read.bits;
}
