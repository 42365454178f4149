/* Each of the bus's features, recorded and replayed in this process. */
#include "tests/bus/script.h"
#include "tests/bus/sessions.h"

#include <poll.h>

static void random_programs_record_and_replay_as_the_model_runs(void **state)
{
    world *w = *state;
    assert_ok(evr_bus_destroy(w->bus));
    w->bus = NULL;
    evr_buffer expected = {0}, actual = {0};
    /* Seed 348 has two events that differ only by swapping their origin's id and their outcome. */
    for (uint64_t seed = 330; seed < 360; seed++) {
        evr_buffer_clear(&expected);
        run_on_model(seed, &expected);

        evr_buffer_clear(&actual);
        const char *path = start_recording(seed % 3 == 0);
        run_on_bus(seed, false, &actual);
        stop_recording();
        assert_same_log(&expected, &actual, seed);

        evr_buffer_clear(&actual);
        start_replay(path);
        run_on_bus(seed, true, &actual);
        expect_verdict(EVR_MATCHED);
        assert_same_log(&expected, &actual, seed);
    }
    evr_buffer_free(&expected);
    evr_buffer_free(&actual);
}

/* What the programs below differ by, from one run to the next. */
static int variant;

static void then_take_time(probe *self, int value)
{
    (void)value;
    self->world->now_ns += (uint64_t)variant;
}

static void run_against_the_clock(world *w)
{
    add_probe(w, 0)->then = then_take_time;
    evr_schedule(w->bus, EVR_EVERY_NS(60), Ping, &(Ping){8});
    evr_schedule(w->bus, EVR_AFTER_NS(35), Ping, &(Ping){9});
    for (int i = 1; i <= 5; i++)
        enqueue_ping(w, i);
    for (int swap = 0; swap < 5; swap++) {
        assert_ok(evr_dispatch_with(w->bus, .max_ns = 15));
        on_ping(&(Ping){0}, new_probe(w));
        w->now_ns += (uint64_t)variant;
    }
}

static void timers_and_time_budgets_replay_at_the_same_swaps_at_any_speed(void **state)
{
    static const char log[] = "a1 a2 b0 a3 a4 c0 a5 a9 d0 a8 e0 f0 ";
    world *w = *state;
    variant = 10;
    const char *path = record_program(w, run_against_the_clock, log);
    for (variant = 0; variant < 2000; variant = variant * 40 + 1) {
        replay_program(w, path, run_against_the_clock, EVR_MATCHED);
        assert_log(w, log);
    }
}

static void aim_and_cancel(world *w)
{
    const evr_source left = evr_source_create(w->bus, "left", EVR_NO_SOURCE);
    const evr_source right = evr_source_create(w->bus, "right", EVR_NO_SOURCE);
    add_probe(w, 0);
    evr_input_to(w->bus, right, Ping, &(Ping){3});
    evr_enqueue_to(w->bus, variant == 1 ? right : left, Ping, &(Ping){1});
    const evr_ticket ticket = evr_schedule(w->bus, EVR_NEXT_SWAP, Ping, &(Ping){2});
    if (variant != 2)
        assert_ok(evr_cancel(w->bus, ticket));
    evr_dispatch(w->bus);
    assert_int_equal(w->probes[0].event.target.id, right.id);
}

static void another_target_or_a_missing_cancel_diverges(void **state)
{
    world *w = *state;
    variant = 0;
    const char *path = record_program(w, aim_and_cancel, "a1 a3 ");
    replay_program(w, path, aim_and_cancel, EVR_MATCHED);
    variant = 1;
    const evr_verdict retargeted = replay_program(w, path, aim_and_cancel, EVR_DIVERGED);
    assert_contains(retargeted.report, "right");
    variant = 2;
    replay_program(w, path, aim_and_cancel, EVR_DIVERGED);
}

static void forward(const Ping *ping, void *bus)
{
    evr_publish(bus, Ping, &(Ping){ping->value * 10});
}

static uint64_t racing_clock(void *now_ns)
{
    return *(uint64_t *)now_ns += evr_is_replaying() ? 1 : 1000;
}

static void use_two_buses(world *w)
{
    uint64_t now_ns = 0;
    evr_bus *audio = evr_bus_create_with("audio", .clock_ns = racing_clock, .clock_user = &now_ns);
    evr_register(audio, Ping);
    evr_subscribe(audio, Ping, forward, w->bus);
    add_probe(w, 0);
    evr_schedule(audio, EVR_AFTER_NS(1500), Ping, &(Ping){7});
    evr_schedule(w->bus, EVR_AFTER_NS(3), Ping, &(Ping){8});
    for (int frame = 1; frame <= 3; frame++, w->now_ns += 2) {
        evr_input(w->bus, Ping, &(Ping){frame});
        evr_input(audio, Ping, &(Ping){frame});
        evr_dispatch(audio);
        evr_dispatch(w->bus);
        evr_frame();
    }
    evr_bus_destroy(audio);
}

static void several_buses_share_a_session_and_keep_their_own_time(void **state)
{
    const evr_verdict verdict =
        assert_replays(*state, use_two_buses, "a10 a1 a70 a20 a2 a30 a8 a3 ");
    assert_int_equal(verdict.counts.inputs, 6);
}

static jmp_buf escape;

static void then_jump(probe *self, int value)
{
    (void)self;
    if (value == 1)
        longjmp(escape, 1);
}

static void jump_and_restore(world *w)
{
    add_probe(w, 0)->then = then_jump;
    add_probe(w, 0);
    evr_input(w->bus, Ping, &(Ping){1});
    evr_input(w->bus, Ping, &(Ping){2});
    if (!setjmp(escape))
        evr_dispatch(w->bus);
    assert_ok(evr_bus_restore(w->bus));
    evr_dispatch(w->bus);
}

static void a_longjmp_and_its_recovery_replay(void **state)
{
    assert_replays(*state, jump_and_restore, "a1 a2 b2 ");
}

static const char *session_path;

static void then_start_or_stop(probe *self, int value)
{
    (void)self;
    if (value == 1 && session_path)
        start_replay(session_path);
    else if (value == 1)
        session_path = start_recording(variant);
    else if (value == 5 && evr_is_replaying())
        expect_verdict(EVR_MATCHED);
    else if (value == 5)
        stop_recording();
}

static void a_session_starts_and_ends_in_handlers_with_events_and_timers_waiting(void **state)
{
    world *w = *state;
    for (int round = 0; round < 4; round++) {
        const bool replays = round % 2;
        variant = round / 2;
        session_path = replays ? session_path : NULL;
        world_reopen(w, (evr_bus_options){0});
        w->now_ns += replays ? 1000 : 0;
        add_probe(w, 0)->then = then_start_or_stop;
        add_probe(w, 0);
        evr_schedule(w->bus, EVR_EVERY_NS(10), Ping, &(Ping){3});
        enqueue_ping(w, 1);
        enqueue_ping(w, 2);
        assert_swap(w, "a1 b1 a2 b2 ");
        w->now_ns += replays ? 0 : 10;
        evr_input(w->bus, Ping, &(Ping){4});
        assert_swap(w, "a3 b3 a4 b4 ");
        enqueue_ping(w, 5);
        enqueue_ping(w, 6);
        assert_swap(w, "a5 b5 a6 b6 ");
    }
}

static void poll_in_each_frame(world *w)
{
    add_probe(w, 0);
    struct pollfd watched = {evr_bus_fd(w->bus), POLLIN, 0};
    evr_frame();
    for (int frame = 0; frame < 6; frame++) {
        /* In a replay the live inputs come in other frames. */
        if (frame % 3 == (evr_is_replaying() ? 0 : 1))
            evr_input(w->bus, Ping, &(Ping){frame});
        while (poll(&watched, 1, 0) == 1)
            evr_dispatch(w->bus);
        evr_frame();
    }
}

static void a_descriptor_follows_the_recording_and_afterwards_the_bus(void **state)
{
    world *w = *state;
    assert_replays(w, poll_in_each_frame, "a1 a4 ");
    struct pollfd watched = {evr_bus_fd(w->bus), POLLIN, 0};
    assert_int_equal(poll(&watched, 1, 0), 0);
    enqueue_ping(w, 1);
    assert_int_equal(poll(&watched, 1, 0), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(random_programs_record_and_replay_as_the_model_runs),
        WORLD_TEST(timers_and_time_budgets_replay_at_the_same_swaps_at_any_speed),
        WORLD_TEST(another_target_or_a_missing_cancel_diverges),
        WORLD_TEST(several_buses_share_a_session_and_keep_their_own_time),
        WORLD_TEST(a_longjmp_and_its_recovery_replay),
        WORLD_TEST(a_session_starts_and_ends_in_handlers_with_events_and_timers_waiting),
        WORLD_TEST(a_descriptor_follows_the_recording_and_afterwards_the_bus),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
