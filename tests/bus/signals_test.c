/* Inputs from a signal handler, which may have interrupted malloc or the bus itself. */
#include "bus/bus_internal.h"
#include "tests/bus/probes.h"
#include "tests/support/allocations.h"

#include <signal.h>

enum {
    POSTS = 1000
};

static evr_bus *bus;
static volatile sig_atomic_t posted;

static void post(int number)
{
    (void)number;
    /* NOLINTNEXTLINE(bugprone-signal-handler): that it is safe is what is tested */
    if (evr_input(bus, Ping, &(Ping){posted}) == EVR_OK)
        posted++;
}

static void expect_in_order(const Ping *ping, void *received)
{
    assert_int_equal(ping->value, (*(int *)received)++);
}

/* Ping was registered with another file's description, and the bus has yet to meet this one's. */
static void a_signal_handler_posts_with_no_lock_and_no_malloc(void **state)
{
    bus = ((world *)*state)->bus;
    const size_t allocations = allocation_count();
    evr_mutex_lock(&bus->inbox.lock);
    for (int i = 0; i < POSTS; i++) {
        signal(SIGTERM, post);
        raise(SIGTERM);
    }
    signal(SIGTERM, SIG_DFL);
    evr_mutex_unlock(&bus->inbox.lock);
    assert_int_equal(allocation_count(), allocations);

    int received = 0;
    evr_subscribe(bus, Ping, expect_in_order, &received);
    assert_ok(evr_dispatch(bus));
    assert_int_equal(received, POSTS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_signal_handler_posts_with_no_lock_and_no_malloc),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
