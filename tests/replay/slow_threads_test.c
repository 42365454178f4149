/* Replays in which a thread is far slower than it was, as on a busy machine, and replays in which
 * the thread that evr keeps waiting is the one that the others need. */
#include "platform/ticks.h"
#include "tests/replay/trial.h"

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>

enum {
    DELAY_NS = 500000000,       /* longer than a soft wait */
    LONG_DELAY_NS = 1300000000, /* and than the verdict waits for threads that are all parked */
    POLL_NS = 1000000,
    POLLS = 200,
    CREW = 3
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
    worker sleeper, poller, pool;
    bool spins, has_changed;
    atomic_bool is_over;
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

static void start(worker *self, const char *name, void *(*run)(void *), void *context)
{
    self->name = name;
    sem_init(&self->begin, 0, 0);
    sem_init(&self->done, 0, 0);
    pthread_create(&self->thread, NULL, run, context);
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

static void *swap_when_told(void *context)
{
    worker *self = context;
    open_bus(self);
    while (sem_wait(&self->begin) == 0 && !self->heard) {
        evr_dispatch(self->bus);
        sem_post(&self->done);
    }
    evr_bus_destroy(self->bus);
    return NULL;
}

static void poll_for_a_swap(worker *self)
{
    sem_post(&self->begin);
    while (sem_trywait(&self->done))
        evr_sleep_ns(POLL_NS);
}

/* In a replay each is woken once more before its post is made. */
static void wake_each_in_turn(void *context)
{
    (void)context;
    static const char *const names[CREW] = {"one", "two", "three"};
    worker crew[CREW] = {0};
    for (int i = 0; i < CREW; i++)
        start(&crew[i], names[i], swap_when_told, &crew[i]);
    for (int round = 0; round <= evr_is_replaying(); round++)
        for (int i = 0; i < CREW; i++)
            poll_for_a_swap(&crew[i]);
    for (int i = 0; i < CREW; i++) {
        evr_enqueue(crew[i].bus, Loaded, &(Loaded){1});
        poll_for_a_swap(&crew[i]);
        finish(&crew[i]);
    }
}

static void waits_in_vain_do_not_add_up_to_a_hang(void **state)
{
    (void)state;
    assert_matched(replay_with(record(wake_each_in_turn, NULL), wake_each_in_turn, NULL,
                               (evr_replay_options){.hang_timeout_s = 4}));
}

/* It outlives the session. */
static void *run_jobs_when_told(void *context)
{
    scene *all = context;
    sem_post(&all->pool.done);
    for (uint64_t key = 0; sem_wait(&all->pool.begin) == 0 && !all->is_over; key++) {
        {
            EVR_JOB("weigh", key);
            EVR_CHECK("key", key);
        }
        sem_post(&all->pool.done);
    }
    return NULL;
}

static void begin_job_past_the_end(scene *self)
{
    start(&self->pool, NULL, run_jobs_when_told, self);
    sem_post(&self->pool.begin);
    sem_wait(&self->pool.done);
    if (evr_is_replaying())
        sem_post(&self->pool.begin);
}

static evr_verdict record_and_replay_with_pool(program run, bool has_changed)
{
    scene first = {0}, again = {.has_changed = has_changed};
    const char *path = record(run, &first);
    first.is_over = true;
    finish(&first.pool);
    const evr_verdict verdict = replay(path, run, &again);
    again.is_over = true;
    finish(&again.pool);
    return verdict;
}

static void *be_slow(void *context)
{
    be_slow_in_replay(context);
    return NULL;
}

static void join_a_slow_thread(void *context)
{
    begin_job_past_the_end(context);
    pthread_t helper;
    pthread_create(&helper, NULL, be_slow, context);
    pthread_join(helper, NULL);
    EVR_CHECK("joined", true);
}

static void waiting_for_a_slow_thread_is_not_waiting_for_late_work(void **state)
{
    (void)state;
    assert_verdict(record_and_replay_with_pool(join_a_slow_thread, false), EVR_MATCHED,
                   "job weigh 1");
}

static void *post_slowly(void *context)
{
    scene *self = context;
    be_slow_in_replay(self);
    evr_enqueue(self->sleeper.bus, Loaded, &(Loaded){1});
    return NULL;
}

static void take_a_slow_post(void *context)
{
    scene *self = context;
    self->sleeper.bus = evr_bus_create("main");
    evr_register(self->sleeper.bus, Loaded);
    begin_job_past_the_end(self);
    pthread_t loader;
    pthread_create(&loader, NULL, post_slowly, self);
    if (!evr_is_replaying())
        pthread_join(loader, NULL);
    evr_dispatch(self->sleeper.bus);
    if (evr_is_replaying())
        pthread_join(loader, NULL);
    if (self->has_changed)
        sem_wait(&self->pool.done);
    EVR_CHECK("taken", true);
    evr_bus_destroy(self->sleeper.bus);
}

static void slow_post_does_not_hide_work_that_the_logic_waits_for(void **state)
{
    (void)state;
    assert_verdict(record_and_replay_with_pool(take_a_slow_post, true), EVR_CANNOT_VERIFY,
                   "job weigh 1 did more");
}

static void *run_job_late(void *context)
{
    sem_post(&((scene *)context)->pool.done);
    if (evr_is_replaying())
        evr_sleep_ns(LONG_DELAY_NS);
    EVR_JOB("save", 0);
    EVR_CHECK("saved", true);
    return NULL;
}

static void *do_more_late(void *context)
{
    evr_thread_name("saver");
    EVR_CHECK("saved", true);
    sem_post(&((scene *)context)->pool.done);
    if (evr_is_replaying()) {
        evr_sleep_ns(LONG_DELAY_NS);
        EVR_CHECK("saved", true);
    }
    return NULL;
}

/* It had ended in the recorded run, though nothing waits for that. */
static void leave_a_thread_running(void *context)
{
    scene *self = context;
    start(&self->pool, NULL, self->has_changed ? do_more_late : run_job_late, self);
    if (!evr_is_replaying())
        finish(&self->pool);
}

static void verdict_waits_for_a_thread_that_is_asleep(void **state)
{
    (void)state;
    for (int has_changed = 0; has_changed < 2; has_changed++) {
        scene first = {.has_changed = has_changed}, again = {.has_changed = has_changed};
        const program run = leave_a_thread_running;
        const evr_verdict verdict = replay(record(run, &first), run, &again);
        finish(&again.pool);
        assert_verdict(verdict, has_changed ? EVR_DIVERGED : EVR_MATCHED,
                       has_changed ? "thread saver" : "matched");
    }
}

static void *crash_in_job(void *context)
{
    scene *self = context;
    EVR_JOB("crash", 0);
    EVR_CHECK("begun", true);
    sem_post(&self->pool.done);
    if (!evr_is_replaying()) {
        sem_wait(&self->pool.begin);
        die();
    }
    be_slow_in_replay(self);
    self->is_over = true;
    return NULL;
}

static void let_a_job_crash(void *context)
{
    scene *self = context;
    start(&self->pool, NULL, crash_in_job, self);
    if (!evr_is_replaying())
        finish(&self->pool);
}

static void verdict_waits_for_a_job_that_is_slow_to_come_to_its_crash(void **state)
{
    (void)state;
    const evr_ending crash = {
        .kind = EVR_END_SIGNAL, .code = SIGSEGV, .flags = EVR_ENDED_ON_OTHER_THREAD};
    scene again = {0};
    replay(record_death(let_a_job_crash, &(scene){0}, false, crash), let_a_job_crash, &again);
    const bool came_to_crash = again.is_over;
    finish(&again.pool);
    assert_true(came_to_crash);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sleeper_keeps_its_swap_for_a_slow_sender),
        cmocka_unit_test(thread_that_the_sender_waits_for_is_let_go_on),
        cmocka_unit_test(sleeper_keeps_its_swap_while_a_poller_is_in_the_way),
        cmocka_unit_test(thread_waits_for_a_namesake_that_is_slow_to_end),
        cmocka_unit_test(waiting_for_a_slow_thread_is_not_waiting_for_late_work),
        cmocka_unit_test(slow_post_does_not_hide_work_that_the_logic_waits_for),
        cmocka_unit_test(verdict_waits_for_a_thread_that_is_asleep),
        cmocka_unit_test(verdict_waits_for_a_job_that_is_slow_to_come_to_its_crash),
        cmocka_unit_test(waits_in_vain_do_not_add_up_to_a_hang),
    };
    return cmocka_run_group_tests_name("slow threads", tests, NULL, NULL);
}
