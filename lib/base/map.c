#include "base/map.h"

#include <stdlib.h>
#include <string.h>

void evr_map_free(evr_map *map)
{
    free(map->slots);
    *map = (evr_map){0};
}

void evr_map_clear(evr_map *map)
{
    if (map->count)
        memset(map->slots, 0, map->capacity * sizeof *map->slots);
    map->count = 0;
}

static bool grow(evr_map *map)
{
    evr_map grown = {.capacity = map->capacity ? map->capacity * 2 : 16, .count = map->count};
    grown.slots = calloc(grown.capacity, sizeof *grown.slots);
    if (!grown.slots)
        return false;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].value)
            *evr_map_probe(&grown, map->slots[i].key) = map->slots[i];
    free(map->slots);
    *map = grown;
    return true;
}

bool evr_map_put(evr_map *map, uint64_t key, uint64_t value)
{
    if (map->count * 2 >= map->capacity && !evr_map_get(map, key) && !grow(map))
        return false;
    evr_map_slot *slot = evr_map_probe(map, key);
    map->count += !slot->value;
    *slot = (evr_map_slot){key, value};
    return true;
}

void evr_map_remove(evr_map *map, uint64_t key)
{
    if (!evr_map_get(map, key))
        return;
    const size_t mask = map->capacity - 1;
    size_t hole = (size_t)(evr_map_probe(map, key) - map->slots);
    /* Entries that probed past the hole move back into it, so no tombstones build up. */
    for (size_t at = (hole + 1) & mask; map->slots[at].value; at = (at + 1) & mask) {
        if (((at - evr_map_home(map, map->slots[at].key)) & mask) >= ((at - hole) & mask)) {
            map->slots[hole] = map->slots[at];
            hole = at;
        }
    }
    map->slots[hole] = (evr_map_slot){0};
    map->count--;
}
