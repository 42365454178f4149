#include "bus/waiting.h"

#include "types/wire.h"

#include <stdlib.h>

enum {
    CHUNK_BYTES = 32 << 10,
    ARENA_EVENT_MAX = CHUNK_BYTES / 4, /* anything larger is an allocation of its own */
    SPARE_CHUNKS_MAX = 256
};

static void start_chunk(evr_arena *arena, evr_arena_chunk *chunk)
{
    chunk->users = 0;
    arena->current = chunk;
    arena->at = chunk->bytes;
    arena->room = CHUNK_BYTES;
}

/* The old chunk still holds events. Destroying the last of them recycles it. */
static bool start_next_chunk(evr_arena *arena)
{
    evr_arena_chunk *chunk = arena->spare;
    if (chunk) {
        arena->spare = chunk->next_spare;
        arena->spare_count--;
    } else if (!(chunk = malloc(sizeof *chunk + CHUNK_BYTES))) {
        return false;
    }
    start_chunk(arena, chunk);
    return true;
}

static size_t size_of_event(const evr_topic *topic, size_t copy_size)
{
    const size_t alignment = topic->layout->native_alignment;
    const size_t slack = alignment > alignof(max_align_t) ? alignment : 0;
    return EVR_WAITING_HEAD + EVR_ROUND_UP(slack + copy_size, alignof(max_align_t));
}

static bool needs_destroying(const evr_topic *topic)
{
    const evr_layout *layout = topic->layout;
    return layout->is_indirect && (layout->has_code || evr_native_has_views(layout));
}

static bool fill(evr_waiting *waiting, evr_topic *topic, const void *payload, size_t copy_size)
{
    const uintptr_t start = (uintptr_t)waiting;
    const uintptr_t copy = EVR_ROUND_UP(start + EVR_WAITING_HEAD, topic->layout->native_alignment);
    *waiting = (evr_waiting){.topic = topic,
                             .payload_offset = (uint32_t)(copy - start),
                             .owns_payload = needs_destroying(topic)};
    return evr_native_copy(topic->layout, payload, evr_waiting_payload(waiting), copy_size);
}

evr_waiting *evr_waiting_create(evr_arena *arena, evr_topic *topic, const void *payload)
{
    EVR_KEEP_ERRNO;
    const size_t copy_size = evr_native_copy_size(topic->layout, payload);
    const size_t size = size_of_event(topic, copy_size);
    const bool in_arena = arena && size <= ARENA_EVENT_MAX && !needs_destroying(topic);
    if (in_arena && size > arena->room && !start_next_chunk(arena))
        return NULL;
    evr_waiting *waiting = in_arena ? evr_arena_take(arena, size) : malloc(size);
    if (!waiting)
        return NULL;
    if (!fill(waiting, topic, payload, copy_size)) {
        EVR_ASSERT(!in_arena);
        free(waiting);
        return NULL;
    }
    waiting->chunk = in_arena ? arena->current : NULL;
    return waiting;
}

evr_waiting *evr_waiting_create_input(evr_pool *pool, evr_topic *topic, const void *payload)
{
    const size_t copy_size = evr_native_copy_size(topic->layout, payload);
    if (size_of_event(topic, copy_size) > EVR_POOL_BLOCK_BYTES || needs_destroying(topic))
        return evr_waiting_create(NULL, topic, payload);
    evr_waiting *waiting = evr_pool_take(pool);
    if (!waiting)
        return NULL;
    fill(waiting, topic, payload, copy_size);
    waiting->is_pooled = true;
    return waiting;
}

static void destroy_on_heap(evr_waiting *waiting)
{
    if (waiting->owns_payload)
        evr_native_destroy(waiting->topic->layout, evr_waiting_payload(waiting));
    free(waiting);
}

void evr_waiting_destroy_last(evr_arena *arena, evr_waiting *waiting)
{
    evr_arena_chunk *chunk = waiting->chunk;
    if (waiting->is_pooled) {
        evr_pool_give_back(waiting);
    } else if (!chunk && waiting->owns_payload && arena) {
        waiting->next = arena->spent;
        arena->spent = waiting;
    } else if (!chunk) {
        destroy_on_heap(waiting);
    } else if (chunk == arena->current) {
        start_chunk(arena, chunk);
    } else if (arena->spare_count < SPARE_CHUNKS_MAX) {
        chunk->next_spare = arena->spare;
        arena->spare = chunk;
        arena->spare_count++;
    } else {
        free(chunk);
    }
}

bool evr_arena_destroy_spent(evr_arena *arena)
{
    evr_waiting *waiting = arena->spent;
    if (!waiting)
        return false;
    arena->spent = waiting->next;
    destroy_on_heap(waiting);
    return true;
}

void evr_arena_free(evr_arena *arena)
{
    EVR_ASSERT(!arena->spent);
    EVR_ASSERT(!arena->current || !arena->current->users);
    free(arena->current);
    while (arena->spare) {
        evr_arena_chunk *chunk = arena->spare;
        arena->spare = chunk->next_spare;
        free(chunk);
    }
}
