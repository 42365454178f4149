#include "replay/loader.h"

#include "platform/service.h"
#include "replay/finding.h"
#include "replay/loader_process.h"
#include "replay/transfer.h"
#include "store/rows/database.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    SPARE_BYTES = 1 << 20 /* a chunk that grew past this is not kept for reuse */
};

#define FOREVER_NS (UINT64_C(1) << 50)

static const char lost_loader[] = "evr's loader process was killed";

struct evr_loader {
    evr_service service;
    evr_loader_options options;
    evr_loader *replaced;
    evr_loader_link *link;
    pthread_mutex_t job_lock;
    atomic_bool wait_is_called_off;

    /* Under the feed's lock. */
    evr_received received;
    evr_buffer definitions;
    evr_chunk *spares;
    evr_message last_taken;
    evr_error last_error; /* the link's, while there is none */
    bool exhausted;
    const char *failure; /* on this side */
};

/* False if it has died. */
static bool wait_for_loader(evr_loader *loader, uint32_t seen)
{
    evr_loader_link *link = loader->link;
    evr_bell_ring(&link->to_loader);
    evr_bell_wait(&link->to_program, seen, EVR_LOADER_TICK_NS);
    return link->to_program != seen || evr_service_is_alive(&loader->service) ||
           link->to_program != seen;
}

static bool fail(evr_loader *loader, const char *failure)
{
    loader->failure = failure;
    loader->exhausted = true;
    return false;
}

static bool receive_bytes(evr_loader *loader, uint8_t *into, size_t size)
{
    while (size) {
        const uint32_t seen = loader->link->to_program;
        const size_t got = evr_pipe_read(&loader->link->pipe, into, size);
        if (!got && !wait_for_loader(loader, seen))
            return fail(loader, lost_loader);
        into += got;
        size -= got;
    }
    return true;
}

static bool receive_message(evr_loader *loader, evr_chunk *chunk)
{
    evr_buffer *const parts[EVR_PARTS] = {&loader->definitions, &chunk->expected, &chunk->given,
                                          &chunk->pieces, &chunk->names};
    evr_message message;
    if (!receive_bytes(loader, (uint8_t *)&message, sizeof message))
        return false;
    for (size_t part = 0; part < EVR_PARTS; part++) {
        evr_buffer_clear(parts[part]);
        uint8_t *room =
            message.sizes[part] ? evr_buffer_extend(parts[part], message.sizes[part]) : NULL;
        if (parts[part]->failed)
            return fail(loader, "out of memory");
        if (!receive_bytes(loader, room, message.sizes[part]))
            return false;
    }
    evr_bell_ring(&loader->link->to_loader);
    chunk->frames = message.frames;
    loader->last_taken = message;
    loader->exhausted = message.is_last;
    return true;
}

static bool receive_outline(evr_loader *loader, evr_error *error)
{
    const evr_loader_link *link = loader->link;
    if (!receive_message(loader, &(evr_chunk){0}))
        return EVR_FAIL(error, EVR_ERROR_MEMORY, "%s", loader->failure);
    if (loader->exhausted)
        return EVR_FAIL(error, link->error.status, "%s", link->error.message);
    return evr_transfer_read_outline(&loader->received, evr_buffer_bytes(&loader->definitions),
                                     link->options.channel->request.ignore) ||
           EVR_FAIL_MEMORY(error);
}

static bool start_process(evr_loader *loader, bool is_restart, evr_error *error)
{
    evr_loader_link *link = loader->link = evr_shared_create(sizeof *link);
    if (!link)
        return EVR_FAIL_MEMORY(error);
    link->options = loader->options;
    link->is_restarted = is_restart;
    link->last_taken = loader->last_taken;
    link->error = loader->last_error;
    loader->service = (evr_service){.name = "evr-loader",
                                    .prepare = evr_database_start_afresh,
                                    .run = evr_loader_serve,
                                    .context = link};
    return evr_service_start(&loader->service, error);
}

static evr_loader *start_at(const evr_loader_options *options, uint64_t frame, evr_error *error)
{
    evr_loader *loader = calloc(1, sizeof *loader);
    if (!loader) {
        (void)EVR_FAIL_MEMORY(error);
        return NULL;
    }
    pthread_mutex_init(&loader->job_lock, NULL);
    loader->options = *options;
    loader->last_taken.end.frame = frame;
    if (start_process(loader, false, error) && receive_outline(loader, error))
        return loader;
    evr_loader_stop(loader);
    return NULL;
}

evr_loader *evr_loader_start(const evr_loader_options *options, evr_error *error)
{
    return start_at(options, 0, error);
}

evr_loader *evr_loader_replace(evr_loader *old, uint64_t frame)
{
    evr_loader *loader = start_at(&old->options, frame, NULL);
    if (loader)
        loader->replaced = old;
    return loader;
}

void evr_loader_let_go(evr_loader *loader)
{
    if (loader->exhausted)
        loader->last_error = loader->link->error;
    evr_shared_destroy(loader->link, sizeof *loader->link);
    loader->link = NULL;
    loader->service.pid = 0;
}

bool evr_loader_restart(evr_loader *loader, evr_error *error)
{
    return start_process(loader, true, error);
}

void evr_loader_stop(evr_loader *loader)
{
    if (!loader)
        return;
    if (loader->link) {
        loader->link->must_stop = true;
        evr_bell_ring(&loader->link->to_loader);
    }
    if (loader->service.pid)
        evr_service_reap(&loader->service);
    evr_shared_destroy(loader->link, sizeof *loader->link);
    evr_received_free(&loader->received);
    evr_buffer_free(&loader->definitions);
    evr_chunks_destroy(loader->spares);
    pthread_mutex_destroy(&loader->job_lock);
    evr_loader_stop(loader->replaced);
    free(loader);
}

const evr_outline *evr_loader_outline(const evr_loader *loader)
{
    return &loader->received.outline;
}

const evr_name *evr_loader_name(const evr_loader *loader, evr_name_id id)
{
    return loader->received.names.items[id];
}

static bool receive_chunk(evr_loader *loader, evr_chunk *chunk)
{
    if (!receive_message(loader, chunk))
        return false;
    if (!evr_transfer_read_definitions(&loader->received, evr_buffer_bytes(&loader->definitions)))
        return fail(loader, "out of memory");
    evr_transfer_read_list(&loader->received, &chunk->expected, &chunk->names);
    evr_transfer_read_list(&loader->received, &chunk->given, NULL);
    evr_piece piece;
    evr_chunk lists;
    for (size_t at = 0; evr_pieces_step(&chunk->pieces, &at, &piece, &lists);) {
        evr_transfer_read_list(&loader->received, &lists.expected, NULL);
        evr_transfer_read_list(&loader->received, &lists.given, NULL);
    }
    return true;
}

evr_chunk *evr_loader_take(evr_loader *loader)
{
    if (loader->exhausted)
        return NULL;
    evr_chunk *chunk = loader->spares ? loader->spares : calloc(1, sizeof *chunk);
    if (!chunk) {
        fail(loader, "out of memory");
        return NULL;
    }
    loader->spares = chunk->next;
    chunk->next = NULL;
    if (receive_chunk(loader, chunk))
        return chunk;
    evr_chunks_destroy(chunk);
    return NULL;
}

void evr_loader_recycle(evr_loader *loader, evr_chunk *chunk)
{
    chunk->next = NULL;
    if (evr_chunk_size(chunk) > SPARE_BYTES) {
        evr_chunks_destroy(chunk);
        return;
    }
    chunk->next = loader->spares;
    loader->spares = chunk;
}

const char *evr_loader_unreadable(const evr_loader *loader)
{
    if (loader->failure)
        return loader->failure;
    return loader->link->error.status ? loader->link->error.message : NULL;
}

/* With the lock held. False if the loader has died. */
static bool run_job(evr_loader *loader, evr_loader_job job)
{
    evr_loader_link *link = loader->link;
    for (link->job = job;;) {
        const uint32_t seen = link->to_program;
        if (link->job == EVR_JOB_NONE)
            return true;
        if (!wait_for_loader(loader, seen))
            return false;
    }
}

static const char *share_text(const char *text, char *room, size_t size)
{
    if (text)
        snprintf(room, size, "%s", text);
    return text ? room : NULL;
}

bool evr_loader_conclude(evr_loader *loader, const evr_finding *finding, evr_halt halt)
{
    evr_loader_link *link = loader->link;
    evr_channel *channel = link->options.channel;
    pthread_mutex_lock(&loader->job_lock);
    const bool is_first = !channel->concluded;
    if (finding)
        link->finding = *finding;
    link->halt = halt;
    link->halt.read = share_text(halt.read, link->halt_read, sizeof link->halt_read);
    link->halt.unreadable =
        share_text(halt.unreadable, link->halt_unreadable, sizeof link->halt_unreadable);
    if (!run_job(loader, finding ? EVR_JOB_CONCLUDE : EVR_JOB_JUDGE) && !channel->concluded) {
        evr_finding_refuse(&channel->finding, lost_loader);
        channel->concluded = true;
    }
    pthread_mutex_unlock(&loader->job_lock);
    return is_first;
}

void evr_loader_write_report(evr_loader *loader, evr_finding *finding)
{
    pthread_mutex_lock(&loader->job_lock);
    loader->link->finding = *finding;
    if (run_job(loader, EVR_JOB_REPORT))
        *finding = loader->link->finding;
    else
        evr_finding_refuse(finding, lost_loader);
    pthread_mutex_unlock(&loader->job_lock);
}

bool evr_loader_await_hang(evr_loader *loader)
{
    for (evr_loader_link *link = loader->link;;) {
        const uint32_t seen = link->to_watcher;
        if (link->found_hang || loader->wait_is_called_off)
            return !loader->wait_is_called_off;
        evr_bell_wait(&link->to_watcher, seen, FOREVER_NS);
    }
}

void evr_loader_call_off_wait(evr_loader *loader)
{
    loader->wait_is_called_off = true;
    evr_bell_ring(&loader->link->to_watcher);
}
