/* Usage: doomed TALLY FRAMES PAUSE_US WORKERS [DEATH]
 * Counts what it has finished in the file TALLY, outside the recorder, so that a test can kill it
 * and see whether anything was lost. DEATH makes a handler end the program in the last frame. */
#include <evr.h>

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    STEPS_PER_FRAME = 40,
    WORKERS_MAX = 4
};

typedef struct Step {
    uint64_t serial;
} Step;
typedef struct Echo {
    uint64_t serial;
    const char *note;
} Echo;
typedef struct Post {
    uint32_t worker;
} Post;
typedef struct Chore {
    uint32_t worker;
} Chore;
EVR_DESCRIBE(Step, serial);
EVR_DESCRIBE(Echo, serial, note);
EVR_DESCRIBE(Post, worker);
EVR_DESCRIBE(Chore, worker);

static struct {
    _Atomic uint64_t frames, steps, echoes, echo_calls, posts, reads, checks, chores;
} * tally;

static evr_bus *bus;
static atomic_bool stopping;
static const char *death = "";
static uint64_t last_frame, state, pause_us;

static int recurse(const volatile int *depth)
{
    const volatile int deeper[64] = {*depth + 1};
    return *depth < 0 ? 0 : recurse(deeper) + deeper[0];
}

static void die(void)
{
    if (strcmp(death, "segv") == 0)
        raise(SIGSEGV);
    if (strcmp(death, "overflow") == 0)
        recurse(&(int){0});
    if (strcmp(death, "abort") == 0)
        abort();
    if (strcmp(death, "_exit") == 0)
        _exit(7);
    if (strcmp(death, "exit") == 0)
        exit(7);
    while (strcmp(death, "wait") == 0)
        pause();
}

static void on_step(const Step *step, void *user)
{
    (void)user;
    state = state * 31 + step->serial;
    if (step->serial % 4 == 0 && evr_enqueue(bus, Echo, &(Echo){step->serial, "later"}) == EVR_OK)
        tally->echoes++;
}

static void on_echo(const Echo *echo, void *user)
{
    (void)user;
    tally->echo_calls++;
    if (tally->frames == last_frame && echo->serial % STEPS_PER_FRAME == 8)
        die();
}

static void on_post(const Post *post, void *user)
{
    (void)user;
    state = state * 31 + post->worker;
    tally->posts++;
}

static void on_chore(const Chore *chore, void *user)
{
    (void)chore, (void)user;
}

static void *work(void *number)
{
    const uint32_t worker = *(const uint32_t *)number;
    char name[24];
    snprintf(name, sizeof name, "worker %u", (unsigned)worker);
    evr_thread_name(name);
    evr_bus *own = evr_bus_create("worker");
    evr_register(own, Chore);
    evr_subscribe(own, Chore, on_chore, NULL);
    for (uint64_t round = 0; !EVR_POLL("stopping", 0, stopping ? 1 : 0); round++) {
        evr_publish(own, Chore, &(Chore){worker});
        tally->chores++;
        if (round % 16 == 0) {
            evr_input(bus, Post, &(Post){worker});
            usleep((useconds_t)pause_us + 20);
        }
    }
    evr_bus_destroy(own);
    return NULL;
}

static void play_frame(void)
{
    for (int i = 0; i < STEPS_PER_FRAME; i++) {
        evr_publish(bus, Step, &(Step){tally->steps});
        tally->steps++;
    }
    evr_dispatch(bus);
    state += (uint64_t)EVR_POLL("noise", 0, getpid());
    tally->reads++;
    EVR_CHECK("state", state);
    tally->checks++;
    evr_frame();
    tally->frames++;
    if (pause_us && !evr_is_replaying())
        usleep((useconds_t)pause_us);
}

int main(int argc, char **argv)
{
    const int file = argc < 5 ? -1 : open(argv[1], O_RDWR | O_CREAT | O_TRUNC, 0600);
    if (file < 0 || ftruncate(file, sizeof *tally) != 0)
        return 99;
    tally = mmap(NULL, sizeof *tally, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    last_frame = strtoull(argv[2], NULL, 10) - 1;
    pause_us = strtoull(argv[3], NULL, 10);
    const uint32_t workers = (uint32_t)strtoul(argv[4], NULL, 10);
    death = argc > 5 ? argv[5] : "";

    bus = evr_bus_create("main");
    evr_register(bus, Step);
    evr_register(bus, Echo);
    evr_register(bus, Post);
    evr_subscribe(bus, Step, on_step, NULL);
    evr_subscribe(bus, Echo, on_echo, NULL);
    evr_subscribe(bus, Post, on_post, NULL);
    evr_frame();
    pthread_t threads[WORKERS_MAX];
    uint32_t numbers[WORKERS_MAX] = {0, 1, 2, 3};
    for (uint32_t i = 0; i < workers && i < WORKERS_MAX; i++)
        pthread_create(&threads[i], NULL, work, &numbers[i]);
    while (tally->frames <= last_frame)
        play_frame();
    stopping = true;
    for (uint32_t i = 0; i < workers && i < WORKERS_MAX; i++)
        pthread_join(threads[i], NULL);
    evr_bus_destroy(bus);
}
