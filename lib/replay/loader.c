#include "replay/loader.h"

#include "platform/service.h"
#include "platform/ticks.h"

#include <stdlib.h>

enum {
    AHEAD_BYTES = 2 << 20,
    SPARE_BYTES = 1 << 20, /* a chunk that grew past this is not kept for reuse */
    TICK_NS = 50000000
};

typedef struct job {
    evr_loader_task task;
    void *context;
    bool done;
} job;

struct evr_loader {
    evr_service service;
    evr_loader_options options;
    evr_recording *recording;
    evr_replay_stream *stream;
    evr_error error;
    uint64_t next_tick_ns;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t wanted, given;
    bool opened, exhausted, lacked_memory, stopping, keeps_recording;
    evr_chunk *first, *last, *spares;
    size_t ahead_bytes;
    job *job;
};

/* These four are entered and left with the lock held. */

static void load_chunk(evr_loader *loader)
{
    evr_chunk *chunk = loader->spares;
    loader->spares = chunk ? chunk->next : NULL;
    pthread_mutex_unlock(&loader->lock);
    chunk = chunk ? chunk : calloc(1, sizeof *chunk);
    const bool more = chunk && evr_replay_stream_fill(loader->stream, chunk);
    pthread_mutex_lock(&loader->lock);
    loader->exhausted = !more;
    loader->lacked_memory = !chunk;
    if (chunk) {
        chunk->next = NULL;
        *(loader->first ? &loader->last->next : &loader->first) = chunk;
        loader->last = chunk;
        loader->ahead_bytes += evr_chunk_size(chunk);
    }
    pthread_cond_broadcast(&loader->given);
}

static void run_unlocked(evr_loader *loader, evr_loader_task task, void *context)
{
    pthread_mutex_unlock(&loader->lock);
    task(loader->recording, context);
    pthread_mutex_lock(&loader->lock);
}

static void wait_for_work(evr_loader *loader)
{
    const uint64_t until_ns = loader->next_tick_ns;
    const struct timespec until = {(time_t)(until_ns / 1000000000), (long)(until_ns % 1000000000)};
    if (loader->options.tick)
        pthread_cond_timedwait(&loader->wanted, &loader->lock, &until);
    else
        pthread_cond_wait(&loader->wanted, &loader->lock);
}

static void do_next_thing(evr_loader *loader)
{
    if (loader->job) {
        run_unlocked(loader, loader->job->task, loader->job->context);
        loader->job->done = true;
        loader->job = NULL;
        pthread_cond_broadcast(&loader->given);
    } else if (!loader->exhausted && loader->ahead_bytes < AHEAD_BYTES) {
        load_chunk(loader);
    } else if (loader->options.tick && evr_monotonic_ns() >= loader->next_tick_ns) {
        loader->next_tick_ns = evr_monotonic_ns() + TICK_NS;
        run_unlocked(loader, loader->options.tick, loader->options.context);
    } else {
        wait_for_work(loader);
    }
}

static void serve(void *context)
{
    evr_loader *loader = context;
    loader->recording = evr_recording_open(loader->options.path, &loader->error);
    if (loader->recording) {
        evr_recording_unlink_copy(loader->recording);
        loader->stream = evr_replay_stream_open(loader->recording, loader->options.strictness,
                                                loader->options.ignore, loader->options.in_process,
                                                &loader->error);
    }

    pthread_mutex_lock(&loader->lock);
    loader->opened = true;
    pthread_cond_broadcast(&loader->given);
    while (loader->stream && !loader->stopping)
        do_next_thing(loader);
    pthread_mutex_unlock(&loader->lock);

    if (loader->keeps_recording)
        return;
    evr_replay_stream_close(loader->stream);
    evr_recording_close(loader->recording);
}

static void destroy(evr_loader *loader)
{
    evr_chunks_destroy(loader->first);
    evr_chunks_destroy(loader->spares);
    pthread_cond_destroy(&loader->wanted);
    pthread_cond_destroy(&loader->given);
    pthread_mutex_destroy(&loader->lock);
    free(loader);
}

static evr_loader *create(const evr_loader_options *options)
{
    evr_loader *loader = calloc(1, sizeof *loader);
    if (!loader)
        return NULL;
    loader->options = *options;
    loader->service =
        (evr_service){.run = serve, .context = loader, .keeps_stderr = options->keeps_stderr};
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&loader->wanted, &monotonic);
    pthread_condattr_destroy(&monotonic);
    pthread_cond_init(&loader->given, NULL);
    pthread_mutex_init(&loader->lock, NULL);
    return loader;
}

evr_loader *evr_loader_start(const evr_loader_options *options, evr_error *error)
{
    evr_loader *loader = create(options);
    if (!loader) {
        (void)EVR_FAIL_MEMORY(error);
        return NULL;
    }
    if (!evr_service_start(&loader->service, error)) {
        destroy(loader);
        return NULL;
    }
    pthread_mutex_lock(&loader->lock);
    while (!loader->opened)
        pthread_cond_wait(&loader->given, &loader->lock);
    pthread_mutex_unlock(&loader->lock);
    if (loader->stream)
        return loader;
    *error = loader->error;
    evr_loader_stop(loader);
    return NULL;
}

static void end_thread(evr_loader *loader, bool keeps_recording)
{
    pthread_mutex_lock(&loader->lock);
    loader->stopping = true;
    loader->keeps_recording = keeps_recording;
    pthread_cond_signal(&loader->wanted);
    pthread_mutex_unlock(&loader->lock);
    evr_service_join(&loader->service);
}

void evr_loader_end_thread(evr_loader *loader)
{
    end_thread(loader, true);
}

void evr_loader_stop(evr_loader *loader)
{
    if (!loader)
        return;
    end_thread(loader, false);
    destroy(loader);
}

const evr_outline *evr_loader_outline(const evr_loader *loader)
{
    return evr_replay_stream_outline(loader->stream);
}

evr_chunk *evr_loader_take(evr_loader *loader)
{
    pthread_mutex_lock(&loader->lock);
    while (!loader->first && !loader->exhausted)
        pthread_cond_wait(&loader->given, &loader->lock);
    evr_chunk *chunk = loader->first;
    if (chunk) {
        loader->first = chunk->next;
        loader->ahead_bytes -= evr_chunk_size(chunk);
        chunk->next = NULL;
        pthread_cond_signal(&loader->wanted);
    }
    pthread_mutex_unlock(&loader->lock);
    return chunk;
}

void evr_loader_recycle(evr_loader *loader, evr_chunk *chunk)
{
    chunk->next = NULL;
    if (evr_chunk_size(chunk) > SPARE_BYTES) {
        evr_chunks_destroy(chunk);
        return;
    }
    pthread_mutex_lock(&loader->lock);
    chunk->next = loader->spares;
    loader->spares = chunk;
    pthread_mutex_unlock(&loader->lock);
}

const char *evr_loader_unreadable(const evr_loader *loader)
{
    return loader->lacked_memory ? "out of memory" : evr_replay_stream_unreadable(loader->stream);
}

void evr_loader_run(evr_loader *loader, evr_loader_task task, void *context)
{
    if (pthread_equal(pthread_self(), loader->service.thread)) {
        task(loader->recording, context);
        return;
    }
    job sent = {task, context, false};
    pthread_mutex_lock(&loader->lock);
    while (loader->job)
        pthread_cond_wait(&loader->given, &loader->lock);
    loader->job = &sent;
    pthread_cond_signal(&loader->wanted);
    while (!sent.done)
        pthread_cond_wait(&loader->given, &loader->lock);
    pthread_mutex_unlock(&loader->lock);
}
