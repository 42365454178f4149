/* Sleeping until a bus has work. */
#include "tests/bus/probes.h"

#include <pthread.h>
#include <signal.h>
#ifdef _WIN32
#include <windows.h>
#else
#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#endif

enum {
    PATIENCE_MS = 60000,
    HOUR_MS = 3600000,
    ROUND_TRIPS = 2000
};

static bool is_readable(evr_bus *bus, int timeout_ms)
{
#ifdef _WIN32
    return WaitForSingleObject(LongToHandle(evr_bus_fd(bus)), timeout_ms) == WAIT_OBJECT_0;
#else
    return poll(&(struct pollfd){evr_bus_fd(bus), POLLIN, 0}, 1, timeout_ms) == 1;
#endif
}

#define assert_work(w, expected)                                                                   \
    do {                                                                                           \
        assert_int_equal(is_readable((w)->bus, 0), expected);                                      \
        assert_int_equal(evr_wait((w)->bus, 0), expected);                                         \
        assert_int_equal(evr_bus_timeout_ns((w)->bus) == 0, expected);                             \
    } while (0)

static void each_kind_of_work_shows_until_it_is_dispatched(void **state)
{
    world *w = *state;
    add_probe(w, 0);
    for (int round = 0; round < 8; round++) {
        assert_work(w, false);
        if (round % 4 == 0)
            enqueue_ping(w, 1);
        else if (round % 4 == 1)
            evr_input(w->bus, Ping, &(Ping){1});
        else
            evr_schedule(w->bus, round % 4 == 2 ? EVR_NEXT_SWAP : EVR_AFTER_NS(0), Ping,
                         &(Ping){1});
        assert_work(w, true);
        assert_swap(w, "a1 ");
    }
    publish_ping(w, 1);
    assert_work(w, false);
}

static void then_enqueue_once(probe *self, int value)
{
    if (value == 1)
        enqueue_ping(self->world, 3);
}

static void what_a_swap_leaves_is_work(void **state)
{
    world *w = *state;
    add_probe(w, 0)->then = then_enqueue_once;
    enqueue_ping(w, 2);
    enqueue_ping(w, 1);
    assert_work(w, true);
    assert_ok(evr_dispatch_with(w->bus, .max_events = 1));
    assert_work(w, true);
    assert_swap(w, "a2 a1 ");
    assert_work(w, true);
    assert_swap(w, "a3 ");
    assert_work(w, false);
    assert_ok(evr_cancel(w->bus, evr_schedule(w->bus, EVR_NEXT_SWAP, Ping, &(Ping){1})));
    assert_work(w, false);
}

static void the_timeout_is_the_time_to_the_first_timer(void **state)
{
    world *w = *state;
    assert_true(evr_bus_timeout_ns(w->bus) == EVR_FOREVER);
    assert_int_equal(evr_bus_timeout_ms(w->bus), -1);
    evr_schedule(w->bus, EVR_AFTER_NS(UINT64_MAX / 2), Ping, &(Ping){1});
    assert_int_equal(evr_bus_timeout_ms(w->bus), INT32_MAX);
    evr_schedule(w->bus, EVR_AFTER_MS(9), Ping, &(Ping){1});
    const evr_ticket first = evr_schedule(w->bus, EVR_AFTER_MS(3), Ping, &(Ping){1});
    w->now_ns += 1500000;
    assert_int_equal(evr_bus_timeout_ns(w->bus), 1500000);
    assert_int_equal(evr_bus_timeout_ms(w->bus), 2);
    assert_ok(evr_cancel(w->bus, first));
    assert_int_equal(evr_bus_timeout_ns(w->bus), 7500000);
    w->now_ns += 8000000;
    assert_int_equal(evr_bus_timeout_ms(w->bus), 0);
}

static void a_timer_wakes_the_descriptor_and_the_wait(void **state)
{
    world *w = *state;
    evr_bus_destroy(w->bus);
    w->bus = evr_bus_create("real time");
    evr_register(w->bus, Ping);
    add_probe(w, 0);
    evr_schedule(w->bus, EVR_AFTER_MS(HOUR_MS), Ping, &(Ping){9});
    assert_false(evr_wait(w->bus, 1000));
    evr_schedule(w->bus, EVR_AFTER_MS(1), Ping, &(Ping){1});
    assert_true(evr_wait(w->bus, EVR_FOREVER));
    assert_swap(w, "a1 ");
    assert_work(w, false);
    evr_schedule(w->bus, EVR_AFTER_MS(1), Ping, &(Ping){2});
    assert_true(is_readable(w->bus, PATIENCE_MS));
    assert_swap(w, "a2 ");
    assert_work(w, false);
}

static void a_frame_timer_is_work_once_its_frames_have_ended(void **state)
{
    world *w = *state;
    evr_schedule(w->bus, EVR_AFTER_FRAMES(2), Ping, &(Ping){1});
    evr_frame();
    assert_work(w, false);
    evr_frame();
    assert_work(w, true);
}

static void count(const Ping *ping, void *seen)
{
    (void)ping;
    ++*(int *)seen;
}

static void answer(const Ping *ping, void *other_bus)
{
    evr_input(other_bus, Ping, ping);
}

typedef struct rally {
    evr_bus *bus;
    int seen;
} rally;

static void *answer_all(void *argument)
{
    rally *remote = argument;
    evr_bus_adopt(remote->bus);
    while (remote->seen < ROUND_TRIPS && is_readable(remote->bus, PATIENCE_MS))
        evr_dispatch(remote->bus);
    evr_bus_destroy(remote->bus);
    return NULL;
}

/* The far bus goes as soon as it has its last input, while the poster may still be signalling. */
static void no_post_between_two_sleeping_threads_is_missed(void **state)
{
    world *w = *state;
    rally remote = {evr_bus_create("far"), 0};
    int seen = 0;
    evr_register(remote.bus, Ping);
    evr_subscribe(remote.bus, Ping, count, &remote.seen);
    evr_subscribe(remote.bus, Ping, answer, w->bus);
    evr_subscribe(w->bus, Ping, count, &seen);
    assert_false(is_readable(remote.bus, 0));
    evr_bus_release(remote.bus);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, answer_all, &remote), 0);
    for (int sent = 1; sent <= ROUND_TRIPS; sent++) {
        assert_ok(evr_input(remote.bus, Ping, &(Ping){sent}));
        while (seen < sent) {
            assert_true(evr_wait(w->bus, PATIENCE_MS * UINT64_C(1000000)));
            evr_dispatch(w->bus);
        }
    }
    pthread_join(thread, NULL);
    assert_int_equal(remote.seen, ROUND_TRIPS);
}

static evr_bus *signalled_bus;

static void post_from_handler(int signal)
{
    evr_input(signalled_bus, Ping, &(Ping){signal}); /* NOLINT(bugprone-signal-handler) */
}

static void a_signal_handler_wakes_the_descriptor(void **state)
{
    world *w = *state;
    signalled_bus = w->bus;
    assert_work(w, false);
    signal(SIGTERM, post_from_handler);
    raise(SIGTERM);
    signal(SIGTERM, SIG_DFL);
    assert_work(w, true);
}

#ifndef _WIN32
static void assert_child_succeeds(pid_t child)
{
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static void a_child_has_its_own_descriptor_and_exec_closes_it(void **state)
{
    world *w = *state;
    const int file = evr_bus_fd(w->bus);
    enqueue_ping(w, 1);
    const pid_t child = fork();
    if (!child) {
        const bool had_work = is_readable(w->bus, 0);
        evr_dispatch(w->bus);
        const bool slept = !is_readable(w->bus, 0);
        evr_input(w->bus, Ping, &(Ping){2});
        const bool woke = is_readable(w->bus, 0);
        evr_dispatch(w->bus);
        _exit(!(had_work && slept && woke && evr_bus_fd(w->bus) == file &&
                fcntl(file, F_GETFD) == FD_CLOEXEC));
    }
    assert_child_succeeds(child);
    assert_work(w, true);
    assert_int_equal(fcntl(file, F_GETFD), FD_CLOEXEC);
}

static void a_fork_leaves_alone_a_file_that_has_taken_the_number(void **state)
{
    world *w = *state;
    const int file = evr_bus_fd(w->bus);
    const pid_t child = fork();
    if (!child) {
        int status = 1;
        dup2(open("/dev/null", O_WRONLY), file);
        if (!fork())
            _exit(write(file, "x", 1) != 1 || evr_bus_fd(w->bus) != -1);
        wait(&status);
        _exit(status != 0);
    }
    assert_child_succeeds(child);
}

static void running_out_of_descriptors_is_an_error_that_passes(void **state)
{
    world *w = *state;
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, limit.rlim_max});
    const int refused = evr_bus_fd(w->bus);
    setrlimit(RLIMIT_NOFILE, &limit);
    assert_int_equal(refused, -1);
    assert_error(w, EVR_ERROR_IO, "Too many open files");
    const int file = evr_bus_fd(w->bus);
    assert_true(file >= 0);
    world_reopen(w, (evr_bus_options){0});
    assert_int_equal(fcntl(file, F_GETFD), -1);
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(each_kind_of_work_shows_until_it_is_dispatched),
        WORLD_TEST(what_a_swap_leaves_is_work),
        WORLD_TEST(the_timeout_is_the_time_to_the_first_timer),
        WORLD_TEST(a_timer_wakes_the_descriptor_and_the_wait),
        WORLD_TEST(a_frame_timer_is_work_once_its_frames_have_ended),
        WORLD_TEST(a_signal_handler_wakes_the_descriptor),
#ifndef _WIN32
        WORLD_TEST(a_child_has_its_own_descriptor_and_exec_closes_it),
        WORLD_TEST(a_fork_leaves_alone_a_file_that_has_taken_the_number),
        WORLD_TEST(running_out_of_descriptors_is_an_error_that_passes),
#endif
        WORLD_TEST(no_post_between_two_sleeping_threads_is_missed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
