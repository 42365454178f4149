/* An ordinary thread pool, which knows nothing of evr. */
#ifndef SQUAD_POOL_H
#define SQUAD_POOL_H

#include <pthread.h>
#include <stdbool.h>

enum {
    POOL_THREADS = 4,
    POOL_TASKS = 64
};

typedef struct task {
    void (*run)(const struct task *self);
    void *context;
    int number, unit, from, to;
} task;

typedef struct pool {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    task tasks[POOL_TASKS];
    int first, count;
    bool is_stopping;
    pthread_t threads[POOL_THREADS];
} pool;

void pool_start(pool *self);
/* Waits while the pool is full. */
void pool_submit(pool *self, task work);
/* Finishes every task first. */
void pool_stop(pool *self);

#endif
