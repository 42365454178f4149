/* The memory of events that wait. A payload never moves while its event exists.
 *
 * Queued events are short-lived and leave roughly in order, so they come from an arena. It hands
 * out consecutive pieces of its current chunk, and counts each chunk's events. When the last of
 * them has gone, the chunk is used again. Small inputs come from a pool. Other inputs,
 * timers and large events are allocated singly.
 *
 * So is an event whose payload has to be destroyed. A destructor may use the bus, so it
 * runs when release callbacks do: see bus/cleanup.h. */
#ifndef EVR_BUS_WAITING_H
#define EVR_BUS_WAITING_H

#include "bus/bus_internal.h"

#include <stdalign.h>
#include <string.h>

typedef struct evr_arena_chunk {
    struct evr_arena_chunk *next_spare;
    size_t users; /* how many events lie in it */
    alignas(max_align_t) uint8_t bytes[];
} evr_arena_chunk;

#define EVR_ROUND_UP(size, alignment) (((size) + (alignment)-1) & ~((size_t)(alignment)-1))
#define EVR_WAITING_HEAD EVR_ROUND_UP(sizeof(evr_waiting), alignof(max_align_t))

/* Copies a payload into the arena, or with NULL into an allocation of its own. The caller sets the
 * kind, site and target. NULL when memory runs out. */
evr_waiting *evr_waiting_create(evr_arena *arena, evr_topic *topic, const void *payload);

/* The same for an input. If it is small, this is safe in a signal handler. */
evr_waiting *evr_waiting_create_input(evr_pool *pool, evr_topic *topic, const void *payload);

/* Two overlapping moves of a constant size cost less than a call to memcpy. */
EVR_ALWAYS_INLINE void evr_copy_ends(uint8_t *to, const uint8_t *from, size_t size, size_t part)
{
    memcpy(to, from, part);
    memcpy(to + size - part, from + size - part, part);
}

enum {
    EVR_SMALL_PAYLOAD_MAX = 64
};

EVR_ALWAYS_INLINE void evr_copy_small(uint8_t *to, const uint8_t *from, size_t size)
{
    if (size > 32)
        evr_copy_ends(to, from, size, 32);
    else if (size >= 16)
        evr_copy_ends(to, from, size, 16);
    else if (size >= 8)
        evr_copy_ends(to, from, size, 8);
    else if (size >= 4)
        evr_copy_ends(to, from, size, 4);
    else if (size >= 2)
        evr_copy_ends(to, from, size, 2);
    else if (size)
        *to = *from;
}

static inline evr_waiting *evr_arena_take(evr_arena *arena, size_t size)
{
    EVR_ASSERT(size <= arena->room && size % alignof(max_align_t) == 0);
    evr_waiting *waiting = (evr_waiting *)(void *)arena->at;
    arena->at += size;
    arena->room -= size;
    arena->current->users++;
    return waiting;
}

static inline bool evr_arena_fits_small(const evr_arena *arena, const evr_topic *topic)
{
    return topic->size <= EVR_SMALL_PAYLOAD_MAX &&
           arena->room >= EVR_WAITING_HEAD + EVR_SMALL_PAYLOAD_MAX;
}

/* The fast path of evr_waiting_create, for a flat payload that evr_arena_fits_small accepts. */
EVR_ALWAYS_INLINE evr_waiting *evr_arena_copy_small(evr_arena *arena, evr_topic *topic,
                                                    const void *payload)
{
    evr_waiting *waiting =
        evr_arena_take(arena, EVR_WAITING_HEAD + EVR_ROUND_UP(topic->size, alignof(max_align_t)));
    *waiting =
        (evr_waiting){.topic = topic, .chunk = arena->current, .payload_offset = EVR_WAITING_HEAD};
    evr_copy_small((uint8_t *)waiting + EVR_WAITING_HEAD, payload, topic->size);
    return waiting;
}

/* For an event that was allocated singly, or was the last in its chunk. */
void evr_waiting_destroy_last(evr_arena *arena, evr_waiting *waiting);

static inline void evr_waiting_destroy(evr_arena *arena, evr_waiting *waiting)
{
    if (EVR_UNLIKELY(!waiting->chunk || --waiting->chunk->users == 0))
        evr_waiting_destroy_last(arena, waiting);
}

/* Destroys the payload of one spent event, and frees it. False if there is none. */
bool evr_arena_destroy_spent(evr_arena *arena);

/* All its events must have gone. */
void evr_arena_free(evr_arena *arena);

#endif
