/* Usage: churn COUNT [CHANGED]
 * Has that many short-lived buses, each with a source. The one numbered CHANGED aims elsewhere. */
#include <evr.h>

#include <stdio.h>
#include <stdlib.h>

typedef struct Ping {
    int serial;
} Ping;
EVR_DESCRIBE(Ping, serial);

static long total;

static void on_ping(const Ping *ping, void *user)
{
    (void)user;
    total += ping->serial;
}

static void serve(int serial, bool is_changed)
{
    char name[32];
    snprintf(name, sizeof name, "client%d", serial);
    evr_bus *bus = evr_bus_create(name);
    evr_register(bus, Ping);
    snprintf(name, sizeof name, "%s%d", is_changed ? "stranger" : "unit", serial);
    const evr_source unit = evr_source_create(bus, name, EVR_NO_SOURCE);
    evr_subscribe_with(bus, Ping, on_ping, NULL, .source = unit);
    evr_enqueue_to(bus, unit, Ping, &(Ping){serial});
    if (serial % 7 == 0)
        evr_input(bus, Ping, &(Ping){1});
    evr_dispatch(bus);
    evr_bus_destroy(bus);
}

int main(int argc, char **argv)
{
    const long count = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    const long changed = argc > 2 ? strtol(argv[2], NULL, 10) : -1;
    evr_frame();
    for (int serial = 0; serial < count; serial++) {
        serve(serial, serial == changed);
        if (serial % 50 == 49) {
            EVR_CHECK("total", total);
            evr_frame();
        }
    }
    return 0;
}
