/* usage: faulty [FAULT [LAST_FAULT]]
 *
 * Makes the same checks whatever its faults, so only a sanitizer or valgrind can tell. A fault is
 * overrun, leak, overflow or race. FAULTY_REPLAY names a recording to replay by a call. */
#include "evr.h"

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static volatile int shared = INT_MAX;
static volatile size_t size = 4;
static char *volatile memory;

static void *write_shared(void *unused)
{
    shared = 1;
    return unused;
}

static void race(void)
{
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, write_shared, NULL);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
}

static void commit(const char *fault)
{
    /* Several, since a stale pointer on the stack can hide one from a leak checker. */
    for (int i = 0; i < 8; i++) {
        memory = calloc(size, 1);
        if (memory && strcmp(fault, "overrun") == 0)
            memory[size] = 1;
        if (strcmp(fault, "leak") != 0)
            free(memory);
    }
    if (strcmp(fault, "overflow") == 0)
        shared = shared + 1;
    if (strcmp(fault, "race") == 0)
        race();
}

int main(int count, char **arguments)
{
    const char *path = getenv("FAULTY_REPLAY");
    if (path)
        evr_replay_start(path, NULL, NULL);
    for (int frame = 0; frame < 3; frame++) {
        EVR_CHECK("frame", frame);
        if (frame == 1)
            commit(count > 1 ? arguments[1] : "");
        evr_frame();
    }
    if (count > 2)
        commit(arguments[2]);
    return path ? (int)evr_replay_finish().result : 0;
}
