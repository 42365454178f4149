#include "pool.h"

static bool take(pool *self, task *work)
{
    pthread_mutex_lock(&self->lock);
    while (!self->count && !self->is_stopping)
        pthread_cond_wait(&self->changed, &self->lock);
    const bool has_task = self->count > 0;
    if (has_task) {
        *work = self->tasks[self->first];
        self->first = (self->first + 1) % POOL_TASKS;
        self->count--;
        pthread_cond_broadcast(&self->changed);
    }
    pthread_mutex_unlock(&self->lock);
    return has_task;
}

static void *serve(void *self)
{
    for (task work; take(self, &work);)
        work.run(&work);
    return NULL;
}

void pool_start(pool *self)
{
    *self = (pool){.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    for (int i = 0; i < POOL_THREADS; i++)
        pthread_create(&self->threads[i], NULL, serve, self);
}

void pool_submit(pool *self, task work)
{
    pthread_mutex_lock(&self->lock);
    while (self->count == POOL_TASKS)
        pthread_cond_wait(&self->changed, &self->lock);
    self->tasks[(self->first + self->count++) % POOL_TASKS] = work;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
}

void pool_stop(pool *self)
{
    pthread_mutex_lock(&self->lock);
    self->is_stopping = true;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
    for (int i = 0; i < POOL_THREADS; i++)
        pthread_join(self->threads[i], NULL);
}
