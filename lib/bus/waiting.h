/* The memory and the lines of events that wait. A payload never moves while its event exists. */
#ifndef EVR_BUS_WAITING_H
#define EVR_BUS_WAITING_H

#include "bus/bus_internal.h"

#include <stdalign.h>
#include <string.h>

/* Events are cut from a chunk in order, and it is used again once all of them have gone. */
typedef struct evr_arena_chunk {
    struct evr_arena_chunk *next_spare;
    size_t users;
    alignas(max_align_t) uint8_t bytes[];
} evr_arena_chunk;

#define EVR_ROUND_UP(size, alignment) (((size) + (alignment)-1) & ~((size_t)(alignment)-1))
#define EVR_WAITING_HEAD EVR_ROUND_UP(sizeof(evr_waiting), alignof(max_align_t))

/* Copies a payload into the arena, or with NULL into an allocation of its own. The caller sets the
 * kind, site and target. NULL when memory runs out. */
evr_waiting *evr_waiting_create(evr_arena *arena, evr_topic *topic, const void *payload);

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

/* `size` is aligned and fits. */
static inline evr_waiting *evr_arena_cut(evr_arena *arena, size_t size)
{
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

/* evr_waiting_create for a flat payload that fits, with no call. */
EVR_ALWAYS_INLINE evr_waiting *evr_arena_copy_small(evr_arena *arena, evr_topic *topic,
                                                    const void *payload)
{
    evr_waiting *waiting =
        evr_arena_cut(arena, EVR_WAITING_HEAD + EVR_ROUND_UP(topic->size, alignof(max_align_t)));
    *waiting =
        (evr_waiting){.topic = topic, .chunk = arena->current, .payload_offset = EVR_WAITING_HEAD};
    evr_copy_small((uint8_t *)waiting + EVR_WAITING_HEAD, payload, topic->size);
    return waiting;
}

void evr_waiting_destroy_last(evr_arena *arena, evr_waiting *waiting);

static inline void evr_waiting_destroy(evr_arena *arena, evr_waiting *waiting)
{
    if (EVR_UNLIKELY(!waiting->chunk || --waiting->chunk->users == 0))
        evr_waiting_destroy_last(arena, waiting);
}

/* All its events must have gone. */
void evr_arena_free(evr_arena *arena);

static inline void evr_line_reset(evr_line *line)
{
    *line = (evr_line){.end = &line->first};
}

static inline void evr_line_add(evr_line *line, evr_waiting *waiting)
{
    waiting->next = NULL;
    *line->end = waiting;
    line->end = &waiting->next;
    line->added++;
}

/* `place` is the line's `first`, or the `next` of one of its events. */
static inline evr_waiting *evr_line_take(evr_line *line, evr_waiting **place)
{
    evr_waiting *waiting = *place;
    *place = waiting->next;
    if (!waiting->next)
        line->end = place;
    return waiting;
}

/* Moves all of `from` to the end of `to`. */
static inline void evr_line_join(evr_line *to, evr_line *from)
{
    if (!from->first)
        return;
    *to->end = from->first;
    to->end = from->end;
    to->added += from->added;
    evr_line_reset(from);
}

#endif
