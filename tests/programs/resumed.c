/* A program with marks, for take-overs. It takes a key from stdin in each frame, and prints what it
 * makes of it. Its arguments say what is different about this run. */
#include "tests/support/switches.h"

#include <evr.h>

#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    SKEW_S = 100000,
    JUMP_S = 1000
};

typedef struct {
    int number;
} Result, Alarm;

EVR_DESCRIBE(Result, number);
EVR_DESCRIBE(Alarm, number);

static evr_bus *bus;
static pthread_t worker;
static sem_t go;
static int results, alarms;

static int64_t now_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (now.tv_sec + (has("skewed") ? SKEW_S : 0)) * 1000000000 + now.tv_nsec;
}

static uint64_t bus_ns(void *unused)
{
    (void)unused;
    return (uint64_t)now_ns(CLOCK_MONOTONIC);
}

/* A clock that is none of the system's. */
static uint32_t own_ticks(void)
{
    return (uint32_t)(now_ns(CLOCK_MONOTONIC) / 4000000);
}

static void follow(size_t clock, double now_s)
{
    static double last_s[5];
    if (last_s[clock] != 0 && (now_s < last_s[clock] || now_s > last_s[clock] + JUMP_S))
        printf("clock %zu jumped by %g s\n", clock, now_s - last_s[clock]);
    last_s[clock] = now_s;
}

static void *read_clock_in_job(void *frame)
{
    EVR_JOB("clock", *(int *)frame);
    follow(0, (double)EVR_CLOCK("ns", now_ns(CLOCK_MONOTONIC)) / 1e9);
    return NULL;
}

static void read_clocks(int frame)
{
    follow(0, (double)EVR_CLOCK("ns", now_ns(CLOCK_MONOTONIC)) / 1e9);
    const int64_t date_s = EVR_CLOCK("date", now_ns(CLOCK_REALTIME) / 1000000000);
    follow(1, (double)date_s);
    follow(2, EVR_CLOCK("seconds", (double)now_ns(CLOCK_MONOTONIC) / 1e9));
    follow(3, EVR_CLOCK("ticks", own_ticks()) / 250.0);
    pthread_t thread;
    pthread_create(&thread, NULL, read_clock_in_job, &frame);
    pthread_join(thread, NULL);
}

/* With a name that may be new, and yet on the same clock as the others. */
static void sleep_until_deadline(void)
{
    const int64_t end_ns = EVR_CLOCK("deadline", now_ns(CLOCK_MONOTONIC)) + 1000000;
    follow(0, (double)(end_ns - 1000000) / 1e9);
    if (!evr_is_replaying() && !has("skewed"))
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
                        &(struct timespec){end_ns / 1000000000, end_ns % 1000000000}, NULL);
}

static void *work(void *unused)
{
    if (has("slow"))
        sem_wait(&go);
    for (const int64_t start_ns = now_ns(CLOCK_THREAD_CPUTIME_ID);
         has("busy") && now_ns(CLOCK_THREAD_CPUTIME_ID) < start_ns + 10000000;)
        continue;
    if (has("typist")) /* what a thread posts after it has read the terminal counts as a key */
        (void)!read(STDIN_FILENO, &(char){0}, 0);
    evr_input(bus, Result, &(Result){7});
    return unused;
}

static void *help(void *unused)
{
    if (!has("unnamed"))
        evr_thread_name("helper");
    if (has("tardy")) /* longer than the end of a frame waits for it */
        usleep(500000);
    EVR_CHECK("help", has("tardy") ? 1 : 0);
    return unused;
}

static void start_helper(void)
{
    pthread_t helper;
    pthread_create(&helper, NULL, help, NULL);
    if (has("tardy"))
        pthread_detach(helper);
    else
        pthread_join(helper, NULL);
}

static void count(const void *event, void *counter)
{
    (void)event;
    ++*(int *)counter;
}

static void on_result(const Result *result, void *counter)
{
    count(result, counter);
}

static void on_alarm(const Alarm *alarm, void *counter)
{
    count(alarm, counter);
}

static void save(int frame)
{
    FILE *file = fopen("save.txt", "a");
    if (file) {
        fprintf(file, "%d\n", frame);
        fclose(file);
    }
}

static void act(int key, int frame)
{
    if (key == 'c')
        read_clocks(frame);
    if (key == 'r') /* like a raw clock, which has drifted */
        follow(4, (double)EVR_CLOCK("raw", now_ns(CLOCK_MONOTONIC) - 500000000) / 1e9);
    if (key == 'd')
        sleep_until_deadline();
    if (key == 's')
        save(frame);
    if (key == 't' && !has("idle"))
        start_helper();
    if (key == 'p')
        evr_publish(bus, Alarm, &(Alarm){key});
    if (key == 'e')
        exit(7);
    if (key == 'x' && !has("fixed"))
        abort();
    while (key == 'h' && !has("fixed"))
        pause();
    if (key == 'a' || key == 'A')
        evr_schedule(bus, EVR_AFTER_MS(key == 'a' ? 30 : JUMP_S * 1000), Alarm, &(Alarm){key});
    while (key == 'z' && !alarms && evr_wait(bus, EVR_FOREVER))
        evr_dispatch(bus);
    if (key == 'w')
        pthread_create(&worker, NULL, work, NULL);
    if (key == 'w' && !has("slow") && !has("busy"))
        pthread_join(worker, NULL);
    if (key == 'j' && sem_post(&go) == 0 && (has("slow") || has("busy")))
        pthread_join(worker, NULL);
}

static void play(void)
{
    for (int frame = 0, key; (key = EVR_VALUE("key", getchar())) != 'q' && key != EOF; frame++) {
        EVR_ZONE("frame");
        printf("%c", evr_is_replaying() ? '-' : '+');
        fflush(stdout);
        act(key, frame);
        EVR_CHECK("key", key + (frame == 1 && has("changed")));
        if (has("frameless"))
            continue;
        /* Before the first call of evr_frame, a dispatch would end a frame too. */
        if (frame)
            evr_dispatch(bus);
        evr_frame();
        if (has("shows-ends") && putchar('|') != EOF)
            fflush(stdout);
    }
}

int main(int argc, char **argv)
{
    (void)argc;
    switches = argv;
    sem_init(&go, 0, 0);
    bus = evr_bus_create_with("main", .clock_ns = bus_ns);
    evr_register(bus, Result);
    evr_register(bus, Alarm);
    evr_subscribe(bus, Result, on_result, &results);
    evr_subscribe(bus, Alarm, on_alarm, &alarms);
    if (has("by-call"))
        evr_replay_start("run.evr", &(evr_replay_options){.take_over_frame = 2}, NULL);
    play();
    printf("\n%d results, %d alarms\n", results, alarms);
    if (has("by-call")) {
        const evr_verdict verdict = evr_replay_finish();
        printf("%d %s", verdict.result, verdict.report);
    }
    evr_bus_destroy(bus);
    return 0;
}
