/* What a session is told, and in what order. */
#include "bus/bus_internal.h"
#include "bus/session_access.h"
#include "tests/bus/probes.h"

static evr_buffer told;
static uint64_t waiting_events;

#define TELL(...) evr_buffer_printf(&told, __VA_ARGS__)
#define assert_told(expected)                                                                      \
    do {                                                                                           \
        assert_string_equal(evr_buffer_text(&told), expected);                                     \
        evr_buffer_clear(&told);                                                                   \
    } while (0)

static void tell_event(const evr_posting *posting)
{
    if (!posting->slots) {
        TELL("now( ");
        return;
    }
    posting->slots->recorder = ++waiting_events;
    TELL(posting->first_slots ? "new%d<%d " : "new%d ", (int)waiting_events,
         posting->first_slots ? (int)posting->first_slots->recorder : 0);
}

static void tell(evr_record *record)
{
    static const char *const outcomes[] = {"", "returned ", "consumed ", "stopped ", "aborted "};
    evr_name *bus = record->names.bus;
    const char *name = evr_name_text(record->names.name);
    TELL("%s", outcomes[record->outcome]);
    switch (record->kind) {
    case EVR_RECORD_BUS:
        if (record->bus_change == EVR_BUS_CLOSED)
            TELL("close:%s ", bus->text);
        break;
    case EVR_RECORD_REGISTER:
        assert_ptr_equal(evr_bus_find_type(bus, record->type->layout->name), record->type);
        TELL("%s ", record->type->layout->name);
        break;
    case EVR_RECORD_SUBSCRIBE:
        TELL("+%s ", name);
        break;
    case EVR_RECORD_UNSUBSCRIBE:
        TELL("-%s:%d ", name, record->removal);
        break;
    case EVR_RECORD_SOURCE:
        assert_ptr_equal(evr_bus_find_source(bus, record->names.source->text),
                         record->names.source);
        TELL("%s:%d ", record->names.source->text, record->change);
        break;
    case EVR_RECORD_EVENT:
        tell_event(&record->posting);
        break;
    case EVR_RECORD_DELAY:
        TELL("%s:%d ", evr_delay_kind_name(record->delay_kind), (int)record->number);
        break;
    case EVR_RECORD_CANCEL:
        TELL("cancel%d ", (int)record->posting.slots->recorder);
        break;
    case EVR_RECORD_DELIVER:
        TELL("%d( ", (int)record->posting.slots->recorder);
        break;
    case EVR_RECORD_CALL:
        TELL("%s ", name);
        break;
    case EVR_RECORD_SWAP:
        TELL("[ ");
        break;
    case EVR_RECORD_END:
        TELL(record->span == EVR_SPAN_SWAP ? "]%d " : ") ", (int)record->left);
        break;
    case EVR_RECORD_FRAME:
        TELL("%s", record->totals.by_dispatch ? "| " : "|| ");
        break;
    case EVR_RECORD_FAILURE:
        TELL("%s %s %.*s ", bus->text, evr_status_name(record->failure), (int)record->data.size,
             (const char *)record->data.data);
        break;
    case EVR_RECORD_READ:
        TELL("%s=%d ", name, (int)record->read.bits);
        break;
    default:
        fail_msg("a bus reported a record of kind %d", record->kind);
    }
}

static int set_up(void **state)
{
    const int failure = world_set_up(state);
    waiting_events = 0;
    static const evr_hook_table hooks = {
        .observer = tell, .event = tell, .deliver = tell, .call = tell, .delivery_end = tell};
    evr_hooks = &hooks;
    return failure;
}

static int tear_down(void **state)
{
    evr_hooks = NULL;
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
    assert_told(
        "new1 every_ns:5 evr.time=0 [ evr.time=5 1( ) ]0 | [ evr.time=10 new2<1 2( ) ]0 | cancel1 "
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
    evr_bus_report_setup(&w->bus->name, tell);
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

#define HOOKS_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        HOOKS_TEST(a_swap_says_how_many_live_events_it_left),
        HOOKS_TEST(a_repeating_timers_firings_point_to_its_first),
        HOOKS_TEST(each_call_ends_with_its_outcome),
        HOOKS_TEST(a_late_session_meets_types_then_sources_from_the_root_then_listeners),
        HOOKS_TEST(the_session_hears_of_a_loop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
