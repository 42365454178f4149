/* What a session is told, and in what order. */
#include "bus/seam.h"
#include "bus/state.h"
#include "tests/bus/probes.h"

static evr_buffer told;
static uint64_t notes;

#define TELL(...) evr_buffer_printf(&told, __VA_ARGS__)
#define assert_told(expected)                                                                      \
    do {                                                                                           \
        assert_string_equal(evr_buffer_text(&told), expected);                                     \
        evr_buffer_clear(&told);                                                                   \
    } while (0)

static void bus_closed(evr_seen_bus *bus)
{
    TELL("close:%s ", bus->name);
}

static void registered(evr_seen_bus *bus, evr_seen_type *type)
{
    assert_ptr_equal(evr_seam_find_type(bus, type->layout->name), type);
    TELL("%s ", type->layout->name);
}

static void subscribed(evr_seen_bus *bus, evr_seen_listener *listener)
{
    (void)bus;
    TELL("+%s ", listener->name);
}

static void unsubscribed(evr_seen_bus *bus, evr_seen_listener *listener, evr_removal why,
                         const char *site)
{
    (void)bus, (void)site;
    TELL("-%s:%d ", listener->name, why);
}

static void source_changed(evr_seen_bus *bus, evr_seen_source *source, evr_source_change change,
                           const char *site)
{
    (void)site;
    assert_ptr_equal(evr_seam_find_source(bus, source->name), source);
    TELL("%s:%d ", source->name, change);
}

static void published(const evr_seen_event *event)
{
    if (!event->note) {
        TELL("now( ");
        return;
    }
    event->note->recorder = ++notes;
    TELL(event->first ? "new%d<%d " : "new%d ", (int)notes,
         event->first ? (int)event->first->recorder : 0);
}

static void cancelled(evr_seen_bus *bus, evr_note *note, const char *site)
{
    (void)bus, (void)site;
    TELL("cancel%d ", (int)note->recorder);
}

static void delivering(const evr_seen_event *event)
{
    TELL("%d( ", (int)event->note->recorder);
}

static const char *const outcomes[] = {"", "returned ", "consumed ", "stopped ", "aborted "};

static void calling(evr_seen_listener *listener, evr_seen_source *node, evr_call_phase phase,
                    evr_call_outcome previous)
{
    (void)node, (void)phase;
    TELL("%s%s ", outcomes[previous], listener->name);
}

static void delivered(evr_call_outcome last)
{
    TELL("%s) ", outcomes[last]);
}

static void swap_began(evr_seen_bus *bus, const char *site)
{
    (void)bus, (void)site;
    TELL("[ ");
}

static void swap_ended(evr_seen_bus *bus, uint64_t left)
{
    (void)bus;
    TELL("]%d ", (int)left);
}

static void frame_ended(bool by_dispatch)
{
    TELL("%s", by_dispatch ? "| " : "|| ");
}

static void failed(const char *bus_name, evr_status status, const char *detail, const char *site)
{
    (void)site;
    TELL("%s %s %s ", bus_name, evr_status_name(status), detail);
}

static bool drops_input(const evr_seen_type *type, const void *owner)
{
    (void)type, (void)owner;
    return false;
}

static bool supplies_inputs(evr_seen_bus *bus)
{
    (void)bus;
    return false;
}

static bool serves(evr_seen_read *read)
{
    (void)read;
    return false;
}

static void was_read(const evr_seen_read *read)
{
    TELL("%s=%d ", read->name, (int)read->bits);
}

static const evr_observer teller = {
    .bus_closed = bus_closed,
    .registered = registered,
    .subscribed = subscribed,
    .unsubscribed = unsubscribed,
    .source_changed = source_changed,
    .published = published,
    .cancelled = cancelled,
    .delivering = delivering,
    .calling = calling,
    .delivered = delivered,
    .swap_began = swap_began,
    .swap_ended = swap_ended,
    .frame_ended = frame_ended,
    .failed = failed,
    .drops_input = drops_input,
    .supplies_inputs = supplies_inputs,
    .serves = serves,
    .read = was_read,
};

static int set_up(void **state)
{
    const int failure = world_set_up(state);
    notes = 0;
    evr_seam_observer = &teller;
    return failure;
}

static int tear_down(void **state)
{
    evr_seam_observer = NULL;
    evr_buffer_free(&told);
    return world_tear_down(state);
}

static void a_swap_says_how_many_live_events_it_left(void **state)
{
    world *w = *state;
    enqueue_ping(w, 1);
    const evr_ticket left_over = evr_schedule(w->bus, EVR_NEXT_SWAP, Ping, &(Ping){2});
    evr_input(w->bus, Ping, &(Ping){4});
    evr_cancel(w->bus, evr_schedule(w->bus, EVR_NEXT_SWAP, Ping, &(Ping){3}));
    evr_dispatch_with(w->bus, .max_events = 1);
    assert_told("new1 new2 new3 cancel3 [ new4 1( ) ]2 | ");
    evr_cancel(w->bus, left_over);
    enqueue_ping(w, 5);
    evr_dispatch_with(w->bus, .max_ns = 1);
    assert_told("cancel2 new5 [ 4( ) evr.budget=0 5( ) ]0 | ");
}

static void a_repeating_timers_firings_point_to_its_first(void **state)
{
    world *w = *state;
    const evr_ticket timer = evr_schedule(w->bus, EVR_EVERY_NS(5), Ping, &(Ping){0});
    for (int swap = 0; swap < 2; swap++) {
        w->now_ns += 5;
        evr_dispatch(w->bus);
    }
    evr_cancel(w->bus, timer);
    evr_dispatch(w->bus);
    assert_told("evr.time=0 new1 [ evr.time=5 1( ) ]0 | [ evr.time=10 new2<1 2( ) ]0 | cancel1 "
                "[ ]0 | ");
}

static jmp_buf escape;

static void then_jump(probe *self, int value)
{
    (void)self, (void)value;
    longjmp(escape, 1);
}

static void each_call_ends_with_its_outcome(void **state)
{
    world *w = *state;
    add_probe(w, .name = "a", .once = true);
    probe *second = add_probe(w, .name = "b");
    second->then = then_consume;
    publish_ping(w, 0);
    assert_told("+a +b now( a -a:1 returned b consumed ) ");
    second->then = then_jump;
    enqueue_ping(w, 1);
    enqueue_ping(w, 2);
    if (!setjmp(escape))
        evr_dispatch(w->bus);
    evr_bus_destroy(w->bus);
    w->bus = NULL;
    assert_told("new1 new2 [ 1( b aborted ) ]1 | cancel2 close:test ");
}

static void a_late_session_meets_types_then_sources_from_the_root_then_listeners(void **state)
{
    world *w = *state;
    const evr_source child = evr_source_create(w->bus, "child", EVR_NO_SOURCE);
    const evr_source root = evr_source_create(w->bus, "root", EVR_NO_SOURCE);
    evr_source_create(w->bus, "lone", EVR_NO_SOURCE);
    evr_source_move(w->bus, child, root);
    add_probe(w, .name = "a", .source = child);
    add_probe(w, .name = "b");
    assert_told("child:0 root:0 lone:0 child:1 +a +b ");
    evr_seam_introduce(&w->bus->seen, &teller);
    assert_told("Ping Pong Note root:0 child:0 lone:0 +a +b ");
    evr_enqueue_to(w->bus, child, Ping, &(Ping){0});
    evr_source_destroy(w->bus, root);
    evr_dispatch(w->bus);
    assert_told("new1 -a:3 child:2 root:2 [ cancel1 ]0 | ");
}

static void then_publish_again(probe *self, int value)
{
    evr_publish(self->world->bus, Ping, &(Ping){value});
}

static void the_session_hears_of_a_loop(void **state)
{
    world *w = *state;
    add_probe(w, 0)->then = then_publish_again;
    publish_ping(w, 0);
    assert_contains(evr_buffer_text(&told),
                    "test EVR_ERROR_DEPTH cannot publish: events are nested "
                    "32 deep, in the loop Ping -> on_ping -> Ping;");
}

#define SEAM_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        SEAM_TEST(a_swap_says_how_many_live_events_it_left),
        SEAM_TEST(a_repeating_timers_firings_point_to_its_first),
        SEAM_TEST(each_call_ends_with_its_outcome),
        SEAM_TEST(a_late_session_meets_types_then_sources_from_the_root_then_listeners),
        SEAM_TEST(the_session_hears_of_a_loop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
