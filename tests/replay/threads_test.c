/* Replay with other threads about. */
#include "tests/replay/trial.h"

#include "store/recording.h"
#include "tests/support/clock.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum {
    FEEDERS = 4,
    POSTS = 100
};

typedef struct Packet {
    int32_t sender;
    uint64_t noise;
} Packet;
EVR_DESCRIBE(Packet, sender, noise);

typedef struct Reply {
    uint64_t digest;
} Reply;
EVR_DESCRIBE(Reply, digest);

typedef struct server {
    evr_bus *bus;
    atomic_int senders;
    int received;
    uint64_t digest;
} server;

static void *feed(void *context)
{
    server *self = context;
    const int32_t sender = self->senders++;
    for (int i = 0; i < POSTS; i++) {
        if (i % 2)
            evr_input(self->bus, Packet, &(Packet){sender, outside()});
        else
            evr_enqueue(self->bus, Packet, &(Packet){sender, (uint64_t)i});
        if (i % 10 == 0)
            sched_yield();
    }
    return NULL;
}

static void on_packet(const Packet *packet, void *user)
{
    server *self = user;
    self->received++;
    self->digest = self->digest * 31 + packet->noise;
    evr_publish(self->bus, Reply, &(Reply){self->digest});
}

static void serve(void *context)
{
    server *self = context;
    self->bus = evr_bus_create("server");
    evr_register(self->bus, Packet);
    evr_register(self->bus, Reply);
    evr_subscribe(self->bus, Packet, on_packet, self);
    pthread_t feeders[FEEDERS];
    for (int i = 0; i < FEEDERS; i++)
        pthread_create(&feeders[i], NULL, feed, self);
    while (self->received < FEEDERS * POSTS && !(evr_is_replaying() && evr_replay_is_over())) {
        evr_dispatch(self->bus);
        if (!evr_is_replaying())
            sched_yield();
    }
    for (int i = 0; i < FEEDERS; i++)
        pthread_join(feeders[i], NULL);
    evr_bus_destroy(self->bus);
}

static void assert_no_input_has_a_cause(const char *path)
{
    evr_recording *recording = evr_recording_open(path, NULL);
    evr_stored_event event;
    int inputs = 0;
    for (uint64_t id = 1; evr_recording_event(recording, id, &event); id++) {
        inputs += event.kind == EVR_EVENT_INPUT;
        assert_int_equal(event.cause.event != 0, event.kind == EVR_EVENT_IMMEDIATE);
    }
    assert_int_equal(inputs, FEEDERS * POSTS / 2);
    evr_recording_close(recording);
}

static void hundred_replays_of_four_feeders_agree(void **state)
{
    (void)state;
    server recorded = {0};
    const char *path = record(serve, &recorded);
    assert_no_input_has_a_cause(path);
    for (int round = 0; round < 100; round++) {
        server again = {0};
        assert_matched(replay(path, serve, &again));
        assert_int_equal(again.digest, recorded.digest);
    }
}

static void run_on_a_thread(void *(*run)(void *), void *context)
{
    pthread_t thread;
    pthread_create(&thread, NULL, run, context);
    pthread_join(thread, NULL);
}

static void *serve_aside(void *context)
{
    server *self = context;
    self->bus = evr_bus_create("side");
    evr_register(self->bus, Packet);
    evr_register(self->bus, Reply);
    evr_subscribe(self->bus, Packet, on_packet, self);
    evr_input(self->bus, Packet, &(Packet){0, EVR_VALUE("noise", outside())});
    evr_dispatch(self->bus);
    EVR_CHECK("digest", self->digest);
    evr_bus_destroy(self->bus);
    return NULL;
}

static void check_beside_a_thread(void *context)
{
    run_on_a_thread(serve_aside, context);
    EVR_CHECK("done", true);
}

static void thread_with_a_bus_gets_its_inputs_and_reads(void **state)
{
    (void)state;
    server recorded = {0}, again = {0};
    const evr_verdict verdict =
        replay(record(check_beside_a_thread, &recorded), check_beside_a_thread, &again);

    assert_matched(verdict);
    assert_int_equal(verdict.counts.not_verified, 0);
    assert_int_equal(verdict.counts.checks, 2);
    assert_int_equal(again.received, 1);
    assert_int_equal(again.digest, recorded.digest);
}

static void *take_over(void *context)
{
    if (evr_logic_adopt() == EVR_OK) {
        serve_aside(context);
        evr_logic_release();
    }
    return NULL;
}

static void hand_the_logic_over(void *context)
{
    run_on_a_thread(take_over, context);
    assert_int_equal(((server *)context)->received, 0);
    assert_int_equal(evr_logic_release(), EVR_OK);
    assert_int_equal(evr_logic_release(), EVR_ERROR_THREAD);
    run_on_a_thread(take_over, context);
    assert_int_equal(evr_logic_adopt(), EVR_OK);
}

static void thread_that_adopts_the_logic_is_replayed(void **state)
{
    (void)state;
    server recorded = {0}, again = {0};
    const evr_verdict verdict =
        replay(record(hand_the_logic_over, &recorded), hand_the_logic_over, &again);

    assert_matched(verdict);
    assert_int_equal(verdict.counts.not_verified, 0);
    assert_int_equal(again.digest, recorded.digest);
}

static void *prepare_aside(void *context)
{
    server *self = context;
    self->bus = evr_bus_create("prepared");
    evr_register(self->bus, Reply);
    evr_input(self->bus, Reply, &(Reply){1});
    evr_input(self->bus, Reply, &(Reply){2});
    evr_dispatch_with(self->bus, .max_events = 1);
    evr_enqueue(self->bus, Reply, &(Reply){self->digest});
    evr_schedule(self->bus, EVR_EVERY_FRAMES(1), Reply, &(Reply){3});
    evr_bus_release(self->bus);
    return NULL;
}

static void inherit_a_bus(void *context)
{
    server *self = context;
    run_on_a_thread(prepare_aside, self);
    evr_bus_adopt(self->bus);
    for (int frame = 0; frame < 4; frame++) {
        evr_dispatch(self->bus);
        evr_frame();
    }
    evr_bus_destroy(self->bus);
}

static void events_that_come_with_an_adopted_bus_are_compared(void **state)
{
    (void)state;
    const char *path = record(inherit_a_bus, &(server){.digest = 7});
    assert_matched(replay(path, inherit_a_bus, &(server){.digest = 7}));
    assert_matched(replay_loosely(path, inherit_a_bus, &(server){.digest = 7}));
    assert_verdict(replay_loosely(path, inherit_a_bus, &(server){.digest = 8}), EVR_DIVERGED,
                   "Reply differs in digest", "thread prepared");
}

typedef struct Loaded {
    int32_t asset;
    const int *pixels;
} Loaded;
EVR_DESCRIBE(Loaded, asset, pixels);

typedef struct loader {
    int32_t order[2];
    int pixels;
    evr_bus *bus;
    int loaded, drawn;
} loader;

static void *load_assets(void *context)
{
    loader *self = context;
    for (int i = 0; i < 2; i++)
        evr_input(self->bus, Loaded, &(Loaded){self->order[i], &self->pixels});
    return NULL;
}

static void on_loaded(const Loaded *loaded, void *user)
{
    loader *self = user;
    self->loaded++;
    self->drawn += *loaded->pixels;
    EVR_CHECK("asset", loaded->asset);
}

static void wait_for_assets(void *context)
{
    loader *self = context;
    self->bus = evr_bus_create("main");
    evr_register_with(self->bus, Loaded, .awaited = true);
    evr_subscribe(self->bus, Loaded, on_loaded, self);
    pthread_t thread;
    pthread_create(&thread, NULL, load_assets, self);
    while (self->loaded < 2 && !(evr_is_replaying() && evr_replay_is_over())) {
        evr_dispatch(self->bus);
        sched_yield();
    }
    pthread_join(thread, NULL);
    evr_bus_destroy(self->bus);
}

static void awaited_posts_are_the_live_ones_in_the_recorded_order(void **state)
{
    (void)state;
    const char *path = record(wait_for_assets, &(loader){.order = {1, 2}, .pixels = 1});
    loader reversed = {.order = {2, 1}, .pixels = 50};

    assert_matched(replay(path, wait_for_assets, &reversed));
    assert_int_equal(reversed.drawn, 100);
    hold_clock_of_other_threads();
    assert_verdict(replay_with(path, wait_for_assets, &(loader){.order = {1, 3}},
                               (evr_replay_options){.hang_timeout_s = 1}),
                   EVR_DIVERGED, "Loaded is awaited");
    release_clock();
}

static void *keep_busy(void *stops)
{
    while (!*(atomic_bool *)stops) {
        serve_aside(&(server){0});
        sched_yield();
    }
    return NULL;
}

static void check_once(void *context)
{
    (void)context;
    EVR_CHECK("seed", EVR_VALUE("seed", outside()));
}

static void sessions_come_and_go_while_another_thread_is_in_their_hooks(void **state)
{
    (void)state;
    atomic_bool stops = false;
    pthread_t thread;
    pthread_create(&thread, NULL, keep_busy, &stops);
    int matches = 0;
    for (int round = 0; round < 8; round++) {
        const evr_replay_options options = {.record_path = round % 2 ? fresh_path(".evr") : NULL,
                                            .allow = "threads",
                                            .ignore = "thread=side"};
        const char *path = record(check_once, NULL);
        matches += replay_with(path, check_once, NULL, options).result == EVR_MATCHED;
        /* Nothing says how much that thread is to do, so following it may end either way. */
        replay_with(path, check_once, NULL, (evr_replay_options){.hang_timeout_s = 0.2});
    }
    stops = true;
    pthread_join(thread, NULL);
    assert_int_equal(matches, 8);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hundred_replays_of_four_feeders_agree),
        cmocka_unit_test(thread_with_a_bus_gets_its_inputs_and_reads),
        cmocka_unit_test(thread_that_adopts_the_logic_is_replayed),
        cmocka_unit_test(events_that_come_with_an_adopted_bus_are_compared),
        cmocka_unit_test(awaited_posts_are_the_live_ones_in_the_recorded_order),
        cmocka_unit_test(sessions_come_and_go_while_another_thread_is_in_their_hooks),
    };
    return cmocka_run_group_tests_name("replay threads", tests, NULL, NULL);
}
