/* A script's steps as calls on a real bus. */
#include "bus/thread.h"
#include "tests/bus/script.h"

#include <stdio.h>

typedef struct Scripted {
    int type, value;
} Scripted;

EVR_DESCRIBE(Scripted, type, value);

/* Handles are kept by number, and number 0 is none. */
typedef struct backend {
    script script;
    evr_bus *bus;
    evr_type types[SCRIPT_TYPES];
    uint64_t listeners[SCRIPT_STEPS + 1], sources[SCRIPT_STEPS + 1], tickets[SCRIPT_STEPS + 1];
    char owners[SCRIPT_OWNERS];
    bool clock_stopped;
    size_t typed_calls, invoked;
} backend;

static int number_of(uint64_t *ids, int *count, uint64_t id)
{
    for (int number = 0; number <= *count; number++)
        if (ids[number] == id)
            return number;
    ids[++*count] = id;
    return *count;
}

static int source_number(backend *on, evr_source source)
{
    return number_of(on->sources, &on->script.sources, source.id);
}

static int listener_number(backend *on, evr_listener listener)
{
    return number_of(on->listeners, &on->script.listeners, listener.id);
}

static void on_watched(const evr_event *event, void *user)
{
    backend *on = user;
    const Scripted *payload = event->payload;
    script_handle(&on->script,
                  (call){listener_number(on, event->listener), (int)event->tag, payload->type,
                         payload->value, source_number(on, event->target),
                         source_number(on, event->node), (int)event->phase});
}

static void on_scripted(const Scripted *payload, void *user)
{
    backend *on = user;
    on->typed_calls++;
    evr_event event = evr_current(on->bus);
    event.payload = payload;
    on_watched(&event, user);
}

/* A type's loop does not come through here. */
static void invoke_counted(evr_function handler, const void *payload, void *user)
{
    ((backend *)user)->invoked++;
    EVR_TYPE(Scripted)->invoke(handler, payload, user);
}

static const void *owner_of(const backend *on, subscription wanted)
{
    return wanted.owner ? &on->owners[wanted.owner] : NULL;
}

static evr_listener subscribe(backend *on, subscription wanted)
{
    const evr_listener_options options = {.priority = wanted.priority,
                                          .once = wanted.once,
                                          .capture = wanted.capture,
                                          .source = {on->sources[wanted.source]},
                                          .tag = (uint64_t)wanted.tag,
                                          .owner = owner_of(on, wanted)};
    char name[32];
    snprintf(name, sizeof name, "listener%d", on->script.listeners + 1);
    if (wanted.type >= 0)
        return evr_subscribe_at(on->bus, &on->types[wanted.type],
                                EVR_HANDLER(Scripted, on_scripted), on, &options, name, EVR_SITE);
    return evr_watch_at(on->bus, wanted.categories ? (uint64_t)wanted.categories : EVR_EVERYTHING,
                        on_watched, on, &options, name, EVR_SITE);
}

static evr_source create_source(const backend *on, evr_source parent)
{
    char name[32];
    snprintf(name, sizeof name, "source%d", on->script.sources + 1);
    return evr_source_create(on->bus, name, parent);
}

static int perform(script *self, const step *s)
{
    backend *on = self->backend;
    evr_bus *bus = on->bus;
    const evr_source source = {on->sources[s->source]}, parent = {on->sources[s->parent]};
    const evr_type *type = &on->types[s->type];
    const Scripted payload = {s->type, s->value};
    switch (s->verb) {
    case DO_SUBSCRIBE:
        return listener_number(on, subscribe(on, s->subscription));
    case DO_UNSUBSCRIBE:
        return evr_unsubscribe(bus, (evr_listener){on->listeners[s->listener]});
    case DO_UNSUBSCRIBE_OWNER:
        return evr_unsubscribe_owner(bus, owner_of(on, s->subscription));
    case DO_CREATE_SOURCE:
        return source_number(on, create_source(on, parent));
    case DO_MOVE_SOURCE:
        return evr_source_move(bus, source, parent);
    case DO_DESTROY_SOURCE:
        return evr_source_destroy(bus, source);
    case DO_PUBLISH:
        return evr_publish_at(bus, source, type, &payload, EVR_SITE);
    case DO_ENQUEUE:
        return evr_enqueue_at(bus, source, type, &payload, EVR_SITE);
    case DO_INPUT: {
        const evr_status status = evr_input_at(bus, source, type, &payload, EVR_SITE);
        return (int)status;
    }
    case DO_SCHEDULE:
        return number_of(on->tickets, &self->tickets,
                         evr_schedule_at(bus, source, s->when, type, &payload, EVR_SITE).id);
    case DO_CANCEL:
        return evr_cancel(bus, (evr_ticket){on->tickets[s->ticket]});
    case DO_DISPATCH:
        return evr_dispatch_at(bus, &s->budget, EVR_SITE);
    case DO_CONSUME:
        return evr_consume(bus);
    case DO_STOP:
        return evr_stop_propagation(bus);
    case DO_DEFER:
        return evr_bus_defer(bus, s->type == 0);
    default:
        evr_frame();
        return EVR_OK;
    }
}

static uint64_t read_clock(void *user)
{
    const backend *on = user;
    return on->clock_stopped ? 0 : on->script.now_ns;
}

routes run_on_bus(uint64_t seed, bool clock_stopped, evr_buffer *log)
{
    static const char *const names[SCRIPT_TYPES] = {"Zero", "One", "Two", "Three"};
    backend on = {.script = {.perform = perform, .backend = &on, .log = log},
                  .clock_stopped = clock_stopped};
    evr_this_thread.calls_frame = false;
    on.bus = evr_bus_create_with("scripted", .depth_limit = SCRIPT_DEPTH_LIMIT,
                                 .clock_ns = read_clock, .clock_user = &on);
    for (unsigned i = 0; i < SCRIPT_TYPES; i++) {
        on.types[i] = *EVR_TYPE(Scripted);
        on.types[i].name = names[i];
        on.types[i].invoke = invoke_counted;
        evr_register_at(on.bus, &on.types[i],
                        &(evr_type_options){.categories = i, .no_bubble = i == SCRIPT_TYPES - 1},
                        EVR_SITE);
    }
    script_run(&on.script, seed);
    evr_bus_destroy(on.bus);
    return (routes){on.invoked, on.typed_calls - on.invoked};
}
