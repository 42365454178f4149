#include "bus/outside.h"

#include "platform/ticks.h"

uint64_t evr_outside_live_ns(const evr_bus *bus)
{
    return bus->clock.read_ns ? bus->clock.read_ns(bus->clock.user) : evr_monotonic_ns();
}

static bool is_served(evr_seen_read *read)
{
    const evr_observer *observer = evr_seam();
    return observer && observer->serves(read);
}

static uint64_t live_time_ns(evr_bus *bus)
{
    evr_bus_clock *clock = &bus->clock;
    const uint64_t reading_ns = evr_outside_live_ns(bus);
    const bool advanced = clock->running && reading_ns > clock->last_reading_ns;
    const uint64_t passed_ns = advanced ? reading_ns - clock->last_reading_ns : 0;
    clock->last_reading_ns = reading_ns;
    clock->running = true;
    return clock->now_ns + passed_ns;
}

uint64_t evr_outside_time_ns(evr_bus *bus, const char *site)
{
    evr_seen_read read = {
        .kind = EVR_READ_CLOCK, .name = "evr.time", .site = site, .number = EVR_KIND_U64};
    if (is_served(&read))
        bus->clock.running = false;
    else
        read.bits = live_time_ns(bus);
    EVR_OBSERVE(read, &read);
    return bus->clock.now_ns = read.bits;
}

bool evr_outside_is_spent(const evr_bus *bus, uint64_t start_ns, uint64_t budget_ns,
                          const char *site)
{
    evr_seen_read read = {
        .kind = EVR_READ_BUDGET, .name = "evr.budget", .site = site, .number = EVR_KIND_BOOL};
    if (!is_served(&read))
        read.bits = evr_outside_live_ns(bus) - start_ns >= budget_ns;
    EVR_OBSERVE(read, &read);
    return read.bits != 0;
}
