#include "tick.h"

#include <cstdio>

static void on_tick(const Tick *tick, void *)
{
    std::printf("plugin %ld\n", tick->number);
}

extern "C" void attach(evr_bus *bus)
{
    evr_subscribe(bus, Tick, on_tick, nullptr);
}
