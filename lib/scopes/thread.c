#include "scopes/thread.h"

#include <pthread.h>
#include <stdlib.h>

_Thread_local evr_scope_thread *evr_this_scope_thread __attribute__((tls_model("initial-exec")));

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_key_t key;
static bool has_key;
static void (*_Atomic before_freeing)(evr_scope_thread *self);

static void free_with_values(evr_map *map)
{
    for (size_t i = 0; i < map->capacity; i++)
        free((void *)(uintptr_t)map->slots[i].value); /* NOLINT(performance-no-int-to-ptr) */
    evr_map_free(map);
}

static void end_thread(void *value)
{
    evr_scope_thread *self = value;
    atomic_load (&before_freeing)(self);
    evr_this_scope_thread = NULL;
    free_with_values(&self->names);
    free_with_values(&self->types_by_layout);
    evr_map_free(&self->types_by_address);
    free(self->open.items);
    free(self);
}

static void prepare_process(void)
{
    has_key = pthread_key_create(&key, end_thread) == 0;
    pthread_atfork(evr_scopes_lock, evr_scopes_unlock, evr_scopes_unlock);
}

void evr_scopes_lock(void)
{
    pthread_mutex_lock(&lock);
}

void evr_scopes_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

bool evr_scope_thread_create(void (*at_exit)(evr_scope_thread *self))
{
    pthread_once(&once, prepare_process);
    before_freeing = at_exit;
    evr_scope_thread *self = has_key ? calloc(1, sizeof *self) : NULL;
    if (!self || pthread_setspecific(key, self) != 0) {
        free(self);
        return false;
    }
    evr_this_scope_thread = self;
    return true;
}
