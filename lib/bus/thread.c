#include "bus/thread.h"

#include "bus/loop.h"
#include "bus/sides.h"
#include "bus/tracking.h"
#include "evr/scopes.h"

_Thread_local evr_thread evr_this_thread __attribute__((tls_model("initial-exec")));

void evr_thread_end_frame(bool by_dispatch)
{
    if (evr_this_thread.logic_of == evr_current_session())
        evr_check_tracked();
    evr_this_thread.frames++;
    EVR_REPORT(.kind = EVR_RECORD_FRAME, .totals.by_dispatch = by_dispatch);
    if (EVR_UNLIKELY(evr_this_thread.has_loops))
        evr_loops_frame_ended();
}

static void report_bus(evr_bus *bus, evr_bus_change change)
{
    EVR_REPORT(.kind = EVR_RECORD_BUS, .bus_change = change, .names.bus = &bus->name);
}

void evr_thread_add_bus(evr_bus *bus)
{
    bus->frame_offset -= evr_this_thread.frames;
    bus->next_of_thread = evr_this_thread.buses;
    bus->job_depth = evr_this_thread.jobs;
    evr_this_thread.buses = bus;
    evr_side_meet_bus();
    report_bus(bus, EVR_BUS_OPENED);
    evr_loop_adopted(bus);
}

void evr_thread_remove_bus(evr_bus *bus)
{
    bus->frame_offset += evr_this_thread.frames;
    evr_bus **place = &evr_this_thread.buses;
    while (*place && *place != bus)
        place = &(*place)->next_of_thread;
    if (*place)
        *place = bus->next_of_thread;
    if (evr_this_thread.first_bus == bus)
        evr_this_thread.first_bus = NULL;
    report_bus(bus, EVR_BUS_CLOSED);
    evr_side_lose_bus(bus);
}

/* evr_enqueue's general path opens the fast one again, once the job is over. */
void evr_thread_enter_job(void)
{
    evr_this_thread.jobs++;
    for (evr_bus *bus = evr_this_thread.buses; bus; bus = bus->next_of_thread)
        bus->fast_queue_limit = 0;
}

void evr_thread_leave_job(void)
{
    evr_this_thread.jobs -= evr_this_thread.jobs > 0;
}

#ifdef EVR_BARE

void evr_job_at(evr_scope *scope, const char *name, uint64_t key, const char *site)
{
    (void)name, (void)key, (void)site;
    if (!scope)
        return;
    *scope = (evr_scope){.thread_ = &evr_this_thread};
    evr_thread_enter_job();
}

void evr_job_end(evr_scope *scope)
{
    if (!scope || scope->thread_ != &evr_this_thread)
        return;
    scope->thread_ = NULL;
    evr_thread_leave_job();
}

#endif
