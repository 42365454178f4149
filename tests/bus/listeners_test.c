#include "tests/bus/probes.h"

#include <stdlib.h>

static void handlers_run_by_priority_then_age_however_they_subscribed(void **state)
{
    world *w = *state;
    evr_watch(w->bus, EVR_EVERYTHING, on_any, new_probe(w));
    add_probe(w, 0);
    evr_watch(w->bus, GAME, on_any, new_probe(w));
    add_probe(w, .priority = INT32_MIN);
    evr_watch_with(w->bus, GAME, on_any, new_probe(w), .priority = 5);
    add_probe(w, .priority = INT32_MAX);
    publish_ping(w, 1);
    assert_log(w, "f1 e1 a1 b1 c1 d1 ");
}

static void a_watcher_hears_its_categories_once_even_in_later_types(void **state)
{
    world *w = *state;
    evr_watch(w->bus, SOUND, on_any, new_probe(w));
    evr_watch(w->bus, GAME | SOUND, on_any, new_probe(w));
    evr_watch(w->bus, EVR_EVERYTHING, on_any, new_probe(w));
    publish_ping(w, 1);
    evr_publish(w->bus, Pong, &(Pong){2});
    evr_publish(w->bus, Note, &(Note){0});
    assert_log(w, "b1 c1 a2 b2 c2 c0 ");

    static const evr_type late = {.name = "Late", .size = 1, .alignment = 1};
    assert_ok(evr_register_at(w->bus, &late, &(evr_type_options){.categories = GAME}, NULL));
    assert_ok(evr_publish_at(w->bus, EVR_NO_SOURCE, &late, "", NULL));
    assert_log(w, "b0 c0 ");
}

static void a_consumed_event_goes_no_further(void **state)
{
    world *w = *state;
    add_probe(w, 0);
    add_probe(w, 0)->then = then_consume;
    add_probe(w, 0);
    publish_ping(w, 1);
    enqueue_ping(w, 2);
    assert_swap(w, "a1 b1 a2 b2 ");
    assert_refused(w, evr_consume(w->bus), EVR_ERROR_STATE, "no handler");
    assert_null(evr_current(w->bus).type);
}

static void then_publish_next(probe *self, int value)
{
    if (value < 3)
        publish_ping(self->world, value + 1);
}

static void a_one_shot_listener_is_gone_before_it_runs(void **state)
{
    world *w = *state;
    probe *once = add_probe(w, .once = true);
    once->then = then_publish_next;
    add_probe(w, 0);
    publish_ping(w, 1);
    assert_log(w, "a1 b2 b1 ");
    assert_false(evr_is_subscribed(w->bus, once->listener));
}

static void an_identical_subscription_is_the_first_one(void **state)
{
    world *w = *state;
    probe *first = add_probe(w, .tag = 7);
    assert_int_equal(evr_subscribe_with(w->bus, Ping, on_ping, first, .tag = 7).id,
                     first->listener.id);
    publish_ping(w, 1);
    assert_int_not_equal(evr_subscribe_with(w->bus, Ping, on_ping, first, .tag = 8).id,
                         first->listener.id);
    publish_ping(w, 2);
    assert_log(w, "a1 a2 a2 ");
}

static void removal_by_description_needs_the_same_tag(void **state)
{
    world *w = *state;
    probe *tagged = add_probe(w, .tag = 7), *watcher = new_probe(w);
    evr_watch(w->bus, GAME, on_any, watcher);
    assert_refused(w, evr_unsubscribe_handler(w->bus, Ping, on_ping, tagged), EVR_ERROR_NOT_FOUND,
                   "tag");
    assert_refused(w, evr_unwatch(w->bus, SOUND, on_any, watcher), EVR_ERROR_NOT_FOUND, "tag");
    publish_ping(w, 1);
    assert_int_equal(tagged->event.tag, 7);
    assert_ok(evr_unsubscribe_handler_with(w->bus, Ping, on_ping, tagged, .tag = 7));
    assert_ok(evr_unwatch(w->bus, GAME, on_any, watcher));
    publish_ping(w, 2);
    assert_log(w, "a1 b1 ");
}

static void a_stale_or_forged_handle_is_an_error(void **state)
{
    world *w = *state;
    const evr_listener stale = add_probe(w, 0)->listener;
    assert_ok(evr_unsubscribe(w->bus, stale));
    const evr_listener live = add_probe(w, 0)->listener;
    evr_bus *other = evr_bus_create("other");
    evr_register(other, Ping);
    const evr_listener bad[] = {stale,
                                {0},
                                {1},
                                {UINT64_MAX},
                                {live.id + 1},
                                {evr_source_create(w->bus, "source", EVR_NO_SOURCE).id},
                                evr_subscribe(other, Ping, on_ping, NULL)};
    evr_bus_destroy(other);
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        assert_refused(w, evr_unsubscribe(w->bus, bad[i]), EVR_ERROR_HANDLE, "removed");
    publish_ping(w, 1);
    assert_log(w, "b1 ");
}

static void an_owner_loses_all_its_listeners_and_no_others(void **state)
{
    world *w = *state;
    const int mine = 0, yours = 0;
    add_probe(w, .owner = &mine);
    add_probe(w, .owner = &yours);
    evr_watch_with(w->bus, GAME, on_any, new_probe(w), .owner = &mine);
    add_probe(w, 0);
    assert_ok(evr_unsubscribe_owner(w->bus, &mine));
    assert_ok(evr_unsubscribe_owner(w->bus, &mine));
    assert_refused(w, evr_unsubscribe_owner(w->bus, NULL), EVR_ERROR_ARGUMENT, "NULL");
    publish_ping(w, 1);
    assert_log(w, "b1 d1 ");
}

static void then_remove_and_free_other(probe *self, int value)
{
    (void)value;
    assert_ok(evr_unsubscribe(self->world->bus, self->other->listener));
    free(self->other);
}

static void a_listener_removed_and_freed_mid_dispatch_is_never_touched(void **state)
{
    world *w = *state;
    probe *first = add_probe(w, 0);
    first->then = then_remove_and_free_other;
    first->other = malloc(sizeof(probe));
    *first->other = (probe){.world = w, .name = 'x'};
    first->other->listener = evr_subscribe(w->bus, Ping, on_ping, first->other);
    add_probe(w, 0);
    publish_ping(w, 1);
    assert_log(w, "a1 b1 ");
}

static void then_add_two_and_publish(probe *self, int value)
{
    self->then = NULL;
    add_probe(self->world, .priority = 1);
    add_probe(self->world, .priority = -1);
    publish_ping(self->world, value + 1);
}

static void a_listener_added_mid_dispatch_starts_with_the_next_event(void **state)
{
    world *w = *state;
    add_probe(w, 0)->then = then_add_two_and_publish;
    add_probe(w, 0);
    publish_ping(w, 1);
    assert_log(w, "a1 c2 a2 b2 d2 b1 ");
}

static void log_release(void *self)
{
    on_ping(&(Ping){-1}, self);
}

static void then_remove_self(probe *self, int value)
{
    self->then = NULL;
    assert_ok(evr_unsubscribe(self->world->bus, self->listener));
    evr_publish(self->world->bus, Pong, &(Pong){0});
    on_ping(&(Ping){value + 1}, self);
}

static void release_waits_until_the_handler_has_returned(void **state)
{
    world *w = *state;
    add_probe(w, .release = log_release)->then = then_remove_self;
    add_probe(w, .release = log_release);
    publish_ping(w, 1);
    assert_log(w, "a1 a2 b1 a-1 ");
    assert_ok(evr_bus_destroy(w->bus));
    w->bus = NULL;
    assert_log(w, "b-1 ");
}

static void an_unregistered_type_is_rejected_everywhere(void **state)
{
    world *w = *state;
    evr_bus_destroy(w->bus);
    w->bus = evr_bus_create("empty");
    const Ping ping = {1};
    const char *const words = "Ping is not registered on bus \"empty\"";
    assert_refused(w, evr_publish(w->bus, Ping, &ping), EVR_ERROR_UNREGISTERED, words);
    assert_contains(evr_bus_error(w->bus)->message, "listeners_test.c:");
    assert_refused(w, evr_enqueue(w->bus, Ping, &ping), EVR_ERROR_UNREGISTERED, words);
    assert_refused(w, evr_input(w->bus, Ping, &ping), EVR_ERROR_UNREGISTERED, words);
    assert_no_handle(w, evr_schedule(w->bus, EVR_NEXT_SWAP, Ping, &ping), EVR_ERROR_UNREGISTERED,
                     words);
    assert_no_handle(w, evr_subscribe(w->bus, Ping, on_ping, w), EVR_ERROR_UNREGISTERED, words);
}

static void one_name_cannot_be_two_types(void **state)
{
    world *w = *state;
    static evr_type impostor;
    impostor = *EVR_TYPE(Note);
    impostor.name = "Ping";
    const char *const words = "Ping is registered with other fields";
    assert_refused(w, evr_register_at(w->bus, &impostor, NULL, NULL), EVR_ERROR_CONFLICT, words);
    assert_refused(w, evr_publish_at(w->bus, EVR_NO_SOURCE, &impostor, &(Note){0}, NULL),
                   EVR_ERROR_CONFLICT, words);
    assert_refused(w, evr_input_at(w->bus, EVR_NO_SOURCE, &impostor, &(Note){0}, NULL),
                   EVR_ERROR_CONFLICT, words);
    assert_ok(evr_register_with(w->bus, Ping, .categories = GAME));
    assert_refused(w, evr_register(w->bus, Ping), EVR_ERROR_CONFLICT, "other options");
}

static void bad_arguments_are_named(void **state)
{
    world *w = *state;
    const evr_status bad = EVR_ERROR_ARGUMENT;
    char long_name[EVR_NAME_MAX + 2] = {0};
    memset(long_name, 'n', EVR_NAME_MAX + 1);
    assert_null(evr_bus_create(NULL));
    assert_null(evr_bus_create(long_name));
    assert_null(evr_bus_create_with("deep", .depth_limit = EVR_MAX_DEPTH_LIMIT + 1));
    assert_int_equal(evr_publish(NULL, Ping, &(Ping){0}), bad);
    assert_int_equal(evr_enqueue(NULL, Ping, &(Ping){0}), bad);
    assert_int_equal(evr_input(NULL, Ping, &(Ping){0}), bad);
    assert_int_equal(evr_dispatch(NULL), bad);
    assert_refused(w, evr_register_at(w->bus, NULL, NULL, NULL), bad, "type");
    assert_refused(w, evr_publish_at(w->bus, EVR_NO_SOURCE, NULL, w, NULL), bad, "type");
    assert_refused(w, evr_publish(w->bus, Ping, (const Ping *)NULL), bad, "payload");
    assert_no_handle(w, evr_watch(w->bus, GAME, NULL, w), bad, "handler");
    assert_no_handle(w, evr_watch(w->bus, 0, on_any, w), bad, "EVR_EVERYTHING");
    assert_no_handle(w, evr_watch_with(w->bus, GAME, on_any, w, .capture = true), bad, "source");
    assert_no_handle(w, evr_watch_with(w->bus, GAME, on_any, w, .name = long_name),
                     EVR_ERROR_TOO_LARGE, "longer than 1024");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(handlers_run_by_priority_then_age_however_they_subscribed),
        WORLD_TEST(a_watcher_hears_its_categories_once_even_in_later_types),
        WORLD_TEST(a_consumed_event_goes_no_further),
        WORLD_TEST(a_one_shot_listener_is_gone_before_it_runs),
        WORLD_TEST(an_identical_subscription_is_the_first_one),
        WORLD_TEST(removal_by_description_needs_the_same_tag),
        WORLD_TEST(a_stale_or_forged_handle_is_an_error),
        WORLD_TEST(an_owner_loses_all_its_listeners_and_no_others),
        WORLD_TEST(a_listener_removed_and_freed_mid_dispatch_is_never_touched),
        WORLD_TEST(a_listener_added_mid_dispatch_starts_with_the_next_event),
        WORLD_TEST(release_waits_until_the_handler_has_returned),
        WORLD_TEST(an_unregistered_type_is_rejected_everywhere),
        WORLD_TEST(one_name_cannot_be_two_types),
        WORLD_TEST(bad_arguments_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
