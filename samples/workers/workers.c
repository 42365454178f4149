/* Threads feed one bus. Their results arrive in a different order and frame on every run, and a
 * replay brings them back as recorded. The terrain is awaited: its event carries a pointer, which
 * no recording can hold, so a replay waits for the loader and releases it at the recorded swap. */
#include <evr.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    COUNTERS = 3,
    RANGE = 20000,
    TERRAIN_CELLS = 4096
};

typedef struct {
    int from, primes;
} Counted;

typedef struct {
    char name[16];
    int cells;
    int *heights; /* the handler frees it */
} Loaded;

EVR_DESCRIBE(Counted, from, primes);
EVR_DESCRIBE(Loaded, name, cells, heights);

typedef struct job {
    evr_bus *bus;
    int from;
    pthread_t thread;
} job;

typedef struct progress {
    int frame, jobs_left, primes, peak;
} progress;

static bool is_prime(int number)
{
    for (int divisor = 2; divisor * divisor <= number; divisor++)
        if (number % divisor == 0)
            return false;
    return number > 1;
}

static void *count_primes(void *argument)
{
    const job *work = argument;
    Counted result = {.from = work->from};
    for (int number = work->from; number < work->from + RANGE; number++)
        result.primes += is_prime(number);
    evr_input(work->bus, Counted, &result);
    return NULL;
}

static void *load_terrain(void *argument)
{
    const job *work = argument;
    Loaded terrain = {"terrain", 0, malloc(TERRAIN_CELLS * sizeof(int))};
    for (; terrain.heights && terrain.cells < TERRAIN_CELLS; terrain.cells++)
        terrain.heights[terrain.cells] = terrain.cells * 37 % 251;
    if (evr_input(work->bus, Loaded, &terrain) != EVR_OK)
        free(terrain.heights);
    return NULL;
}

static void on_counted(const Counted *result, void *user)
{
    progress *state = user;
    state->primes += result->primes;
    state->jobs_left--;
    printf("frame %d: %d primes from %d\n", state->frame, result->primes, result->from);
}

static void on_loaded(const Loaded *asset, void *user)
{
    progress *state = user;
    for (int cell = 0; cell < asset->cells; cell++)
        if (asset->heights[cell] > state->peak)
            state->peak = asset->heights[cell];
    free(asset->heights);
    state->jobs_left--;
    printf("frame %d: %s is loaded\n", state->frame, asset->name);
}

int main(void)
{
    progress state = {.jobs_left = COUNTERS + 1};
    evr_bus *bus = evr_bus_create("main");
    evr_register(bus, Counted);
    evr_register_with(bus, Loaded, .awaited = true);
    evr_subscribe(bus, Counted, on_counted, &state);
    evr_subscribe(bus, Loaded, on_loaded, &state);

    job jobs[COUNTERS + 1];
    for (int i = 0; i <= COUNTERS; i++) {
        jobs[i] = (job){.bus = bus, .from = i * RANGE};
        if (pthread_create(&jobs[i].thread, NULL, i < COUNTERS ? count_primes : load_terrain,
                           &jobs[i]) != 0) {
            fputs("workers: cannot start a thread\n", stderr);
            return 1;
        }
    }
    for (; state.jobs_left > 0; state.frame++) {
        if (!evr_is_replaying())
            nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
        evr_dispatch(bus);
        EVR_CHECK("primes", state.primes);
        EVR_CHECK("peak", state.peak);
        evr_frame();
    }
    for (int i = 0; i <= COUNTERS; i++)
        pthread_join(jobs[i].thread, NULL);
    printf("%d primes below %d; the highest peak is %d\n", state.primes, COUNTERS * RANGE,
           state.peak);
    evr_bus_destroy(bus);
    return 0;
}
