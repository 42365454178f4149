#include "bus/thread.h"
#include "tests/bus/probes.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>

static void a_swap_delivers_leftovers_timers_queued_events_then_inputs(void **state)
{
    world *w = *state;
    evr_subscribe(w->bus, Pong, on_pong, add_probe(w, 0));
    enqueue_ping(w, 0);
    enqueue_ping(w, 1);
    assert_ok(evr_dispatch_with(w->bus, .max_events = 1));
    assert_ok(evr_input(w->bus, Ping, &(Ping){6}));
    enqueue_ping(w, 3);
    evr_enqueue(w->bus, Pong, &(Pong){4});
    enqueue_ping(w, 5);
    evr_schedule(w->bus, EVR_AFTER_NS(0), Ping, &(Ping){2});
    assert_int_equal(evr_pending(w->bus), 4);
    assert_swap(w, "a0 a1 a2 a3 a4 a5 a6 ");
    assert_int_equal(evr_pending(w->bus), 0);
}

typedef struct rally {
    evr_bus *bus;
    int hops;
    evr_status refusal;
} rally;

static void return_ping(const Ping *ping, void *user)
{
    rally *r = user;
    r->hops++;
    const evr_status status = evr_publish(r->bus, Pong, &(Pong){ping->value});
    r->refusal = status ? status : r->refusal;
}

static void return_pong(const Pong *pong, void *user)
{
    rally *r = user;
    r->hops++;
    const evr_status status = evr_publish(r->bus, Ping, &(Ping){pong->value});
    r->refusal = status ? status : r->refusal;
}

static void a_loop_fails_at_the_depth_limit_and_is_named(void **state)
{
    world *w = *state;
    rally r = {.bus = w->bus};
    evr_subscribe(w->bus, Ping, return_ping, &r);
    evr_subscribe(w->bus, Pong, return_pong, &r);
    publish_ping(w, 0);
    assert_int_equal(r.hops, EVR_DEFAULT_DEPTH_LIMIT);
    assert_refused(w, r.refusal, EVR_ERROR_DEPTH,
                   "32 deep, in the loop Ping -> return_ping -> Pong -> return_pong -> Ping;");
}

static void a_deferred_loop_moves_one_hop_a_swap(void **state)
{
    world *w = *state;
    rally r = {.bus = w->bus};
    evr_subscribe(w->bus, Ping, return_ping, &r);
    evr_subscribe(w->bus, Pong, return_pong, &r);
    assert_ok(evr_bus_defer(w->bus, true));
    publish_ping(w, 0);
    for (int swaps = 0; swaps < 100; swaps++) {
        assert_int_equal(r.hops, swaps);
        assert_ok(evr_dispatch(w->bus));
    }
    assert_ok(r.refusal);
}

static void then_enqueue_and_dispatch(probe *self, int value)
{
    enqueue_ping(self->world, value + 1);
    evr_dispatch(self->world->bus);
}

static void dispatching_for_ever_fails_at_the_depth_limit(void **state)
{
    world *w = *state;
    world_reopen(w, (evr_bus_options){.depth_limit = 3});
    add_probe(w, 0)->then = then_enqueue_and_dispatch;
    enqueue_ping(w, 1);
    assert_swap(w, "a1 a2 a3 ");
    assert_error(w, EVR_ERROR_DEPTH, "cannot dispatch: events are nested 3 deep, in the loop Ping");
}

static void then_open_a_modal_loop(probe *self, int value)
{
    enqueue_ping(self->world, 9);
    then_dispatch(self, value);
}

static void a_modal_loop_first_delivers_the_rest_of_the_outer_swap(void **state)
{
    world *w = *state;
    add_probe(w, 0)->then = then_open_a_modal_loop;
    add_probe(w, 0);
    enqueue_ping(w, 1);
    enqueue_ping(w, 2);
    const uint64_t frames = evr_this_thread.frames;
    assert_swap(w, "a1 a2 b2 a9 b9 b1 ");
    assert_int_equal(evr_this_thread.frames, frames + 1);
}

static void flood(const Note *note, void *user)
{
    world *w = user;
    if (strcmp(note->text, "first") != 0) {
        assert_int_equal(strtol(note->text, NULL, 10), w->probe_count++ % 10000);
        return;
    }
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 10000; i++) {
            char text[16];
            snprintf(text, sizeof text, "%d", i);
            assert_ok(evr_enqueue(w->bus, Note, &(Note){.text = text}));
        }
        assert_ok(evr_dispatch(w->bus));
    }
    assert_string_equal(note->text, "first");
    assert_memory_equal(note->bytes.data, "\0\1\2", 3);
}

static void a_payload_is_copied_and_outlasts_a_flood_of_its_type(void **state)
{
    world *w = *state;
    char text[] = "first", bytes[] = {0, 1, 2};
    evr_subscribe(w->bus, Note, flood, w);
    assert_ok(evr_enqueue(w->bus, Note, &(Note){text, {bytes, sizeof bytes}}));
    memset(text, 'x', sizeof text);
    memset(bytes, 'x', sizeof bytes);
    assert_ok(evr_dispatch(w->bus));
    assert_int_equal(w->probe_count, 20000);
}

static void expect_pattern(const evr_event *event, void *calls)
{
    assert_int_equal((uintptr_t)event->payload % event->type->alignment, 0);
    for (size_t at = 0; at < event->type->size; at++)
        assert_int_equal(((const uint8_t *)event->payload)[at], (uint8_t)(at + 1));
    ++*(int *)calls;
}

static void payloads_of_every_size_and_alignment_arrive_whole(void **state)
{
    enum {
        TYPES = 80
    };
    static evr_type types[TYPES];
    static char names[TYPES][32];
    static alignas(256) uint8_t pattern[256 * TYPES];
    world *w = *state;
    int calls = 0;
    for (size_t at = 0; at < sizeof pattern; at++)
        pattern[at] = (uint8_t)(at + 1);
    evr_watch(w->bus, EVR_EVERYTHING, expect_pattern, &calls);
    for (int i = 0; i < TYPES; i++) {
        const size_t alignment = i < 70 ? 1 : 32u << i % 4;
        snprintf(names[i], sizeof names[i], "Sized%d", i);
        types[i] = (evr_type){names[i], (i + 1u) * alignment, alignment, .partial = true};
        assert_ok(evr_register_at(w->bus, &types[i], NULL, NULL));
        assert_ok(evr_enqueue_at(w->bus, EVR_NO_SOURCE, &types[i], pattern, NULL));
        assert_ok(evr_input_at(w->bus, EVR_NO_SOURCE, &types[i], pattern, NULL));
        evr_schedule_at(w->bus, EVR_NO_SOURCE, EVR_EVERY_NS(1), &types[i], pattern, NULL);
    }
    w->now_ns++;
    assert_ok(evr_dispatch(w->bus));
    assert_int_equal(calls, 3 * TYPES);
}

static void a_payload_past_the_limit_is_refused(void **state)
{
    static char bytes[EVR_PAYLOAD_MAX];
    world *w = *state;
    evr_watch(w->bus, EVR_EVERYTHING, on_any, new_probe(w));
    /* The two lengths take four bytes each. */
    const Note fits = {NULL, {bytes, EVR_PAYLOAD_MAX - 8}}, huge = {"x", fits.bytes};
    assert_refused(w, evr_publish(w->bus, Note, &huge), EVR_ERROR_TOO_LARGE, "4194305 bytes");
    assert_refused(w, evr_enqueue(w->bus, Note, &huge), EVR_ERROR_TOO_LARGE, "limit is 4194304");
    assert_refused(w, evr_input(w->bus, Note, &huge), EVR_ERROR_TOO_LARGE, "Note");
    assert_ok(evr_enqueue(w->bus, Note, &fits));
    assert_swap(w, "a0 ");
}

static void a_full_queue_refuses_more_and_loses_nothing(void **state)
{
    world *w = *state;
    world_reopen(w, (evr_bus_options){.queue_limit = 2});
    add_probe(w, 0);
    for (int round = 0; round < 2; round++) {
        enqueue_ping(w, 2);
        evr_schedule(w->bus, EVR_AFTER_FRAMES(0), Ping, &(Ping){1});
        assert_refused(w, evr_enqueue(w->bus, Ping, &(Ping){0}), EVR_ERROR_QUEUE_FULL, "2 events");
        assert_no_handle(w, evr_schedule(w->bus, EVR_AFTER_NS(1), Ping, &(Ping){0}),
                         EVR_ERROR_QUEUE_FULL, "queue_limit");
        assert_ok(evr_input(w->bus, Ping, &(Ping){3}));
        assert_ok(evr_input(w->bus, Ping, &(Ping){4}));
        assert_refused(w, evr_input(w->bus, Ping, &(Ping){0}), EVR_ERROR_QUEUE_FULL, "2 inputs");
        assert_swap(w, "a1 a2 a3 a4 ");
    }
}

static void then_take_ten_ns(probe *self, int value)
{
    (void)value;
    self->world->now_ns += 10;
}

static void a_time_budget_carries_the_rest_over_in_order(void **state)
{
    world *w = *state;
    add_probe(w, 0)->then = then_take_ten_ns;
    for (int i = 1; i <= 5; i++)
        enqueue_ping(w, i);
    assert_ok(evr_dispatch_with(w->bus, .max_ns = 25));
    assert_log(w, "a1 a2 a3 ");
    enqueue_ping(w, 6);
    assert_ok(evr_dispatch_with(w->bus, .max_ns = 1));
    assert_log(w, "a4 ");
    assert_swap(w, "a5 a6 ");
}

static void only_inputs_are_allowed_inside_a_read(void **state)
{
    world *w = *state;
    add_probe(w, 0);
    const Ping ping = {1};
    const uint64_t frames = evr_this_thread.frames;
    evr_this_thread.reading++;
    assert_refused(w, evr_publish(w->bus, Ping, &ping), EVR_ERROR_IN_READ, "evr_input");
    assert_refused(w, evr_enqueue(w->bus, Ping, &ping), EVR_ERROR_IN_READ, "enqueue");
    assert_refused(w, evr_dispatch(w->bus), EVR_ERROR_IN_READ, "dispatch");
    assert_no_handle(w, evr_schedule(w->bus, EVR_AFTER_NS(1), Ping, &ping), EVR_ERROR_IN_READ,
                     "schedule");
    assert_ok(evr_input(w->bus, Ping, &ping));
    evr_frame();
    evr_this_thread.reading--;
    assert_int_equal(evr_this_thread.frames, frames);
    assert_swap(w, "a1 ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_swap_delivers_leftovers_timers_queued_events_then_inputs),
        WORLD_TEST(a_loop_fails_at_the_depth_limit_and_is_named),
        WORLD_TEST(a_deferred_loop_moves_one_hop_a_swap),
        WORLD_TEST(dispatching_for_ever_fails_at_the_depth_limit),
        WORLD_TEST(a_modal_loop_first_delivers_the_rest_of_the_outer_swap),
        WORLD_TEST(a_payload_is_copied_and_outlasts_a_flood_of_its_type),
        WORLD_TEST(payloads_of_every_size_and_alignment_arrive_whole),
        WORLD_TEST(a_payload_past_the_limit_is_refused),
        WORLD_TEST(a_full_queue_refuses_more_and_loses_nothing),
        WORLD_TEST(a_time_budget_carries_the_rest_over_in_order),
        WORLD_TEST(only_inputs_are_allowed_inside_a_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
