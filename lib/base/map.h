/* A hash table from 64-bit keys to 64-bit values, with linear probing, kept at most half full. A
 * value is never 0, which means "absent". */
#ifndef EVR_BASE_MAP_H
#define EVR_BASE_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct evr_map_slot {
    uint64_t key;
    uint64_t value;
} evr_map_slot;

/* Zero is empty. To visit every entry, take the slots below `capacity` that have a value. */
typedef struct evr_map {
    evr_map_slot *slots;
    size_t capacity;
    size_t count;
} evr_map;

void evr_map_free(evr_map *map);
void evr_map_clear(evr_map *map);

/* False when memory runs out. */
bool evr_map_put(evr_map *map, uint64_t key, uint64_t value);
void evr_map_remove(evr_map *map, uint64_t key);

static inline size_t evr_map_home(const evr_map *map, uint64_t key)
{
    return (size_t)(((key ^ (key >> 32)) * 0x9e3779b97f4a7c15u) >> 32) & (map->capacity - 1);
}

/* The key's slot, or the empty one where it would go. The map must have slots. */
static inline evr_map_slot *evr_map_probe(const evr_map *map, uint64_t key)
{
    size_t at = evr_map_home(map, key);
    while (map->slots[at].key != key && map->slots[at].value)
        at = (at + 1) & (map->capacity - 1);
    return &map->slots[at];
}

static inline uint64_t evr_map_get(const evr_map *map, uint64_t key)
{
    return map->count ? evr_map_probe(map, key)->value : 0;
}

/* For a map whose values are addresses. */
static inline void *evr_map_pointer(const evr_map *map, uint64_t key)
{
    return (void *)(uintptr_t)evr_map_get(map, key); /* NOLINT(performance-no-int-to-ptr) */
}

#endif
