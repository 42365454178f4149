/* Publishes before, while and after it has the plug-in that its argument names, if there is one. */
#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#endif

#include "tick.h"

#include <cstdio>
#include <cstring>

static void on_tick(const Tick *tick, void *)
{
    std::printf("game %ld\n", tick->number);
}

static void tick(evr_bus *bus, long number)
{
    const Tick event = {number};
    evr_publish(bus, Tick, &event);
}

static void tick_with_plugin(evr_bus *bus, const char *path)
{
#ifdef _WIN32
    const auto plugin = LoadLibraryA(path);
    const auto symbol = GetProcAddress(plugin, "attach");
    const auto unload = FreeLibrary;
#else
    const auto plugin = dlopen(path, RTLD_NOW);
    const auto symbol = dlsym(plugin, "attach");
    const auto unload = dlclose;
#endif
    void (*attach)(evr_bus *);
    std::memcpy(&attach, &symbol, sizeof attach);
    attach(bus);
    tick(bus, 2);
    unload(plugin);
}

int main(int count, char **arguments)
{
    evr_bus *bus = evr_bus_create("game");
    evr_register(bus, Tick);
    evr_subscribe(bus, Tick, on_tick, nullptr);
    tick(bus, 1);
    if (count > 1)
        tick_with_plugin(bus, arguments[1]);
    tick(bus, 3);
    return evr_bus_destroy(bus);
}
