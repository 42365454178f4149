#include "bus/thread.h"

#include "bus/failure.h"

_Thread_local evr_thread evr_this_thread __attribute__((tls_model("initial-exec")));

void evr_thread_end_frame(bool by_dispatch)
{
    evr_this_thread.frames++;
    EVR_REPORT(.kind = EVR_RECORD_FRAME, .totals.by_dispatch = by_dispatch);
}

void evr_frame(void)
{
    if (evr_this_thread.reading) {
        evr_bus_report(NULL, EVR_ERROR_IN_READ, NULL,
                       "cannot end a frame inside a read's expression, which replay does not "
                       "evaluate");
        return;
    }
    evr_this_thread.calls_frame = true;
    evr_thread_end_frame(false);
}

static evr_bus *first_unvisited_bus(void)
{
    evr_bus *bus = evr_this_thread.buses;
    while (bus && !bus->awaits_restart)
        bus = bus->next_of_thread;
    return bus;
}

void evr_thread_restart(void)
{
    evr_this_thread.reading = 0;
    for (evr_bus *bus = evr_this_thread.buses; bus; bus = bus->next_of_thread)
        bus->awaits_restart = bus->top != bus->scopes || bus->releasing;
    /* Restoring one bus runs release callbacks, which may destroy any other. */
    for (evr_bus *bus; (bus = first_unvisited_bus());) {
        bus->awaits_restart = false;
        evr_bus_restore(bus);
    }
    evr_this_thread.calls_frame = false;
    evr_this_thread.first_bus = NULL;
}
