/* Intrusive doubly linked lists, and indexes from a key to such a list.
 *
 * A list is a pointer to its oldest link, or NULL. The links form a circle, so that adding at the
 * end and removing need no search and no allocation. */
#ifndef EVR_BUS_LIST_H
#define EVR_BUS_LIST_H

#include "base/map.h"

typedef struct evr_link {
    struct evr_link *next, *previous;
} evr_link;

/* The struct that has `pointer` as its `member`. */
#define EVR_CONTAINER_OF(pointer, Type, member)                                                    \
    ((Type *)(void *)((char *)(pointer)-offsetof(Type, member)))

/* Walks a list from NULL to NULL. */
static inline evr_link *evr_link_next(evr_link *list, const evr_link *link)
{
    if (!link)
        return list;
    return link->next == list ? NULL : link->next;
}

/* The loop must not remove links. */
#define EVR_EACH_LINK(link, list)                                                                  \
    for (evr_link *const first_##link = (list), *(link) = first_##link; (link);                    \
         (link) = evr_link_next(first_##link, link))

void evr_link_add(evr_link **list, evr_link *link);
void evr_link_remove(evr_link **list, evr_link *link);

/* False when memory runs out. */
bool evr_index_add(evr_map *index, uint64_t key, evr_link *link);
void evr_index_remove(evr_map *index, uint64_t key, evr_link *link);

#endif
