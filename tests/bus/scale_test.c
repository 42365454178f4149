/* Each test does so much that it would run for many minutes if its cost were quadratic. */
#include "tests/bus/probes.h"
#include "tests/support/allocations.h"

#include <stdio.h>
#include <unistd.h>

enum {
    MANY = 100000,
    PATIENCE_S = 120
};

static evr_listener listeners[MANY];
static evr_source sources[MANY];

static void count_ping(const Ping *ping, void *count)
{
    (void)ping;
    ++*(size_t *)count;
}

static void count_any(const evr_event *event, void *count)
{
    (void)event;
    ++*(size_t *)count;
}

/* Visits each number below MANY once, in a scattered order. */
static size_t scattered(size_t i)
{
    return i * 7919 % MANY;
}

static void listeners_come_and_go_while_other_types_are_published(void **state)
{
    world *w = *state;
    size_t pongs = 0, pings = 0;
    evr_subscribe(w->bus, Ping, count_ping, &pings);
    for (size_t i = 0; i < MANY; i++) {
        listeners[i] = evr_watch_with(w->bus, SOUND, count_any, &pongs,
                                      .priority = (int32_t)scattered(i), .owner = w);
        publish_ping(w, 0);
    }
    evr_publish(w->bus, Pong, &(Pong){0});
    for (size_t i = 0; i < MANY; i++) {
        assert_ok(evr_unsubscribe(w->bus, listeners[scattered(i)]));
        publish_ping(w, 0);
    }
    evr_publish(w->bus, Pong, &(Pong){0});
    assert_int_equal(pongs, MANY);
    assert_int_equal(pings, 2 * MANY);
}

static void listeners_go_by_owner_and_by_description(void **state)
{
    world *w = *state;
    size_t calls = 0;
    for (size_t i = 0; i < MANY; i++) {
        evr_subscribe_with(w->bus, Ping, count_ping, &calls, .tag = i, .owner = w);
        evr_subscribe_with(w->bus, Ping, count_ping, &calls, .owner = &listeners[i]);
        evr_subscribe_with(w->bus, Ping, count_ping, &calls, .tag = i);
    }
    publish_ping(w, 0);
    assert_ok(evr_unsubscribe_owner(w->bus, w));
    for (size_t i = 0; i < MANY; i++) {
        assert_ok(evr_unsubscribe_owner(w->bus, &listeners[i]));
        assert_ok(evr_unsubscribe_handler_with(w->bus, Ping, count_ping, &calls, .tag = i));
    }
    publish_ping(w, 0);
    assert_int_equal(calls, 3 * MANY);
}

static void take_in_turn(const Ping *ping, void *bus)
{
    assert_int_equal(evr_current(bus).tag, ping->value);
    evr_consume(bus);
}

static void one_shot_listeners_go_all_at_once_or_one_by_one(void **state)
{
    world *w = *state;
    size_t calls = 0;
    for (size_t i = 0; i < MANY; i++) {
        evr_watch_with(w->bus, SOUND, count_any, &calls, .tag = i, .once = true);
        evr_subscribe_with(w->bus, Ping, take_in_turn, w->bus, .tag = i, .once = true);
    }
    evr_publish(w->bus, Pong, &(Pong){0});
    evr_publish(w->bus, Pong, &(Pong){0});
    assert_int_equal(calls, MANY);
    for (int i = 0; i < MANY; i++)
        publish_ping(w, i);
}

static evr_source numbered_source(world *w, size_t number, evr_source parent)
{
    char name[32];
    snprintf(name, sizeof name, "node %zu", number);
    return evr_source_create(w->bus, name, parent);
}

static void each_of_many_sources_has_a_listener_and_a_timer(void **state)
{
    world *w = *state;
    size_t calls = 0;
    const evr_source root = evr_source_create(w->bus, "root", EVR_NO_SOURCE);
    for (size_t i = 0; i < MANY; i++) {
        sources[i] = numbered_source(w, i, root);
        evr_subscribe_with(w->bus, Ping, count_ping, &calls, .source = sources[i]);
        evr_watch_with(w->bus, SOUND, count_any, &calls, .source = sources[i]);
        evr_schedule_to(w->bus, sources[i], EVR_AFTER_NS(1 + scattered(i)), Ping, &(Ping){0});
        evr_enqueue_to(w->bus, sources[i], Ping, &(Ping){0});
        evr_dispatch(w->bus);
    }
    for (size_t i = 0; i < MANY; i += 2)
        assert_ok(evr_source_destroy(w->bus, sources[scattered(i)]));
    w->now_ns += MANY;
    evr_dispatch(w->bus);
    assert_int_equal(calls, MANY + MANY / 2);
}

static void a_hierarchy_may_be_any_depth(void **state)
{
    world *w = *state;
    size_t calls = 0;
    evr_source leaf = EVR_NO_SOURCE;
    for (size_t i = 0; i < MANY; i++) {
        sources[i] = numbered_source(w, i, EVR_NO_SOURCE);
        assert_ok(evr_source_move(w->bus, sources[i], leaf));
        leaf = sources[i];
        evr_subscribe_with(w->bus, Ping, count_ping, &calls, .source = leaf);
    }
    assert_ok(evr_publish_to(w->bus, leaf, Ping, &(Ping){0}));
    assert_int_equal(calls, MANY);
    assert_ok(evr_source_destroy(w->bus, sources[0]));
    assert_null(evr_source_name(w->bus, leaf));
}

static void a_bus_in_steady_use_does_not_allocate(void **state)
{
    world *w = *state;
    size_t calls = 0, allocations = 0;
    evr_watch(w->bus, EVR_EVERYTHING, count_any, &calls);
    evr_schedule(w->bus, EVR_EVERY_FRAMES(1), Ping, &(Ping){0});
    for (int frame = 0; frame < 20; frame++) {
        if (frame == 2)
            allocations = allocation_count();
        for (int i = 0; i < 1000; i++) {
            publish_ping(w, i);
            enqueue_ping(w, i);
            evr_enqueue(w->bus, Note, &(Note){.text = "text"});
        }
        evr_dispatch(w->bus);
    }
    assert_int_equal(allocation_count(), allocations);
    assert_int_equal(calls, 20 * 3000 + 19);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(listeners_come_and_go_while_other_types_are_published),
        WORLD_TEST(listeners_go_by_owner_and_by_description),
        WORLD_TEST(one_shot_listeners_go_all_at_once_or_one_by_one),
        WORLD_TEST(each_of_many_sources_has_a_listener_and_a_timer),
        WORLD_TEST(a_hierarchy_may_be_any_depth),
        WORLD_TEST(a_bus_in_steady_use_does_not_allocate),
    };
#ifndef _WIN32
    alarm(PATIENCE_S);
#endif
    return cmocka_run_group_tests(tests, NULL, NULL);
}
