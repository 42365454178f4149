/* Usage: threads COUNT EVENTS
 * Each thread publishes that many events on a bus of its own, all at once. Prints the processor
 * time that they took between them as JSON: the writer needs a core too, so wall time would count
 * it. */
#include <evr.h>

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    THREADS_MAX = 8
};

typedef struct Sample {
    uint64_t serial, values[3];
} Sample;
EVR_DESCRIBE(Sample, serial, values);

typedef struct worker {
    _Alignas(128) uint64_t sum;
    uint64_t events, busy_ns;
    char name[16];
    pthread_t thread;
} worker;

static pthread_barrier_t barrier;

static void add(const Sample *sample, void *user)
{
    ((worker *)user)->sum += sample->serial;
}

static void count(const Sample *sample, void *user)
{
    ((worker *)user)->sum += sample->values[0];
}

static uint64_t processor_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (uint64_t)now.tv_sec * 1000000000u + (uint64_t)now.tv_nsec;
}

static void *work(void *context)
{
    worker *self = context;
    evr_bus *bus = evr_bus_create(self->name);
    evr_register(bus, Sample);
    evr_subscribe(bus, Sample, add, self);
    evr_subscribe(bus, Sample, count, self);
    pthread_barrier_wait(&barrier);
    const uint64_t began_ns = processor_ns();
    for (uint64_t serial = 0; serial < self->events; serial++)
        evr_publish(bus, Sample, &(Sample){serial, {1}});
    self->busy_ns = processor_ns() - began_ns;
    evr_bus_destroy(bus);
    return NULL;
}

int main(int argc, char **argv)
{
    static worker workers[THREADS_MAX];
    const unsigned long threads = argc == 3 ? strtoul(argv[1], NULL, 10) : 0;
    if (!threads || threads > THREADS_MAX)
        return 2;
    const uint64_t events = strtoull(argv[2], NULL, 10);
    pthread_barrier_init(&barrier, NULL, (unsigned)threads);
    for (unsigned i = 0; i < threads; i++) {
        workers[i].events = events;
        snprintf(workers[i].name, sizeof workers[i].name, "worker %u", i);
        pthread_create(&workers[i].thread, NULL, work, &workers[i]);
    }
    uint64_t busy_ns = 0;
    bool was_done = true;
    for (unsigned i = 0; i < threads; i++) {
        pthread_join(workers[i].thread, NULL);
        busy_ns += workers[i].busy_ns;
        was_done &= workers[i].sum == events * (events + 1) / 2;
    }
    printf("{\"busy_ns\": %" PRIu64 "}\n", busy_ns);
    return !was_done;
}
