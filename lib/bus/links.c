#include "bus/links.h"

void evr_ring_add(evr_link **ring, evr_link *link)
{
    if (!*ring) {
        *link = (evr_link){link, link};
        *ring = link;
        return;
    }
    *link = (evr_link){.next = *ring, .previous = (*ring)->previous};
    link->previous->next = link;
    link->next->previous = link;
}

void evr_ring_remove(evr_link **ring, evr_link *link)
{
    link->previous->next = link->next;
    link->next->previous = link->previous;
    if (*ring == link)
        *ring = link->next == link ? NULL : link->next;
}

bool evr_index_add(evr_map *index, uint64_t key, evr_link *link)
{
    evr_link *ring = evr_map_pointer(index, key);
    evr_ring_add(&ring, link);
    return evr_map_put(index, key, (uintptr_t)ring);
}

void evr_index_remove(evr_map *index, uint64_t key, evr_link *link)
{
    evr_link *ring = evr_map_pointer(index, key);
    evr_ring_remove(&ring, link);
    if (ring)
        evr_map_put(index, key, (uintptr_t)ring);
    else
        evr_map_remove(index, key);
}
