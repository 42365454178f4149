/* Handlers that switch to another stack of the same thread. */
#include "tests/bus/probes.h"

#ifdef _WIN32
#include <windows.h>
#else
#include <ucontext.h>
#endif

enum {
    FIBERS = 3,
    STACK_BYTES = 256 << 10
};

#ifdef _WIN32

typedef struct context {
    void *fiber;
    void (*body)(int number);
    int number;
    struct context *after;
} context;

static void switch_context(context *from, const context *to)
{
    if (!from->fiber)
        from->fiber = ConvertThreadToFiber(NULL);
    SwitchToFiber(to->fiber);
}

static void WINAPI run_context(void *given)
{
    context *self = given;
    self->body(self->number);
    switch_context(self, self->after);
}

/* Windows allocates the stacks itself, each in the lowest gap. They are all made at the start so
 * that they lie in order, as the last test needs, and a later fiber gets the one just freed. */
static void make_context(context *self, int stack, void (*body)(int), int number, context *after)
{
    static void *fibers[FIBERS];
    for (int i = 0; i < FIBERS; i++)
        if (!fibers[i])
            fibers[i] = CreateFiber(STACK_BYTES, run_context, NULL);
    DeleteFiber(fibers[stack]);
    fibers[stack] = CreateFiber(STACK_BYTES, run_context, self);
    *self = (context){fibers[stack], body, number, after};
}

#else

typedef ucontext_t context;
#define switch_context swapcontext

static void make_context(context *self, int stack, void (*body)(int), int number, context *after)
{
    static char stacks[FIBERS][STACK_BYTES];
    getcontext(self);
    self->uc_stack = (stack_t){.ss_sp = stacks[stack], .ss_size = STACK_BYTES};
    self->uc_link = after;
    makecontext(self, (void (*)(void))body, 1, number);
}

#endif

typedef struct fiber {
    context context;
    evr_status status;
    int seen, seen_as_current; /* after its handler was resumed */
    evr_source seen_target;
    int later_calls;
} fiber;

static struct {
    evr_bus *bus;
    bool queues;
    context scheduler;
    fiber fibers[FIBERS];
    int releases;
} run;

static void yield_once(const Ping *ping, void *user)
{
    (void)user;
    fiber *self = &run.fibers[ping->value];
    switch_context(&self->context, &run.scheduler);
    const evr_event event = evr_current(run.bus);
    const Ping *current = evr_event_as(&event, Ping);
    self->seen = ping->value;
    self->seen_target = event.target;
    self->seen_as_current = current ? current->value : -1;
}

static void count_later_call(const Ping *ping, void *user)
{
    (void)user;
    run.fibers[ping->value].later_calls++;
}

static void count_release(void *user)
{
    (void)user;
    run.releases++;
}

static void send_ping(int number)
{
    if (run.queues)
        evr_enqueue(run.bus, Ping, &(Ping){number});
    run.fibers[number].status =
        run.queues ? evr_dispatch(run.bus) : evr_publish(run.bus, Ping, &(Ping){number});
}

static void resume(int number)
{
    switch_context(&run.scheduler, &run.fibers[number].context);
}

static void start_on(int stack, void (*body)(int number), int number)
{
    fiber *self = &run.fibers[number];
    *self = (fiber){.seen = -1};
    make_context(&self->context, stack, body, number, &run.scheduler);
    resume(number);
}

static void start(int number)
{
    start_on(number, send_ping, number);
}

static evr_listener add_listeners(const world *w)
{
    run.bus = w->bus;
    run.releases = 0;
    evr_subscribe_with(w->bus, Ping, count_later_call, NULL, .priority = -1);
    return evr_subscribe_with(w->bus, Ping, yield_once, NULL, .release = count_release);
}

static void assert_ended(int number, evr_status status)
{
    const fiber *self = &run.fibers[number];
    assert_int_equal(self->seen, number);
    assert_int_equal(self->seen_as_current, number);
    assert_int_equal(self->status, status);
    assert_int_equal(self->later_calls, status == EVR_OK);
}

static void handlers_that_return_in_reverse_order_just_work(void **state)
{
    add_listeners(*state);
    for (int queues = 0; queues < 2; queues++) {
        run.queues = queues;
        start(1);
        start(0);
        resume(0);
        resume(1);
        assert_ended(0, EVR_OK);
        assert_ended(1, EVR_OK);
    }
}

static void an_overtaken_handler_keeps_its_event_and_its_call_fails(void **state)
{
    world *w = *state;
    add_listeners(w);
    for (int queues = 0; queues < 2; queues++) {
        run.queues = queues;
        start(0);
        start(1);
        resume(0);
        assert_ended(0, EVR_OK);
        /* These take the places of the first two. */
        start(0);
        start(2);
        resume(1);
        assert_ended(1, EVR_ERROR_STATE);
        assert_error(w, EVR_ERROR_STATE, "its handler yield_once switched fibers");
        resume(2);
        resume(0);
        assert_ended(2, EVR_OK);
        assert_ended(0, EVR_OK);
        assert_null(evr_current(w->bus).type);
    }
}

static void send_to_unit(int number)
{
    run.fibers[number].status =
        evr_publish_to(run.bus, evr_source_find(run.bus, "unit"), Ping, &(Ping){number});
}

static void an_overtaken_handler_keeps_its_target_from_the_next_event(void **state)
{
    add_listeners(*state);
    const evr_source unit = evr_source_create(run.bus, "unit", EVR_NO_SOURCE);
    run.queues = false;
    start(0);
    start_on(1, send_to_unit, 1);
    resume(0);
    start(0);
    start(2);
    resume(1);
    resume(2);
    resume(0);
    assert_ended(1, EVR_ERROR_STATE);
    assert_int_equal(run.fibers[1].seen_target.id, unit.id);
    assert_int_equal(run.fibers[2].seen_target.id, 0);
}

static void an_overtaken_listener_is_not_released_until_it_returns(void **state)
{
    world *w = *state;
    const evr_listener listener = add_listeners(w);
    start(0);
    start(1);
    assert_ok(evr_unsubscribe(w->bus, listener));
    resume(0);
    assert_int_equal(run.releases, 0);
    resume(1);
    assert_int_equal(run.releases, 1);
}

/* After a call, so that it does not become a jump. */
#define KEEP_FRAME() __asm__ volatile("")

static void restore_and_send(int number)
{
    evr_bus_restore(run.bus);
    void (*volatile const call)(int) = send_ping;
    call(number);
    KEEP_FRAME();
}

static void send_from_deeper(int number)
{
    volatile char depth[256];
    depth[0] = 0;
    evr_publish(run.bus, Ping, &(Ping){number + depth[0]});
    KEEP_FRAME();
}

/* Starting again on a fiber's stack leaves its handler as a longjmp would. */
static void a_handler_that_was_left_under_another_fibers_is_not_taken_for_a_later_one(void **state)
{
    add_listeners(*state);
    for (int way = 0; way < 4; way++) {
        run.queues = way & 1;
        start_on(0, way & 2 ? send_from_deeper : restore_and_send, 0);
        start(1);
        start_on(0, restore_and_send, 2);
        resume(1);
        resume(2);
        assert_ended(2, EVR_ERROR_STATE);
        start_on(0, restore_and_send, 0);
        resume(0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(handlers_that_return_in_reverse_order_just_work),
        WORLD_TEST(an_overtaken_handler_keeps_its_event_and_its_call_fails),
        WORLD_TEST(an_overtaken_handler_keeps_its_target_from_the_next_event),
        WORLD_TEST(an_overtaken_listener_is_not_released_until_it_returns),
        WORLD_TEST(a_handler_that_was_left_under_another_fibers_is_not_taken_for_a_later_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
