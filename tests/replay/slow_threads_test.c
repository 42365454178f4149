/* Replays in which a thread is far slower than it was, as on a busy machine, and replays in which
 * the thread that evr keeps waiting is the one that the others need. */
#include "platform/ticks.h"
#include "tests/replay/trial.h"

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>

enum {
    DELAY_NS = 500000000, /* longer than a soft wait */
    POLLS = 200
};

typedef struct Loaded {
    int number;
} Loaded;
EVR_DESCRIBE(Loaded, number);

typedef struct worker {
    const char *name;
    pthread_t thread;
    evr_bus *bus;
    sem_t begin, done;
    int heard;
} worker;

typedef struct scene {
    worker sleeper, poller;
    bool spins;
    int polls; /* that the logic waits for */
    atomic_int polled;
} scene;

static void be_slow_in_replay(const scene *self)
{
    if (!evr_is_replaying())
        return;
    if (!self->spins)
        evr_sleep_ns(DELAY_NS);
    for (const uint64_t end_ns = evr_monotonic_ns() + DELAY_NS;
         self->spins && evr_monotonic_ns() < end_ns;)
        continue;
}

static void on_loaded(const Loaded *loaded, void *user)
{
    ((worker *)user)->heard += loaded->number;
}

static void open_bus(worker *self)
{
    self->bus = evr_bus_create(self->name);
    evr_register(self->bus, Loaded);
    evr_subscribe(self->bus, Loaded, on_loaded, self);
    sem_post(&self->done);
}

static void start(worker *self, const char *name, void *(*run)(void *), scene *all)
{
    self->name = name;
    sem_init(&self->begin, 0, 0);
    sem_init(&self->done, 0, 0);
    pthread_create(&self->thread, NULL, run, all);
    sem_wait(&self->done);
}

static void finish(worker *self)
{
    sem_post(&self->begin);
    pthread_join(self->thread, NULL);
    sem_destroy(&self->begin);
    sem_destroy(&self->done);
}

static void close_bus_when_told(worker *self)
{
    sem_wait(&self->begin);
    evr_bus_destroy(self->bus);
}

/* Its first swap is idle, and its second is the only chance for the post. */
static void *swap_twice(void *context)
{
    worker *self = &((scene *)context)->sleeper;
    open_bus(self);
    for (int i = 0; i < 2; i++) {
        sem_wait(&self->begin);
        evr_dispatch(self->bus);
        EVR_CHECK("heard", self->heard);
        sem_post(&self->done);
    }
    close_bus_when_told(self);
    return NULL;
}

static void start_sleeper(scene *self)
{
    start(&self->sleeper, "sleeper", swap_twice, self);
    sem_post(&self->sleeper.begin);
    sem_wait(&self->sleeper.done);
}

static void *load(void *context)
{
    scene *self = context;
    be_slow_in_replay(self);
    evr_enqueue(self->sleeper.bus, Loaded, &(Loaded){1});
    if (!evr_is_replaying())
        sem_post(&self->sleeper.begin);
    return NULL;
}

static void load_for_sleeper(void *context)
{
    scene *self = context;
    start_sleeper(self);
    pthread_t loader;
    pthread_create(&loader, NULL, load, self);
    if (evr_is_replaying())
        sem_post(&self->sleeper.begin);
    sem_wait(&self->sleeper.done);
    pthread_join(loader, NULL);
    finish(&self->sleeper);
}

static void sleeper_keeps_its_swap_for_a_slow_sender(void **state)
{
    (void)state;
    const char *path = record(load_for_sleeper, &(scene){0});
    for (int spins = 0; spins < 2; spins++) {
        scene again = {.spins = spins};
        assert_matched(replay(path, load_for_sleeper, &again));
        assert_int_equal(again.sleeper.heard, 1);
    }
}

static void *poll_and_swap(void *context)
{
    scene *all = context;
    worker *self = &all->poller;
    open_bus(self);
    while (all->polled < all->polls) {
        evr_dispatch(self->bus);
        all->polled++;
    }
    sem_post(&self->done);
    sem_wait(&self->begin);
    evr_dispatch(self->bus);
    EVR_CHECK("heard", self->heard);
    close_bus_when_told(self);
    return NULL;
}

/* Nothing is posted until the poller has got round its loop that often. */
static void wait_for_poller(void *context)
{
    scene *self = context;
    start(&self->poller, "poller", poll_and_swap, self);
    while (self->spins && self->polled < self->polls)
        sched_yield();
    sem_wait(&self->poller.done);
    evr_enqueue(self->poller.bus, Loaded, &(Loaded){1});
    sem_post(&self->poller.begin);
    finish(&self->poller);
}

static void thread_that_the_sender_waits_for_is_let_go_on(void **state)
{
    (void)state;
    const char *path = record(wait_for_poller, &(scene){.polls = 1});
    for (int spins = 0; spins < 2; spins++)
        assert_matched(replay_with(path, wait_for_poller, &(scene){.polls = 4, .spins = spins},
                                   (evr_replay_options){.hang_timeout_s = 4}));
}

static void wait_for_poller_before_posting_to_sleeper(void *context)
{
    scene *self = context;
    start_sleeper(self);
    if (evr_is_replaying())
        sem_post(&self->sleeper.begin);
    wait_for_poller(self);
    evr_enqueue(self->sleeper.bus, Loaded, &(Loaded){1});
    if (!evr_is_replaying())
        sem_post(&self->sleeper.begin);
    sem_wait(&self->sleeper.done);
    finish(&self->sleeper);
}

static void sleeper_keeps_its_swap_while_a_poller_is_in_the_way(void **state)
{
    (void)state;
    const program run = wait_for_poller_before_posting_to_sleeper;
    assert_matched(
        replay(record(run, &(scene){.polls = POLLS}), run, &(scene){.polls = POLLS + 4}));
}

static void *check_and_linger(void *context)
{
    scene *self = context;
    evr_thread_name("loader");
    EVR_CHECK("first", self->polled++ == 0);
    sem_post(&self->sleeper.done);
    if (self->polled == 1)
        be_slow_in_replay(self);
    return NULL;
}

static void run_namesakes(void *context)
{
    scene *self = context;
    start(&self->sleeper, NULL, check_and_linger, self);
    if (!evr_is_replaying())
        pthread_join(self->sleeper.thread, NULL);
    pthread_t next;
    pthread_create(&next, NULL, check_and_linger, self);
    pthread_join(next, NULL);
    if (evr_is_replaying())
        pthread_join(self->sleeper.thread, NULL);
}

static void thread_waits_for_a_namesake_that_is_slow_to_end(void **state)
{
    (void)state;
    assert_matched(replay(record(run_namesakes, &(scene){0}), run_namesakes, &(scene){0}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sleeper_keeps_its_swap_for_a_slow_sender),
        cmocka_unit_test(thread_that_the_sender_waits_for_is_let_go_on),
        cmocka_unit_test(sleeper_keeps_its_swap_while_a_poller_is_in_the_way),
        cmocka_unit_test(thread_waits_for_a_namesake_that_is_slow_to_end),
    };
    return cmocka_run_group_tests_name("slow threads", tests, NULL, NULL);
}
