#include "tests/bus/sessions.h"

#include <pthread.h>

static void run_a_frame(world *w, int value)
{
    evr_input(w->bus, Ping, &(Ping){value});
    evr_dispatch(w->bus);
    evr_frame();
}

static void *take_over(void *argument)
{
    world *w = argument;
    evr_logic_adopt();
    evr_bus_adopt(w->bus);
    run_a_frame(w, 2);
    evr_bus_release(w->bus);
    evr_logic_release();
    return NULL;
}

static void hand_over_and_back(world *w)
{
    pthread_t thread;
    add_probe(w, 0);
    evr_schedule(w->bus, EVR_EVERY_FRAMES(1), Ping, &(Ping){9});
    run_a_frame(w, 1);
    assert_ok(evr_bus_release(w->bus));
    assert_ok(evr_logic_release());
    assert_int_equal(pthread_create(&thread, NULL, take_over, w), 0);
    pthread_join(thread, NULL);
    assert_ok(evr_logic_adopt());
    assert_ok(evr_bus_adopt(w->bus));
    run_a_frame(w, 3);
}

static void a_bus_that_is_handed_over_with_the_logic_is_verified_throughout(void **state)
{
    const evr_verdict verdict = assert_replays(*state, hand_over_and_back, "a1 a9 a2 a9 a3 ");
    assert_int_equal(verdict.counts.inputs, 3);
    assert_int_equal(verdict.counts.not_verified, 0);
}

typedef struct Asset {
    int number;
    int *data;
} Asset;

EVR_DESCRIBE(Asset, number, data);

static void on_asset(const Asset *asset, void *self)
{
    on_ping(&(Ping){*asset->data}, self);
}

static void post_asset(evr_bus *bus, int number)
{
    static int data[] = {10, 11};
    evr_input(bus, Asset, &(Asset){number, &data[number]});
}

static void *post_assets_backwards(void *bus)
{
    post_asset(bus, 1);
    post_asset(bus, 0);
    return NULL;
}

static void load_assets(world *w)
{
    const bool replaying = evr_is_replaying();
    pthread_t loader;
    evr_register_with(w->bus, Asset, .awaited = true);
    evr_subscribe(w->bus, Asset, on_asset, add_probe(w, 0));
    if (replaying)
        assert_int_equal(pthread_create(&loader, NULL, post_assets_backwards, w->bus), 0);
    for (int number = 0; number < 2; number++) {
        if (!replaying)
            post_asset(w->bus, number);
        run_a_frame(w, number);
    }
    if (replaying)
        pthread_join(loader, NULL);
}

static void awaited_inputs_are_the_live_ones_at_the_recorded_swaps(void **state)
{
    assert_replays(*state, load_assets, "a10 a0 a11 a1 ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_bus_that_is_handed_over_with_the_logic_is_verified_throughout),
        WORLD_TEST(awaited_inputs_are_the_live_ones_at_the_recorded_swaps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
