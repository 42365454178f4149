/* A service is forked while the program's other threads may hold locks. */
#include "platform/service.h"

#include "platform/shared.h"
#include "tests/support/testing.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    BLOCK_BYTES = 440,
    BLOCKS = 1000,
    STARTS = 6,
    PATIENCE_S = 20
};

typedef struct progress {
    atomic_int preparations;
    evr_bell has_run;
} progress;

static progress *shared;
static atomic_bool stops;

static void allocate_many(void)
{
    void *volatile blocks[BLOCKS];
    for (size_t i = 0; i < BLOCKS; i++)
        blocks[i] = malloc(BLOCK_BYTES);
    for (size_t i = 0; i < BLOCKS; i++)
        free(blocks[i]);
}

static void allocate_and_ring(void *context)
{
    (void)context;
    allocate_many();
    evr_bell_ring(&shared->has_run);
}

static void assert_runs(void (*prepare)(void))
{
    shared = evr_shared_create(sizeof *shared);
    evr_service service = {.name = "evr-test", .prepare = prepare, .run = allocate_and_ring};
    assert_true(evr_service_start(&service, NULL));
    for (int waits = 0; waits < PATIENCE_S && !shared->has_run; waits++)
        evr_bell_wait(&shared->has_run, 0, 1000000000);
    const bool has_run = shared->has_run;
    if (!has_run)
        kill(service.pid, SIGKILL);
    evr_service_reap(&service);
    evr_shared_destroy(shared, sizeof *shared);
    assert_true(has_run);
}

static void *idle(void *context)
{
    while (!stops)
        usleep(1000);
    return context;
}

static void *keep_allocating(void *context)
{
    while (!stops) {
        allocate_many();
        usleep(100);
    }
    return context;
}

static void assert_runs_beside(void *(*other)(void *), void (*prepare)(void), int starts)
{
    pthread_t thread;
    stops = false;
    assert_int_equal(pthread_create(&thread, NULL, other, NULL), 0);
    for (int i = 0; i < starts; i++)
        assert_runs(prepare);
    stops = true;
    pthread_join(thread, NULL);
}

static void sleep_the_first_time(void)
{
    if (shared->preparations++ == 0)
        pause();
}

static void spin_the_first_time(void)
{
    if (shared->preparations++ == 0)
        for (;;)
            sched_yield();
}

static void one_that_sleeps_on_a_lock_is_started_again(void **state)
{
    (void)state;
    assert_runs_beside(idle, sleep_the_first_time, 1);
}

static void one_that_spins_on_a_lock_is_started_again(void **state)
{
    (void)state;
    assert_runs_beside(idle, spin_the_first_time, 1);
}

static void one_that_has_started_never_meets_a_held_lock_of_the_allocator(void **state)
{
    (void)state;
    /* This leaves blocks in this thread's cache, so that a first malloc takes no lock. */
    free(*(void *volatile[]){malloc(BLOCK_BYTES)});
    assert_runs_beside(keep_allocating, NULL, STARTS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_that_sleeps_on_a_lock_is_started_again),
        cmocka_unit_test(one_that_spins_on_a_lock_is_started_again),
        cmocka_unit_test(one_that_has_started_never_meets_a_held_lock_of_the_allocator),
    };
    return cmocka_run_group_tests_name("services", tests, NULL, NULL);
}
