/* Rings of objects that carry their own links, and indexes from a key to such a ring. */
#ifndef EVR_BUS_LINKS_H
#define EVR_BUS_LINKS_H

#include "base/map.h"

typedef struct evr_link {
    struct evr_link *next, *previous;
} evr_link;

/* The struct that has `pointer` as its `member`. */
#define EVR_HOLDER(pointer, Type, member)                                                          \
    ((Type *)(void *)((char *)(pointer)-offsetof(Type, member)))

/* A ring is a pointer to its oldest link, or NULL. The loop must not remove links. */
#define EVR_RING_EACH(link, ring)                                                                  \
    for (evr_link *const first_##link = (ring), *(link) = first_##link; (link);                    \
         (link) = (link)->next == first_##link ? NULL : (link)->next)

void evr_ring_add(evr_link **ring, evr_link *link);
void evr_ring_remove(evr_link **ring, evr_link *link);

/* Maps hold numbers, and the bus keeps addresses in them. */
static inline void *evr_map_pointer(const evr_map *map, uint64_t key)
{
    return (void *)(uintptr_t)evr_map_get(map, key); /* NOLINT(performance-no-int-to-ptr) */
}

/* False when memory runs out. */
bool evr_index_add(evr_map *index, uint64_t key, evr_link *link);
void evr_index_remove(evr_map *index, uint64_t key, evr_link *link);

#endif
