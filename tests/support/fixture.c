#include "tests/support/fixture.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void require(bool holds, const char *otherwise)
{
    if (holds)
        return;
    fprintf(stderr, "fixture: %s\n", otherwise);
    abort();
}

/* The builder, set to the fixture's thread and time. */
static evr_builder *now(fixture *f)
{
    const evr_error *error = evr_builder_error(f->builder);
    if (error)
        require(false, error->message);
    evr_builder_at(f->builder, f->thread, f->now_ns);
    return f->builder;
}

fixture *fixture_create_from(const char *path, evr_origin origin)
{
    static const uint8_t command[] = "./game";
    if (!origin.command.size)
        origin.command = (evr_bytes){command, sizeof command};
    origin.directory = origin.directory ? origin.directory : "/";
    origin.build_id = origin.build_id ? origin.build_id : "";

    fixture *f = malloc(sizeof *f);
    require(f, "out of memory");
    evr_error error = {0};
    *f = (fixture){.builder = evr_builder_create(path, &origin, &error),
                   .outcome = EVR_CALL_RETURNED,
                   .ending = {.kind = EVR_END_EXIT},
                   .path = path};
    require(f->builder, error.message);
    f->bus = fixture_name(f, EVR_ROLE_BUS, "main");
    f->site = fixture_name(f, EVR_ROLE_SITE, "game.c:10");
    return f;
}

fixture *fixture_create(const char *path)
{
    return fixture_create_from(path, (evr_origin){0});
}

void fixture_finish(fixture *f)
{
    evr_error error = {0};
    require(evr_builder_finish(now(f), f->ending, f->cut, &error), error.message);
    for (size_t i = 0; i < f->types.count; i++)
        evr_layout_destroy(f->types.items[i].layout);
    free(f->types.items);
    free(f->has_call.items);
    evr_map_free(&f->swaps_by_bus);
    free(f);
}

evr_recording *fixture_open(fixture *f)
{
    const char *path = f->path;
    fixture_finish(f);
    evr_error error = {0};
    evr_recording *recording = evr_recording_open(path, &error);
    require(recording, error.message);
    return recording;
}

evr_name_id fixture_name(fixture *f, evr_name_role role, const char *text)
{
    return evr_builder_name(f->builder, role, text);
}

static evr_type_id define(fixture *f, const char *name, const evr_leaf *leaves, size_t leaf_count,
                          evr_type_use use)
{
    evr_error error = {0};
    fixture_known_type *type = EVR_ARRAY_PUSH(&f->types);
    require(type, "out of memory");
    type->layout = evr_layout_from_leaves(name, false, leaves, leaf_count, &error);
    require(type->layout, error.message);
    type->id = evr_builder_type(f->builder, type->layout, use, 0);
    return type->id;
}

static evr_type_id find_or_define(fixture *f, const char *name, evr_kind kind, evr_type_use use)
{
    for (size_t i = 0; i < f->types.count; i++)
        if (strcmp(f->types.items[i].layout->name, name) == 0)
            return f->types.items[i].id;
    return define(f, name, &(evr_leaf){.name = "value", .kind = kind}, 1, use);
}

evr_type_id fixture_define(fixture *f, const char *name, const evr_leaf *leaves, size_t leaf_count)
{
    return define(f, name, leaves, leaf_count, EVR_TYPE_OF_EVENT);
}

evr_type_id fixture_type(fixture *f, const char *name)
{
    return name ? find_or_define(f, name, EVR_KIND_I32, EVR_TYPE_OF_EVENT) : 0;
}

void fixture_wait(fixture *f, int64_t duration_ns)
{
    f->now_ns += duration_ns;
}

static void open_delivery(fixture *f)
{
    bool *has_call = EVR_ARRAY_PUSH(&f->has_call);
    require(has_call, "out of memory");
    *has_call = false;
}

/* How the innermost delivery's running call ends. */
static evr_call_outcome end_call(fixture *f)
{
    require(f->has_call.count, "no delivery is open");
    if (!f->has_call.items[f->has_call.count - 1])
        return EVR_CALL_NONE;
    const evr_call_outcome outcome = f->outcome;
    f->outcome = EVR_CALL_RETURNED;
    return outcome;
}

uint64_t fixture_event(fixture *f, evr_event_kind kind, const char *type, evr_bytes wire)
{
    evr_new_event event = {.bus = f->bus,
                           .type = fixture_type(f, type),
                           .source = f->source,
                           .site = f->site,
                           .kind = kind,
                           .payload = wire};
    f->events++;
    if (kind == EVR_EVENT_IMMEDIATE)
        open_delivery(f);
    else
        event.ticket = f->events;
    if (kind == EVR_EVENT_INPUT) {
        event.waited_ns = f->waited_ns;
        f->waited_ns = 0;
    }
    return evr_builder_event(now(f), &event);
}

static uint64_t value_event(fixture *f, evr_event_kind kind, const char *type, int32_t value)
{
    return fixture_event(f, kind, type, (evr_bytes){(const uint8_t *)&value, sizeof value});
}

uint64_t fixture_publish(fixture *f, const char *type, int32_t value)
{
    return value_event(f, EVR_EVENT_IMMEDIATE, type, value);
}

uint64_t fixture_enqueue(fixture *f, const char *type, int32_t value)
{
    return value_event(f, EVR_EVENT_QUEUED, type, value);
}

uint64_t fixture_timer(fixture *f, const char *type, int32_t value)
{
    return value_event(f, EVR_EVENT_TIMER, type, value);
}

uint64_t fixture_input(fixture *f, const char *type, int32_t value)
{
    return value_event(f, EVR_EVENT_INPUT, type, value);
}

void fixture_cancel(fixture *f, uint64_t event)
{
    evr_builder_cancel(now(f), f->bus, event, f->site);
}

void fixture_deliver(fixture *f, uint64_t event)
{
    evr_builder_deliver(now(f), event);
    open_delivery(f);
}

void fixture_call(fixture *f, const char *handler, int64_t duration_ns)
{
    const evr_name_id name = fixture_name(f, EVR_ROLE_HANDLER, handler);
    evr_builder_call(now(f), name, 0, EVR_CALL_DIRECT, end_call(f));
    f->has_call.items[f->has_call.count - 1] = true;
    fixture_wait(f, duration_ns);
}

void fixture_done(fixture *f)
{
    evr_builder_done(now(f), end_call(f));
    f->has_call.count--;
}

uint64_t fixture_handled(fixture *f, const char *type, int32_t value, const char *handler,
                         int64_t duration_ns)
{
    const uint64_t event = fixture_publish(f, type, value);
    fixture_call(f, handler, duration_ns);
    fixture_done(f);
    return event;
}

void fixture_swap(fixture *f)
{
    const uint64_t ordinal = f->thread ? 0 : evr_map_get(&f->swaps_by_bus, f->bus) + 1;
    if (ordinal)
        require(evr_map_put(&f->swaps_by_bus, f->bus, ordinal), "out of memory");
    evr_builder_swap(now(f), f->bus, (uint32_t)ordinal, f->site);
}

void fixture_swap_end(fixture *f, uint64_t left)
{
    evr_builder_swap_end(now(f), left);
}

void fixture_frame(fixture *f)
{
    evr_builder_frame(now(f), false);
    evr_map_clear(&f->swaps_by_bus);
}

static void mark_listener(fixture *f, evr_mark_kind kind, const char *handler, const char *type,
                          uint64_t serial)
{
    const evr_stored_mark mark = {.kind = kind,
                                  .site = f->site,
                                  .bus = f->bus,
                                  .name = fixture_name(f, EVR_ROLE_HANDLER, handler),
                                  .type = fixture_type(f, type),
                                  .source = f->source,
                                  .listener = {.serial = serial}};
    evr_builder_mark(now(f), &mark);
}

uint64_t fixture_subscribe(fixture *f, const char *handler, const char *type)
{
    mark_listener(f, EVR_MARK_SUBSCRIBE, handler, type, ++f->subscriptions);
    return f->subscriptions;
}

void fixture_unsubscribe(fixture *f, const char *handler, const char *type, uint64_t serial)
{
    mark_listener(f, EVR_MARK_UNSUBSCRIBE, handler, type, serial);
}

void fixture_check(fixture *f, const char *name, int64_t value)
{
    const evr_stored_mark mark = {.kind = EVR_MARK_CHECK,
                                  .site = f->site,
                                  .name = fixture_name(f, EVR_ROLE_CHECK, name),
                                  .type =
                                      find_or_define(f, "int", EVR_KIND_I64, EVR_TYPE_OF_SCALAR),
                                  .data = {(const uint8_t *)&value, sizeof value}};
    evr_builder_mark(now(f), &mark);
}

void fixture_failure(fixture *f, evr_status status, const char *detail)
{
    const evr_stored_mark mark = {.kind = EVR_MARK_FAILURE,
                                  .site = f->site,
                                  .bus = f->bus,
                                  .data = {(const uint8_t *)detail, strlen(detail)},
                                  .failure = status};
    evr_builder_mark(now(f), &mark);
}
