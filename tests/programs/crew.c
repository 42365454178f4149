/* Threads and jobs in all their forms, for the tests of the tools that compare and rewrite
 * recordings. The first argument picks a scene. CREW_BUG in the environment plants a bug, and
 * CREW_SEED stands for the outside world. */
#include <evr.h>

#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    int value;
} Order, Reply, Note, Key;

EVR_DESCRIBE(Order, value);
EVR_DESCRIBE(Reply, value);
EVR_DESCRIBE(Note, value);
EVR_DESCRIBE(Key, value);

enum {
    ROUNDS = 4,
    KEYS = 40,
    SLOW_FRAMES = 300,
    LAST_ORDER = -1
};

static evr_bus *game, *work;
static sem_t done, go_on;
static int replies, total, previous_key_of_swap;
static bool has_quit;

static bool has_bug(const char *name)
{
    const char *bug = getenv("CREW_BUG");
    return bug && strcmp(bug, name) == 0;
}

static int seed(void)
{
    const char *text = getenv("CREW_SEED");
    return text ? (int)strtol(text, NULL, 10) : 0;
}

static evr_bus *create_bus(const char *name)
{
    evr_bus *bus = evr_bus_create(name);
    evr_register(bus, Order);
    evr_register(bus, Reply);
    evr_register(bus, Note);
    evr_register(bus, Key);
    return bus;
}

static pthread_t start(void *(*body)(void *), void *argument)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, body, argument))
        exit(2);
    return thread;
}

static void run(void *(*body)(void *))
{
    pthread_join(start(body, NULL), NULL);
}

static void take_reply(const Reply *reply, void *unused)
{
    (void)unused;
    replies++;
    total += reply->value;
    if (has_bug("logic-crash") && reply->value == 29 && total > 29)
        abort();
}

static void end_frame(void)
{
    evr_dispatch(game);
    EVR_CHECK("replies", replies);
    evr_frame();
}

static void take_note(const Note *note, void *unused)
{
    (void)note, (void)unused;
}

static void take_order(const Order *order, void *unused)
{
    (void)unused;
    has_quit = order->value == LAST_ORDER;
    if (has_quit)
        return;
    const int roll = EVR_VALUE("roll", order->value * 3 + seed());
    evr_publish(work, Note, &(Note){roll + has_bug("note")});
    if (!has_bug("no-check"))
        EVR_CHECK("roll", roll + has_bug("check"));
    if (has_bug("new-check"))
        EVR_CHECK("order", order->value);
    evr_enqueue(game, Reply, &(Reply){roll + has_bug("reply")});
}

static void open_work(void)
{
    evr_bus_adopt(work);
    evr_subscribe(work, Order, take_order, NULL);
    evr_subscribe(work, Note, take_note, NULL);
}

/* It swaps whenever it is told to, so that two runs take their posts in the same swaps. */
static void *serve(void *unused)
{
    open_work();
    while (!has_quit) {
        sem_wait(&go_on);
        for (int idle = has_bug("idles") ? 3 : 0; idle >= 0; idle--)
            evr_dispatch(work);
        sem_post(&done);
    }
    evr_bus_destroy(work);
    return unused;
}

static void let_worker_swap(void)
{
    sem_post(&go_on);
    sem_wait(&done);
}

static void weigh(int key)
{
    EVR_JOB("weigh", key);
    const int load = EVR_VALUE("load", key * 10 + seed());
    EVR_CHECK("weight", load + (has_bug("job") && key == 2));
}

static void *weigh_in_order(void *unused)
{
    static int round;
    const bool is_reversed = has_bug("reversed");
    weigh(is_reversed ? 100 : round);
    if (!has_bug("no-job") || round != 1)
        weigh(is_reversed ? round : 100);
    if (has_bug("extra-job") && round == 1)
        weigh(7);
    round++;
    return unused;
}

static void play_team(void)
{
    const pthread_t thread = start(serve, NULL);
    for (int round = 0; round < ROUNDS; round++) {
        evr_enqueue(work, Order, &(Order){round});
        if (has_bug("more") && round == 1) {
            let_worker_swap();
            evr_enqueue(work, Note, &(Note){round});
        }
        for (int swap = 0; swap < 2; swap++) {
            if (swap == has_bug("late"))
                let_worker_swap();
            evr_dispatch(game);
        }
        run(weigh_in_order);
        evr_frame();
    }
    evr_enqueue(work, Order, &(Order){LAST_ORDER});
    let_worker_swap();
    pthread_join(thread, NULL);
}

static void *post_without_name(void *unused)
{
    evr_enqueue(game, Reply, &(Reply){5 + has_bug("unnamed")});
    return unused;
}

static void *check_without_name(void *unused)
{
    EVR_CHECK("stray", 1);
    return unused;
}

static void *hold_bus_for_a_while(void *unused)
{
    evr_bus_adopt(work);
    evr_dispatch(work);
    evr_dispatch(work);
    evr_enqueue(work, Note, &(Note){1 + has_bug("handed")});
    evr_bus_release(work);
    return unused;
}

static void *stay_in_job(void *unused)
{
    EVR_JOB("long", 1);
    EVR_ZONE("inside");
    EVR_CHECK("step", 1);
    sem_post(&done);
    sem_wait(&go_on);
    evr_enqueue(game, Reply, &(Reply){1});
    return unused;
}

static void *outlive_run(void *unused)
{
    evr_thread_name("sleeper");
    evr_bus *own = create_bus("own");
    evr_subscribe(own, Note, take_note, NULL);
    evr_input(own, Note, &(Note){8});
    evr_dispatch(own);
    evr_dispatch(own);
    evr_publish(own, Note, &(Note){9 + has_bug("sleeper")});
    sem_post(&done);
    for (;;)
        pause();
    return unused;
}

static void play_oddities(void)
{
    run(post_without_name);
    end_frame();

    evr_bus_adopt(work);
    evr_subscribe(work, Note, take_note, NULL);
    evr_bus_release(work);
    run(hold_bus_for_a_while);
    run(hold_bus_for_a_while);
    evr_bus_adopt(work);
    evr_dispatch(work);
    evr_bus_destroy(work);
    end_frame();

    pthread_t threads[2];
    for (int i = 0; i < 2; i++) {
        threads[i] = start(stay_in_job, NULL);
        sem_wait(&done);
    }
    weigh(2);
    end_frame();
    for (int i = 0; i < 2; i++)
        sem_post(&go_on);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    end_frame();

    pthread_detach(start(outlive_run, NULL));
    sem_wait(&done);
    for (int i = 0; i < 3; i++)
        end_frame();
    run(post_without_name);
}

static void *share_name(void *unused)
{
    evr_thread_name("twin");
    EVR_CHECK("twin", 1);
    sem_post(&done);
    sem_wait(&go_on);
    return unused;
}

static void play_clash(void)
{
    const pthread_t threads[] = {start(share_name, NULL), start(share_name, NULL)};
    for (int i = 0; i < 2; i++)
        sem_wait(&done);
    for (int i = 0; i < 2; i++)
        sem_post(&go_on);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    end_frame();
}

/* On the worker. It fails on 29, once it has seen 7. */
static void take_key(const Key *key, void *unused)
{
    static bool is_armed;
    (void)unused;
    is_armed |= key->value == 7;
    if (has_bug("thread-crash") && is_armed && key->value == 29)
        abort();
    if (has_bug("swap-crash") && previous_key_of_swap == 4 && key->value == 5)
        abort();
    previous_key_of_swap = key->value;
    evr_enqueue(game, Reply, &(Reply){key->value});
}

static void *listen_for_keys(void *unused)
{
    open_work();
    evr_subscribe(work, Key, take_key, NULL);
    /* Only the recording can bring these keys together again. */
    if (has_bug("swap-crash") && !evr_is_replaying())
        sem_wait(&go_on);
    while (!has_quit) {
        previous_key_of_swap = 0;
        evr_wait(work, EVR_FOREVER);
        evr_dispatch(work);
    }
    evr_bus_destroy(work);
    return unused;
}

static void forward_key(const Key *key, void *unused)
{
    (void)unused;
    evr_enqueue(work, Key, key);
}

/* Keys come to the worker's bus, or else to the game's, which passes them on. */
static void play_keys(evr_bus *keyboard)
{
    evr_subscribe(game, Key, forward_key, NULL);
    const pthread_t thread = start(listen_for_keys, NULL);
    for (int key = 0; key < KEYS; key++) {
        evr_input(keyboard, Key, &(Key){key});
        if (!evr_is_replaying())
            usleep(300);
        end_frame();
        if (key == 7)
            sem_post(&go_on);
    }
    evr_enqueue(work, Order, &(Order){LAST_ORDER});
    pthread_join(thread, NULL);
}

/* As in OpenMP, it stays when the program ends, and the logic waits for it in each frame. */
static void *work_in_lockstep(void *name)
{
    if (name)
        evr_thread_name(name);
    for (int round = 0;; round++) {
        sem_wait(&go_on);
        const bool does_more = has_bug("last-round") && round == ROUNDS - 1;
        for (int key = round; key <= round + does_more; key++) {
            if (name)
                EVR_CHECK("key", key);
            else
                weigh(key);
        }
        sem_post(&done);
    }
    return name;
}

static void play_lockstep(char *name, bool polls)
{
    pthread_detach(start(work_in_lockstep, name));
    for (int round = 0; round < ROUNDS; round++) {
        sem_post(&go_on);
        while ((polls ? sem_trywait : sem_wait)(&done))
            usleep(100);
        end_frame();
    }
}

static void *load(void *unused)
{
    evr_thread_name("loader");
    EVR_CHECK("loaded", 1);
    sem_post(&done);
    if (has_bug("afterthought")) {
        usleep(50000);
        EVR_CHECK("loaded", 2);
    }
    return unused;
}

static void play_loader(void)
{
    const pthread_t thread = start(load, NULL);
    sem_wait(&done);
    /* It had ended in the recorded run, though nothing waits for that. */
    if (evr_is_replaying())
        pthread_detach(thread);
    else
        pthread_join(thread, NULL);
    end_frame();
}

static uint64_t ticker_ns;

static uint64_t read_ticker_clock(void *unused)
{
    (void)unused;
    return ticker_ns;
}

/* Its timer fires in some of the swaps that take an order, and in some that take nothing. */
static void *tick(void *unused)
{
    work = evr_bus_create_with("ticker", .clock_ns = read_ticker_clock);
    evr_bus_auto_register(work);
    evr_subscribe(work, Order, take_order, NULL);
    evr_schedule(work, EVR_EVERY_NS(has_bug("period") ? 4 : 2), Key, &(Key){0});
    for (int round = 0; round < 6 * ROUNDS; round++) {
        ticker_ns++;
        if (round % 2 == 0 || round >= 3 * ROUNDS)
            evr_input(work, Order, &(Order){round});
        evr_dispatch(work);
    }
    evr_bus_destroy(work);
    return unused;
}

static void play_ticker(void)
{
    evr_bus_adopt(work);
    evr_bus_destroy(work);
    run(tick);
    end_frame();
}

static void play_answers(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        {
            EVR_JOB("answer", round);
            evr_enqueue(game, Reply, &(Reply){round});
            if (has_bug("echo") && round == 1)
                evr_enqueue(game, Reply, &(Reply){round});
        }
        end_frame();
    }
}

static void *load_slowly(void *unused)
{
    EVR_JOB("load", 0);
    evr_enqueue(game, Reply, &(Reply){EVR_VALUE("disk", sem_wait(&go_on))});
    return unused;
}

/* The job's read lasts for many frames in the recorded run, and takes no time in a replay. */
static void play_slow_job(void)
{
    const pthread_t thread = start(load_slowly, NULL);
    if (evr_is_replaying())
        pthread_join(thread, NULL);
    for (int frame = 0; frame < SLOW_FRAMES; frame++) {
        for (int key = 0; key < KEYS; key++)
            evr_input(game, Key, &(Key){frame + key});
        EVR_CHECK("note", has_bug("note"));
        end_frame();
    }
    sem_post(&go_on);
    if (!evr_is_replaying())
        pthread_join(thread, NULL);
    end_frame();
}

static void *produce(void *unused)
{
    for (int key = 0;; key++) {
        if (!evr_is_replaying())
            sem_wait(&go_on);
        if (has_bug("extra-job") && key == ROUNDS - 1)
            weigh(100);
        weigh(key);
        sem_post(&done);
    }
    return unused;
}

/* The producer keeps its own pace, which in a replay is far ahead of the logic's. */
static void play_producer(void)
{
    pthread_detach(start(produce, NULL));
    if (evr_is_replaying())
        usleep(30000);
    for (int round = 0; round < 2 * ROUNDS; round++) {
        if (round < ROUNDS)
            let_worker_swap();
        end_frame();
    }
}

static void stick_on_key(const Key *key, void *unused)
{
    (void)unused;
    while (key->value == 1)
        pause();
}

static void stick_elsewhere(const Key *key, void *unused)
{
    (void)unused;
    while (key->value == 2)
        pause();
}

static void *wait_for_keys(void *unused)
{
    open_work();
    evr_subscribe(work, Key, stick_on_key, NULL);
    evr_subscribe(work, Key, stick_elsewhere, NULL);
    while (!has_quit)
        if (evr_wait(work, EVR_FOREVER))
            evr_dispatch(work);
    return unused;
}

/* The worker has two hangs, and the logic waits in one place for both. */
static void play_stuck(void)
{
    evr_subscribe(game, Key, forward_key, NULL);
    pthread_detach(start(wait_for_keys, NULL));
    evr_dispatch(game);
    sem_wait(&done);
}

int main(int argc, char **argv)
{
    const char *scene = argc > 1 ? argv[1] : "";
    sem_init(&done, 0, 0);
    sem_init(&go_on, 0, 0);
    game = create_bus("game");
    work = create_bus("work");
    evr_subscribe(game, Reply, take_reply, NULL);
    evr_bus_release(work);
    evr_frame();
    if (strcmp(scene, "team") == 0) {
        play_team();
    } else if (strcmp(scene, "oddities") == 0) {
        play_oddities();
    } else if (strcmp(scene, "pool") == 0 || strcmp(scene, "lockstep") == 0) {
        play_lockstep(*scene == 'p' ? NULL : argv[1], false);
    } else if (strcmp(scene, "polled-pool") == 0) {
        play_lockstep(NULL, true);
    } else if (strcmp(scene, "ticker") == 0) {
        play_ticker();
    } else if (strcmp(scene, "answers") == 0) {
        play_answers();
    } else if (strcmp(scene, "slow-job") == 0) {
        play_slow_job();
    } else if (strcmp(scene, "producer") == 0) {
        play_producer();
    } else if (strcmp(scene, "stuck") == 0) {
        play_stuck();
    } else if (strcmp(scene, "loader") == 0) {
        play_loader();
    } else if (strcmp(scene, "clash") == 0) {
        play_clash();
    } else if (strcmp(scene, "stray") == 0 || strcmp(scene, "poster") == 0) {
        run(*scene == 's' ? check_without_name : post_without_name);
        end_frame();
    } else {
        play_keys(strcmp(scene, "worker-keys") == 0 ? work : game);
    }
    evr_bus_destroy(game);
    return 0;
}
