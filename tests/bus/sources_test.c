#include "tests/bus/probes.h"

typedef struct tree {
    evr_source root, panel, button;
} tree;

/* a and b capture on the root and panel, c is on the button, and d and e bubble. */
static tree plant(world *w)
{
    tree t = {.root = evr_source_create(w->bus, "root", EVR_NO_SOURCE)};
    t.panel = evr_source_create(w->bus, "panel", t.root);
    t.button = evr_source_create(w->bus, "button", t.panel);
    add_probe(w, .source = t.root, .capture = true);
    add_probe(w, .source = t.panel, .capture = true);
    add_probe(w, .source = t.button);
    add_probe(w, .source = t.panel);
    add_probe(w, .source = t.root);
    return t;
}

#define aim_ping(w, target, value) assert_ok(evr_publish_to((w)->bus, target, Ping, &(Ping){value}))

static void a_listener_on_a_source_hears_only_it_and_gets_its_tag_back(void **state)
{
    world *w = *state;
    char name[] = "window";
    const evr_source window = evr_source_create(w->bus, name, EVR_NO_SOURCE);
    const evr_source camera = evr_source_create(w->bus, "camera", EVR_NO_SOURCE);
    name[0] = '?';
    probe *both = add_probe(w, .source = window, .tag = 10);
    evr_subscribe_with(w->bus, Ping, on_ping, both, .source = camera, .tag = 20);
    aim_ping(w, window, 1);
    assert_int_equal(both->event.tag, 10);
    aim_ping(w, camera, 2);
    assert_int_equal(both->event.tag, 20);
    publish_ping(w, 3);
    assert_log(w, "a1 a2 ");
    assert_string_equal(evr_source_name(w->bus, window), "window");
    assert_int_equal(evr_source_find(w->bus, "camera").id, camera.id);
}

static void an_event_goes_down_to_its_target_and_back_up(void **state)
{
    world *w = *state;
    const tree t = plant(w);
    const probe *before = add_probe(w, .priority = 1);
    evr_watch_with(w->bus, GAME, on_any, new_probe(w), .source = t.button);
    evr_watch_with(w->bus, SOUND, on_any, new_probe(w), .source = t.button);
    aim_ping(w, t.button, 1);
    assert_log(w, "a1 b1 f1 c1 g1 d1 e1 ");
    const evr_phase phases[] = {EVR_PHASE_CAPTURE, EVR_PHASE_CAPTURE, EVR_PHASE_TARGET,
                                EVR_PHASE_BUBBLE, EVR_PHASE_BUBBLE};
    const evr_source nodes[] = {t.root, t.panel, t.button, t.panel, t.root};
    for (size_t i = 0; i < 5; i++) {
        assert_int_equal(w->probes[i].event.phase, phases[i]);
        assert_int_equal(w->probes[i].event.node.id, nodes[i].id);
        assert_int_equal(w->probes[i].event.target.id, t.button.id);
    }
    assert_int_equal(before->event.phase, EVR_PHASE_DIRECT);
}

EVR_DEFINE_EMPTY(Focus);

static void a_type_that_does_not_bubble_is_still_captured(void **state)
{
    world *w = *state;
    const tree t = plant(w);
    evr_register_with(w->bus, Focus, .no_bubble = true);
    evr_watch_with(w->bus, EVR_EVERYTHING, on_any, new_probe(w), .source = t.root, .capture = true);
    evr_watch_with(w->bus, EVR_EVERYTHING, on_any, new_probe(w), .source = t.button);
    evr_watch_with(w->bus, EVR_EVERYTHING, on_any, new_probe(w), .source = t.root);
    assert_ok(evr_publish_to(w->bus, t.button, Focus, &(Focus){0}));
    assert_log(w, "f0 g0 ");
}

static void then_stop(probe *self, int value)
{
    (void)value;
    assert_ok(evr_stop_propagation(self->world->bus));
}

static void stopping_finishes_the_node_and_consuming_does_not(void **state)
{
    world *w = *state;
    const tree t = plant(w);
    add_probe(w, .source = t.button);
    w->probes[2].then = then_stop;
    aim_ping(w, t.button, 1);
    assert_log(w, "a1 b1 c1 f1 ");
    w->probes[2].then = then_consume;
    aim_ping(w, t.button, 2);
    assert_log(w, "a2 b2 c2 ");
}

static void then_destroy_source(probe *self, int value)
{
    (void)value;
    assert_ok(evr_source_destroy(self->world->bus, self->source));
}

static void a_node_destroyed_mid_dispatch_is_skipped(void **state)
{
    world *w = *state;
    const tree t = plant(w);
    w->probes[1].source = t.panel;
    w->probes[1].then = then_destroy_source;
    aim_ping(w, t.button, 1);
    assert_log(w, "a1 b1 e1 ");
    assert_null(evr_source_name(w->bus, t.button));
    assert_false(evr_is_subscribed(w->bus, w->probes[2].listener));
    assert_refused(w, evr_publish_to(w->bus, t.button, Ping, &(Ping){0}), EVR_ERROR_HANDLE,
                   "destroyed");
    assert_refused(w, evr_source_destroy(w->bus, t.panel), EVR_ERROR_HANDLE, "destroyed");
}

static void then_make_source_a_root(probe *self, int value)
{
    (void)value;
    assert_ok(evr_source_move(self->world->bus, self->source, EVR_NO_SOURCE));
}

static void a_move_mid_dispatch_applies_to_the_next_event(void **state)
{
    world *w = *state;
    const tree t = plant(w);
    w->probes[0].source = t.button;
    w->probes[0].then = then_make_source_a_root;
    aim_ping(w, t.button, 1);
    aim_ping(w, t.button, 2);
    assert_log(w, "a1 b1 c1 d1 e1 c2 ");
}

static void a_cycle_is_rejected(void **state)
{
    world *w = *state;
    const tree t = plant(w);
    assert_refused(w, evr_source_move(w->bus, t.root, t.button), EVR_ERROR_CYCLE,
                   "\"root\" under \"button\"");
    assert_refused(w, evr_source_move(w->bus, t.button, t.button), EVR_ERROR_CYCLE, "ancestor");
    assert_int_equal(evr_source_parent(w->bus, t.root).id, 0);
    assert_int_equal(evr_source_parent(w->bus, t.button).id, t.panel.id);
}

static void waiting_events_go_with_their_target_and_not_to_its_namesake(void **state)
{
    world *w = *state;
    const evr_source enemy = evr_source_create(w->bus, "enemy", EVR_NO_SOURCE);
    assert_no_handle(w, evr_source_create(w->bus, "enemy", EVR_NO_SOURCE), EVR_ERROR_CONFLICT,
                     "\"enemy\"");
    add_probe(w, 0);
    assert_ok(evr_enqueue_to(w->bus, enemy, Ping, &(Ping){1}));
    assert_ok(evr_input_to(w->bus, enemy, Ping, &(Ping){2}));
    const evr_ticket timer = evr_schedule_to(w->bus, enemy, EVR_AFTER_NS(0), Ping, &(Ping){3});
    assert_ok(evr_source_destroy(w->bus, enemy));
    assert_false(evr_is_scheduled(w->bus, timer));
    const evr_source namesake = evr_source_create(w->bus, "enemy", EVR_NO_SOURCE);
    assert_ok(evr_input_to(w->bus, namesake, Ping, &(Ping){4}));
    assert_swap(w, "a4 ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_listener_on_a_source_hears_only_it_and_gets_its_tag_back),
        WORLD_TEST(an_event_goes_down_to_its_target_and_back_up),
        WORLD_TEST(a_type_that_does_not_bubble_is_still_captured),
        WORLD_TEST(stopping_finishes_the_node_and_consuming_does_not),
        WORLD_TEST(a_node_destroyed_mid_dispatch_is_skipped),
        WORLD_TEST(a_move_mid_dispatch_applies_to_the_next_event),
        WORLD_TEST(a_cycle_is_rejected),
        WORLD_TEST(waiting_events_go_with_their_target_and_not_to_its_namesake),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
