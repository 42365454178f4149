#include "tests/bus/probes.h"

#include <pthread.h>
#include <sched.h>

enum {
    WORKERS = 4,
    POSTS = 5000
};

typedef struct worker {
    world *world;
    int number, refusals;
    evr_status statuses[6];
    pthread_t thread;
} worker;

static void run_elsewhere(void *(*work)(void *), worker *self)
{
    assert_int_equal(pthread_create(&self->thread, NULL, work, self), 0);
    assert_int_equal(pthread_join(self->thread, NULL), 0);
}

static void *post_many(void *argument)
{
    worker *self = argument;
    for (int i = 0; i < POSTS; i++) {
        const Ping ping = {i * WORKERS + self->number};
        evr_bus *bus = self->world->bus;
        self->refusals +=
            (i % 2 ? evr_input(bus, Ping, &ping) : evr_enqueue(bus, Ping, &ping)) != 0;
    }
    return NULL;
}

static void expect_in_order(const Ping *ping, void *user)
{
    int *received = user;
    assert_int_equal(ping->value / WORKERS, received[ping->value % WORKERS]++);
    received[WORKERS]++;
}

EVR_DEFINE_EMPTY(Late);

static void inputs_from_many_threads_arrive_once_and_in_their_order(void **state)
{
    world *w = *state;
    int received[WORKERS + 1] = {0};
    worker workers[WORKERS];
    evr_subscribe(w->bus, Ping, expect_in_order, received);
    for (int i = 0; i < WORKERS; i++) {
        workers[i] = (worker){.world = w, .number = i};
        assert_int_equal(pthread_create(&workers[i].thread, NULL, post_many, &workers[i]), 0);
    }
    assert_ok(evr_register(w->bus, Late));
    while (received[WORKERS] < WORKERS * POSTS) {
        assert_ok(evr_enqueue(w->bus, Late, &(Late){0}));
        assert_ok(evr_dispatch(w->bus));
        sched_yield();
    }
    for (int i = 0; i < WORKERS; i++) {
        pthread_join(workers[i].thread, NULL);
        assert_int_equal(workers[i].refusals, 0);
    }
}

static void *trespass(void *argument)
{
    worker *self = argument;
    evr_bus *bus = self->world->bus;
    self->statuses[0] = evr_publish(bus, Ping, &(Ping){0});
    self->statuses[1] = evr_dispatch(bus);
    self->statuses[2] = evr_bus_adopt(bus);
    self->statuses[3] = evr_bus_destroy(bus);
    self->statuses[4] = evr_unsubscribe(bus, self->world->probes[0].listener);
    self->statuses[5] = evr_bus_error(bus)->status;
    evr_enqueue(bus, Ping, &(Ping){2});
    return NULL;
}

static void another_thread_can_only_post_inputs(void **state)
{
    world *w = *state;
    worker other = {.world = w};
    add_probe(w, 0);
    run_elsewhere(trespass, &other);
    for (size_t i = 0; i < sizeof other.statuses / sizeof *other.statuses; i++)
        assert_int_equal(other.statuses[i], EVR_ERROR_THREAD);
    enqueue_ping(w, 1);
    assert_swap(w, "a1 a2 ");
    assert_ok(evr_bus_error(w->bus)->status);
}

static void *adopt_for_two_frames(void *argument)
{
    worker *self = argument;
    evr_bus *bus = self->world->bus;
    while (evr_bus_adopt(bus) != EVR_OK)
        sched_yield();
    self->statuses[0] = evr_dispatch(bus);
    self->statuses[1] = evr_dispatch(bus);
    self->statuses[2] = evr_bus_release(bus);
    return NULL;
}

static void a_bus_is_handed_over_with_its_events_and_frame_timers(void **state)
{
    world *w = *state;
    worker other = {.world = w};
    add_probe(w, 0);
    assert_int_equal(pthread_create(&other.thread, NULL, adopt_for_two_frames, &other), 0);
    evr_schedule(w->bus, EVR_AFTER_FRAMES(2), Ping, &(Ping){2});
    evr_schedule(w->bus, EVR_AFTER_FRAMES(4), Ping, &(Ping){4});
    assert_swap(w, "");
    enqueue_ping(w, 1);
    assert_ok(evr_bus_release(w->bus));
    assert_int_equal(evr_dispatch(w->bus), EVR_ERROR_THREAD);
    pthread_join(other.thread, NULL);
    for (size_t i = 0; i < 3; i++)
        assert_ok(other.statuses[i]);
    assert_ok(evr_bus_adopt(w->bus));
    assert_swap(w, "a1 a2 ");
    assert_swap(w, "a4 ");
}

static void then_try_to_release(probe *self, int value)
{
    (void)value;
    assert_refused(self->world, evr_bus_release(self->world->bus), EVR_ERROR_STATE, "handlers");
}

static void *destroy_it(void *argument)
{
    worker *self = argument;
    self->statuses[0] = evr_bus_destroy(self->world->bus);
    self->world->bus = NULL;
    return NULL;
}

static void a_bus_is_released_outside_handlers_and_then_anyone_may_destroy_it(void **state)
{
    world *w = *state;
    worker other = {.world = w};
    add_probe(w, 0)->then = then_try_to_release;
    publish_ping(w, 1);
    assert_log(w, "a1 ");
    assert_ok(evr_bus_release(w->bus));
    run_elsewhere(destroy_it, &other);
    assert_ok(other.statuses[0]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(inputs_from_many_threads_arrive_once_and_in_their_order),
        WORLD_TEST(another_thread_can_only_post_inputs),
        WORLD_TEST(a_bus_is_handed_over_with_its_events_and_frame_timers),
        WORLD_TEST(a_bus_is_released_outside_handlers_and_then_anyone_may_destroy_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
