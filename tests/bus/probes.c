#include "tests/bus/probes.h"

#include "bus/session_access.h"

#include <stdio.h>
#include <stdlib.h>

static uint64_t read_clock(void *user)
{
    return ((const world *)user)->now_ns;
}

void world_reopen(world *w, evr_bus_options options)
{
    assert_ok(evr_bus_destroy(w->bus));
    evr_thread_restart();
    options.clock_ns = read_clock;
    options.clock_user = w;
    *w = (world){.bus = evr_bus_create_at("test", &options, EVR_SITE), .now_ns = 5000};
    assert_ok(evr_register_with(w->bus, Ping, .categories = GAME));
    assert_ok(evr_register_with(w->bus, Pong, .categories = GAME | SOUND));
    assert_ok(evr_register(w->bus, Note));
}

int world_set_up(void **state)
{
    *state = calloc(1, sizeof(world));
    if (*state)
        world_reopen(*state, (evr_bus_options){0});
    return *state ? 0 : -1;
}

int world_tear_down(void **state)
{
    world *w = *state;
    const evr_status status = evr_bus_destroy(w->bus);
    free(w);
    return status == EVR_OK ? 0 : -1;
}

probe *new_probe(world *w)
{
    assert_true(w->probe_count < PROBES_MAX);
    probe *added = &w->probes[w->probe_count];
    *added = (probe){.world = w, .name = (char)('a' + w->probe_count++)};
    return added;
}

probe *ping_probe(world *w, evr_listener_options options)
{
    probe *added = new_probe(w);
    added->listener = evr_subscribe_at(w->bus, EVR_TYPE(Ping), EVR_HANDLER(Ping, on_ping), added,
                                       &options, "on_ping", EVR_SITE);
    assert_int_not_equal(added->listener.id, 0);
    return added;
}

static void called(probe *self, int value)
{
    world *w = self->world;
    const size_t used = strlen(w->log);
    snprintf(w->log + used, sizeof w->log - used, "%c%d ", self->name, value);
    self->event = evr_current(w->bus);
    if (self->then)
        self->then(self, value);
}

void on_ping(const Ping *ping, void *self)
{
    called(self, ping->value);
}

void on_pong(const Pong *pong, void *self)
{
    called(self, pong->value);
}

void on_any(const evr_event *event, void *self)
{
    const Ping *ping = evr_event_as(event, Ping);
    const Pong *pong = evr_event_as(event, Pong);
    called(self, ping ? ping->value : pong ? pong->value : 0);
}

void then_consume(probe *self, int value)
{
    (void)value;
    assert_ok(evr_consume(self->world->bus));
}

void then_dispatch(probe *self, int value)
{
    (void)value;
    self->then = NULL;
    assert_ok(evr_dispatch(self->world->bus));
}
