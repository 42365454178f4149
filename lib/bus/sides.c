#include "bus/sides.h"

#include "bus/failure.h"
#include "evr/session.h"

#include <stdlib.h>

#ifndef EVR_BARE

_Atomic uint32_t evr_session_number;

static pthread_key_t end_key;
static bool has_end_key;

static void end_thread(void *unused)
{
    (void)unused;
    evr_side_leave(EVR_EDGE_END);
    free(evr_this_thread.name);
    evr_this_thread.name = NULL;
}

static void create_end_key(void)
{
    has_end_key = pthread_key_create(&end_key, end_thread) == 0;
}

static void watch_for_end(void)
{
    static evr_once_flag once = EVR_ONCE_INIT;
    evr_once(&once, create_end_key);
    if (has_end_key)
        pthread_setspecific(end_key, &evr_this_thread);
}

/* A bus that a job has made is that job's. */
static const evr_bus *oldest_bus(void)
{
    const evr_bus *oldest = NULL;
    for (const evr_bus *bus = evr_this_thread.buses; bus; bus = bus->next_of_thread)
        if (!bus->job_depth)
            oldest = bus;
    return oldest;
}

static bool is_in_handler(void)
{
    const evr_bus *bus = evr_this_thread.buses;
    while (bus && bus->top == bus->spans)
        bus = bus->next_of_thread;
    return bus;
}

static bool has_side(void)
{
    return evr_this_thread.has_side && evr_this_thread.joined == evr_session_number;
}

const char *evr_side_name(void)
{
    const evr_bus *bus = evr_this_thread.name ? NULL : oldest_bus();
    return bus ? bus->name.text : evr_this_thread.name;
}

void evr_side_find(void)
{
    EVR_KEEP_ERRNO;
    evr_thread *self = &evr_this_thread;
    const evr_bus *bus = self->name ? NULL : oldest_bus();
    self->joined = evr_session_number;
    self->has_side = self->name || bus;
    self->naming_bus = bus;
    self->sender = 0;
    if (!self->has_side)
        return;
    watch_for_end();
    evr_name name = evr_name_of(evr_side_name());
    self->sender = evr_sender_of(&name, 0);
    EVR_REPORT(.kind = EVR_RECORD_THREAD, .edge = EVR_EDGE_BEGIN, .names.name = &name);
}

void evr_side_leave(evr_edge edge)
{
    evr_thread *self = &evr_this_thread;
    if (self->jobs)
        return;
    if (has_side())
        EVR_REPORT(.kind = EVR_RECORD_THREAD, .edge = edge);
    self->has_side = false;
    self->joined = self->sender = 0;
}

void evr_side_meet_bus(void)
{
    if (!has_side() && !evr_this_thread.jobs)
        evr_this_thread.joined = 0;
}

void evr_side_lose_bus(const evr_bus *bus)
{
    const bool goes_with_bus = !bus->closing && bus == evr_this_thread.naming_bus;
    if (has_side() && !evr_this_thread.name && (goes_with_bus || !oldest_bus()) && !is_in_handler())
        evr_side_leave(bus->closing ? EVR_EDGE_END : EVR_EDGE_PAUSE);
}

evr_sender evr_side_sender(void)
{
    if (evr_this_thread.logic_of == evr_session_number)
        return EVR_LOGIC_SENDER;
    evr_side_join();
    return evr_this_thread.sender ? evr_this_thread.sender
                                  : evr_sender_key((uintptr_t)&evr_this_thread);
}

evr_status evr_thread_name(const char *name)
{
    static const char action[] = "name the thread";
    EVR_KEEP_ERRNO;
    evr_thread *self = &evr_this_thread;
    const evr_status status = evr_check_name(NULL, name, action, NULL);
    if (status != EVR_OK || (self->name && strcmp(self->name, name) == 0))
        return status;
    if (self->jobs || self->reading || is_in_handler())
        return EVR_REFUSE(NULL, EVR_ERROR_STATE, NULL,
                          "cannot %s inside a handler, a read or a job", action);
    char *copy = strdup(name);
    if (!copy)
        return EVR_REFUSE_MEMORY(NULL, NULL, action);
    evr_side_leave(EVR_EDGE_END);
    free(self->name);
    self->name = copy;
    watch_for_end();
    return EVR_OK;
}

#endif
