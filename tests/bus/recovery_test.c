/* Leaving a handler the hard way, and running out of memory. */
#include "bus/session_access.h"
#include "bus/thread.h"
#include "tests/bus/probes.h"
#include "tests/support/allocations.h"

#include <errno.h>

static jmp_buf escape;

static void then_jump(probe *self, int value)
{
    (void)value;
    self->then = NULL;
    longjmp(escape, 1);
}

static void then_publish_nine(probe *self, int value)
{
    (void)value;
    self->then = then_jump;
    publish_ping(self->world, 9);
}

/* Leaves a swap, a queued delivery and an immediate one open. */
static __attribute__((noinline)) void jump_out_of_a_swap(world *w)
{
    w->probes[0].then = then_publish_nine;
    enqueue_ping(w, 1);
    enqueue_ping(w, 2);
    if (!setjmp(escape))
        evr_dispatch(w->bus);
    assert_log(w, "a1 a9 ");
}

static void one_call_restores_the_bus_after_a_longjmp(void **state)
{
    world *w = *state;
    add_probe(w, 0);
    add_probe(w, 0);
    for (unsigned round = 0; round < EVR_DEFAULT_DEPTH_LIMIT; round++) {
        jump_out_of_a_swap(w);
        assert_ok(evr_bus_restore(w->bus));
        assert_null(evr_current(w->bus).type);
        assert_swap(w, "a2 b2 ");
    }
}

static __attribute__((noinline)) void restart_from_deep_in_the_stack(void)
{
    volatile char ballast[16384];
    ballast[0] = 0;
    evr_thread_restart();
    assert_int_equal(ballast[0], 0);
}

static void starting_a_session_restores_the_bus_from_any_depth(void **state)
{
    world *w = *state;
    add_probe(w, 0);
    jump_out_of_a_swap(w);
    restart_from_deep_in_the_stack();
    assert_null(evr_current(w->bus).type);
    assert_swap(w, "a2 ");
}

static void a_bus_can_be_destroyed_straight_after_a_longjmp(void **state)
{
    world *w = *state;
    add_probe(w, 0);
    jump_out_of_a_swap(w);
    assert_ok(evr_bus_destroy(w->bus));
    w->bus = NULL;
    assert_null(evr_this_thread.buses);
}

static void then_restart(probe *self, int value)
{
    evr_thread_restart();
    assert_ok(evr_bus_restore(self->world->bus));
    const evr_event event = evr_current(self->world->bus);
    assert_int_equal(evr_event_as(&event, Ping)->value, value);
}

static void restoring_inside_a_live_handler_changes_nothing(void **state)
{
    world *w = *state;
    add_probe(w, 0)->then = then_restart;
    add_probe(w, 0);
    publish_ping(w, 1);
    enqueue_ping(w, 2);
    enqueue_ping(w, 3);
    assert_swap(w, "a1 b1 a2 b2 a3 b3 ");
}

static void then_catch_a_jump(probe *self, int value)
{
    self->then = then_jump;
    if (!setjmp(escape))
        publish_ping(self->world, 9);
    if (value == 2) {
        assert_ok(evr_bus_restore(self->world->bus));
        assert_ok(evr_consume(self->world->bus));
    }
}

static void a_handler_may_catch_a_longjmp_from_a_nested_one(void **state)
{
    world *w = *state;
    probe *catcher = add_probe(w, 0);
    add_probe(w, 0);
    for (int value = 1; value <= 2; value++) {
        catcher->then = then_catch_a_jump;
        publish_ping(w, value);
    }
    assert_log(w, "a1 a9 b1 a2 a9 ");
    assert_null(evr_current(w->bus).type);
}

static void jump_on_release(void *user)
{
    then_jump(user, 0);
}

static void a_longjmp_out_of_a_release_callback_is_recovered_too(void **state)
{
    world *w = *state;
    const probe *jumper = add_probe(w, .release = jump_on_release);
    if (!setjmp(escape))
        evr_unsubscribe(w->bus, jumper->listener);
    assert_ok(evr_bus_destroy(w->bus));
    w->bus = NULL;
    assert_null(evr_this_thread.buses);
}

static void then_destroy_the_bus(probe *self, int value)
{
    world *w = self->world;
    const evr_event event = evr_current(w->bus);
    assert_ok(evr_bus_destroy(w->bus));
    assert_refused(w, evr_enqueue(w->bus, Ping, &(Ping){0}), EVR_ERROR_STATE, "destroyed");
    assert_int_equal(evr_event_as(&event, Ping)->value, value);
    w->bus = NULL;
}

static void a_handler_may_destroy_its_bus(void **state)
{
    world *w = *state;
    add_probe(w, 0)->then = then_destroy_the_bus;
    add_probe(w, 0);
    const evr_source target = evr_source_create(w->bus, "target", EVR_NO_SOURCE);
    evr_enqueue_to(w->bus, target, Ping, &(Ping){1});
    enqueue_ping(w, 2);
    evr_input(w->bus, Ping, &(Ping){3});
    evr_schedule(w->bus, EVR_EVERY_FRAMES(1), Ping, &(Ping){4});
    assert_swap(w, "a1 ");
    assert_null(evr_this_thread.buses);
}

/* A call that ran out of memory must have changed nothing, so trying again must work. */
#define RETRY(w, failed)                                                                           \
    do {                                                                                           \
        errno = EDOM;                                                                              \
        if (failed) {                                                                              \
            assert_error(w, EVR_ERROR_MEMORY, "out of memory");                                    \
            assert_false(failed);                                                                  \
        }                                                                                          \
        assert_int_equal(errno, EDOM);                                                             \
    } while (0)

static void use_everything(world *w)
{
    evr_bus *bus = w->bus;
    evr_source root, leaf;
    probe *watcher = new_probe(w), *bound = new_probe(w);
    RETRY(w, evr_register(bus, Ping));
    RETRY(w, !evr_watch_with(bus, EVR_EVERYTHING, on_any, watcher, .owner = w).id);
    RETRY(w, evr_register(bus, Note));
    RETRY(w, !(root = evr_source_create(bus, "root", EVR_NO_SOURCE)).id);
    RETRY(w, !(leaf = evr_source_create(bus, "leaf", root)).id);
    RETRY(w, !evr_subscribe_with(bus, Ping, on_ping, bound, .source = root).id);
    RETRY(w, !evr_schedule(bus, EVR_EVERY_FRAMES(1), Ping, &(Ping){1}).id);
    evr_frame();
    RETRY(w, evr_dispatch(bus));
    RETRY(w, !evr_schedule_to(bus, leaf, EVR_NEXT_SWAP, Ping, &(Ping){2}).id);
    RETRY(w, evr_enqueue(bus, Note, &(Note){.text = "text"}));
    RETRY(w, evr_input(bus, Ping, &(Ping){3}));
    RETRY(w, evr_dispatch(bus));
    for (int i = 0; i < 10; i++) {
        const evr_source parent = leaf;
        RETRY(w, !(leaf = evr_source_create(bus, &"0123456789"[i], parent)).id);
    }
    RETRY(w, evr_publish_to(bus, leaf, Ping, &(Ping){4}));
    assert_log(w, "a1 a2 b2 a0 a3 a4 b4 ");
}

static void each_allocation_may_fail_and_nothing_is_lost(void **state)
{
    world *w = *state;
    size_t successes = 0;
    do {
        evr_bus_destroy(w->bus);
        fail_allocation_after(successes++);
        *w = (world){.bus = evr_bus_create("scarce")};
        if (w->bus)
            use_everything(w);
    } while (stop_failing_allocations());
    assert_true(successes > 30);
}

#ifndef EVR_BARE
static int jump_out(void)
{
    longjmp(escape, 1);
}

static void one_call_restores_the_thread_after_a_longjmp_out_of_reads(void **state)
{
    world *w = *state;
    add_probe(w, 0);
    if (!setjmp(escape))
        (void)EVR_VALUE("outer", EVR_VALUE("inner", jump_out()));
    assert_ok(evr_bus_restore(w->bus));
    publish_ping(w, 1);
    assert_log(w, "a1 ");
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(one_call_restores_the_bus_after_a_longjmp),
#ifndef EVR_BARE
        WORLD_TEST(one_call_restores_the_thread_after_a_longjmp_out_of_reads),
#endif
        WORLD_TEST(starting_a_session_restores_the_bus_from_any_depth),
        WORLD_TEST(a_bus_can_be_destroyed_straight_after_a_longjmp),
        WORLD_TEST(restoring_inside_a_live_handler_changes_nothing),
        WORLD_TEST(a_handler_may_catch_a_longjmp_from_a_nested_one),
        WORLD_TEST(a_longjmp_out_of_a_release_callback_is_recovered_too),
        WORLD_TEST(a_handler_may_destroy_its_bus),
        WORLD_TEST(each_allocation_may_fail_and_nothing_is_lost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
