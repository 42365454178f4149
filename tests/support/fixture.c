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

/* Adds a record on the fixture's thread, at its time. */
static uint64_t add(fixture *f, evr_record record)
{
    const evr_error *error = evr_builder_error(f->builder);
    if (error)
        require(false, error->message);
    record.thread = f->thread;
    record.time_ns = f->now_ns;
    return evr_builder_add(f->builder, &record);
}

fixture *fixture_create_from(const char *path, evr_setup setup)
{
    static const uint8_t command[] = "./game";
    if (!setup.command.size)
        setup.command = (evr_bytes){command, sizeof command};
    setup.directory = setup.directory ? setup.directory : "/";
    setup.build_id = setup.build_id ? setup.build_id : "";

    fixture *f = malloc(sizeof *f);
    require(f, "out of memory");
    evr_error error = {0};
    *f = (fixture){.builder = evr_builder_create(path, &setup, &error),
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
    return fixture_create_from(path, (evr_setup){0});
}

void fixture_finish(fixture *f)
{
    evr_error error = {0};
    add(f, (evr_record){.kind = EVR_RECORD_LAST});
    require(evr_builder_finish(f->builder, f->ending, f->truncation, &error), error.message);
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

static evr_type_info *define(fixture *f, const char *name, const evr_leaf *leaves,
                             size_t leaf_count, evr_type_use use)
{
    evr_error error = {0};
    evr_type_info **type = EVR_ARRAY_PUSH(&f->types);
    require(type, "out of memory");
    evr_layout *layout = evr_layout_from_leaves(name, false, leaves, leaf_count, &error);
    require(layout, error.message);
    *type = evr_builder_type(f->builder, layout, use, 0);
    evr_layout_destroy(layout);
    require(*type, "the type was not stored");
    return *type;
}

static evr_type_info *find_or_define(fixture *f, const char *name, evr_kind kind, evr_type_use use)
{
    for (size_t i = 0; i < f->types.count; i++)
        if (strcmp(f->types.items[i]->layout->name, name) == 0)
            return f->types.items[i];
    return define(f, name, &(evr_leaf){.name = "value", .kind = kind}, 1, use);
}

static evr_type_info *event_type(fixture *f, const char *name)
{
    return name ? find_or_define(f, name, EVR_KIND_I32, EVR_TYPE_OF_EVENT) : NULL;
}

evr_type_id fixture_define(fixture *f, const char *name, const evr_leaf *leaves, size_t leaf_count)
{
    return define(f, name, leaves, leaf_count, EVR_TYPE_OF_EVENT)->id;
}

evr_type_id fixture_type(fixture *f, const char *name)
{
    return evr_type_id_of(event_type(f, name));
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
    evr_record event = {.kind = EVR_RECORD_EVENT,
                        .bus = f->bus,
                        .type = event_type(f, type),
                        .source = f->source,
                        .site = f->site,
                        .event_kind = kind,
                        .data = wire};
    f->events++;
    if (kind == EVR_EVENT_IMMEDIATE)
        open_delivery(f);
    else
        event.event_id = f->events;
    if (kind == EVR_EVENT_INPUT) {
        event.posting.waited_ns = f->waited_ns;
        f->waited_ns = 0;
    }
    return add(f, event);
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
    add(f,
        (evr_record){.kind = EVR_RECORD_CANCEL, .event_id = event, .bus = f->bus, .site = f->site});
}

void fixture_deliver(fixture *f, uint64_t event)
{
    add(f, (evr_record){.kind = EVR_RECORD_DELIVER, .span = EVR_SPAN_DELIVERY, .event_id = event});
    open_delivery(f);
}

void fixture_call(fixture *f, const char *handler, int64_t duration_ns)
{
    const evr_name_id name = fixture_name(f, EVR_ROLE_HANDLER, handler);
    add(f,
        (evr_record){
            .kind = EVR_RECORD_CALL, .span = EVR_SPAN_CALL, .outcome = end_call(f), .name = name});
    f->has_call.items[f->has_call.count - 1] = true;
    fixture_wait(f, duration_ns);
}

void fixture_done(fixture *f)
{
    add(f, (evr_record){.kind = EVR_RECORD_END, .span = EVR_SPAN_DELIVERY, .outcome = end_call(f)});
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
    add(f, (evr_record){.kind = EVR_RECORD_SWAP,
                        .span = EVR_SPAN_SWAP,
                        .ordinal = (uint32_t)ordinal,
                        .bus = f->bus,
                        .site = f->site});
}

void fixture_swap_end(fixture *f, uint64_t left)
{
    add(f, (evr_record){.kind = EVR_RECORD_END, .span = EVR_SPAN_SWAP, .left = left});
}

void fixture_frame(fixture *f)
{
    add(f, (evr_record){.kind = EVR_RECORD_FRAME});
    evr_map_clear(&f->swaps_by_bus);
}

static void mark_listener(fixture *f, evr_record_kind kind, const char *handler, const char *type,
                          uint64_t serial)
{
    const evr_record mark = {.kind = kind,
                             .site = f->site,
                             .bus = f->bus,
                             .name = fixture_name(f, EVR_ROLE_HANDLER, handler),
                             .type = event_type(f, type),
                             .source = f->source,
                             .listener = {.serial = serial}};
    add(f, mark);
}

uint64_t fixture_subscribe(fixture *f, const char *handler, const char *type)
{
    mark_listener(f, EVR_RECORD_SUBSCRIBE, handler, type, ++f->subscriptions);
    return f->subscriptions;
}

void fixture_unsubscribe(fixture *f, const char *handler, const char *type, uint64_t serial)
{
    mark_listener(f, EVR_RECORD_UNSUBSCRIBE, handler, type, serial);
}

void fixture_check(fixture *f, const char *name, int64_t value)
{
    const evr_record mark = {.kind = EVR_RECORD_CHECK,
                             .site = f->site,
                             .name = fixture_name(f, EVR_ROLE_CHECK, name),
                             .type = find_or_define(f, "int", EVR_KIND_I64, EVR_TYPE_OF_SCALAR),
                             .data = {(const uint8_t *)&value, sizeof value}};
    add(f, mark);
}

void fixture_failure(fixture *f, evr_status status, const char *detail)
{
    const evr_record mark = {.kind = EVR_RECORD_FAILURE,
                             .site = f->site,
                             .bus = f->bus,
                             .data = {(const uint8_t *)detail, strlen(detail)},
                             .failure = status};
    add(f, mark);
}

void fixture_zone(fixture *f, const char *name, int64_t duration_ns)
{
    add(f, (evr_record){.kind = EVR_RECORD_ZONE,
                        .span = EVR_SPAN_ZONE,
                        .name = fixture_name(f, EVR_ROLE_ZONE, name),
                        .site = f->site});
    fixture_wait(f, duration_ns);
}

void fixture_zone_end(fixture *f)
{
    add(f, (evr_record){.kind = EVR_RECORD_END, .span = EVR_SPAN_ZONE});
}

void fixture_log(fixture *f, const char *message)
{
    add(f, (evr_record){.kind = EVR_RECORD_LOG,
                        .site = f->site,
                        .data = {(const uint8_t *)message, strlen(message)}});
}

uint64_t fixture_post(fixture *f, const char *type, int32_t value)
{
    return fixture_event(f, EVR_EVENT_POSTED, type,
                         (evr_bytes){(const uint8_t *)&value, sizeof value});
}

void fixture_receive(fixture *f, uint64_t post, bool is_dropped)
{
    evr_record mark = {.kind = EVR_RECORD_RECEIVE,
                       .bus = f->bus,
                       .event_id = post,
                       .posting.with_bus = is_dropped};
    add(f, mark);
    mark.kind = EVR_RECORD_CANCEL;
    if (is_dropped)
        add(f, mark);
}

void fixture_thread(fixture *f, const char *name, evr_edge edge)
{
    add(f, (evr_record){.kind = EVR_RECORD_THREAD,
                        .edge = edge,
                        .name = fixture_name(f, EVR_ROLE_THREAD, name)});
}

void fixture_turn(fixture *f, uint64_t idle_swaps)
{
    add(f, (evr_record){.kind = EVR_RECORD_TURN, .bus = f->bus, .number = idle_swaps});
}

static void add_job_edge(fixture *f, const char *name, uint64_t key, evr_edge edge)
{
    add(f, (evr_record){.kind = EVR_RECORD_JOB,
                        .edge = edge,
                        .name = fixture_name(f, EVR_ROLE_JOB, name),
                        .number = key});
}

void fixture_job(fixture *f, const char *name, uint64_t key, int64_t duration_ns)
{
    add_job_edge(f, name, key, EVR_EDGE_BEGIN);
    fixture_zone(f, name, duration_ns);
}

void fixture_job_end(fixture *f, const char *name, uint64_t key)
{
    fixture_zone_end(f);
    add_job_edge(f, name, key, EVR_EDGE_END);
}
