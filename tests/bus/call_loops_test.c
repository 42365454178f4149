/* A type's own loop and the general path must be impossible to tell apart. */
#include "tests/bus/probes.h"

static int invoked;

/* The loop does not come through here. */
static void invoke_counted(evr_function handler, const void *payload, void *user)
{
    invoked++;
    EVR_TYPE(Ping)->invoke(handler, payload, user);
}

static const evr_type *counted_ping(unsigned calls_version)
{
    static evr_type types[EVR_CALLS_VERSION_ + 2];
    evr_type *type = &types[calls_version];
    *type = *EVR_TYPE(Ping);
    type->invoke = invoke_counted;
    type->calls_version_ = calls_version;
    if (calls_version != EVR_CALLS_VERSION_)
        type->call_each_ = NULL;
    return type;
}

static evr_listener listen_as(world *w, const evr_type *type)
{
    return evr_subscribe_at(w->bus, type, EVR_HANDLER(Ping, on_ping), new_probe(w), NULL, "on_ping",
                            EVR_SITE);
}

/* Returns how many calls took the general path. */
static int send_both_ways(world *w, const evr_type *type, const char *expected)
{
    invoked = 0;
    assert_ok(evr_publish_at(w->bus, EVR_NO_SOURCE, type, &(Ping){1}, EVR_SITE));
    assert_ok(evr_enqueue_at(w->bus, EVR_NO_SOURCE, type, &(Ping){2}, EVR_SITE));
    assert_swap(w, expected);
    return invoked;
}

static void a_type_with_no_loop_or_another_versions_is_invoked(void **state)
{
    world *w = *state;
    listen_as(w, counted_ping(0));
    listen_as(w, counted_ping(EVR_CALLS_VERSION_ + 1));
    assert_int_equal(send_both_ways(w, EVR_TYPE(Ping), "a1 b1 a2 b2 "), 4);
}

static void such_a_type_reaches_listeners_that_have_a_loop(void **state)
{
    world *w = *state;
    listen_as(w, counted_ping(EVR_CALLS_VERSION_));
    for (int round = 0; round < 2; round++) {
        assert_int_equal(send_both_ways(w, counted_ping(0), "a1 a2 "), 0);
        assert_int_equal(send_both_ways(w, counted_ping(EVR_CALLS_VERSION_ + 1), "a1 a2 "), 0);
    }
}

static void the_fast_path_returns_once_slow_listeners_have_gone(void **state)
{
    world *w = *state;
    const evr_type *type = counted_ping(EVR_CALLS_VERSION_);
    for (int i = 0; i < 3; i++)
        listen_as(w, type);
    add_probe(w, .once = true, .priority = 1);
    assert_int_equal(send_both_ways(w, type, "d1 a1 b1 c1 a2 b2 c2 "), 3);
    assert_int_equal(send_both_ways(w, type, "a1 b1 c1 a2 b2 c2 "), 0);
}

static int released;

static void count_release(void *user)
{
    (void)user;
    released++;
}

static void then_publish_pong(probe *self, int value)
{
    assert_int_equal(released, 0);
    assert_ok(evr_publish(self->world->bus, Pong, &(Pong){value}));
    assert_int_equal(released, 1);
}

/* Which path an event takes can depend on addresses, and a replay must release at the same place.
 */
static void a_looped_event_releases_what_was_removed_before_it(void **state)
{
    world *w = *state;
    add_probe(w, .once = true, .release = count_release);
    add_probe(w, 0)->then = then_publish_pong;
    evr_subscribe(w->bus, Pong, on_pong, new_probe(w));
    publish_ping(w, 1);
    assert_log(w, "a1 b1 c1 ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_type_with_no_loop_or_another_versions_is_invoked),
        WORLD_TEST(such_a_type_reaches_listeners_that_have_a_loop),
        WORLD_TEST(the_fast_path_returns_once_slow_listeners_have_gone),
        WORLD_TEST(a_looped_event_releases_what_was_removed_before_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
