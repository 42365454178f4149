#include "bus/list.h"

#include "base/assertion.h"

void evr_link_add(evr_link **list, evr_link *link)
{
    if (!*list) {
        *link = (evr_link){link, link};
        *list = link;
        return;
    }
    *link = (evr_link){.next = *list, .previous = (*list)->previous};
    link->previous->next = link;
    link->next->previous = link;
}

void evr_link_remove(evr_link **list, evr_link *link)
{
    EVR_ASSERT(*list && link->previous->next == link && link->next->previous == link);
    link->previous->next = link->next;
    link->next->previous = link->previous;
    if (*list == link)
        *list = link->next == link ? NULL : link->next;
}

bool evr_index_add(evr_map *index, uint64_t key, evr_link *link)
{
    evr_link *list = evr_map_pointer(index, key);
    evr_link_add(&list, link);
    return evr_map_put(index, key, (uintptr_t)list);
}

void evr_index_remove(evr_map *index, uint64_t key, evr_link *link)
{
    evr_link *list = evr_map_pointer(index, key);
    evr_link_remove(&list, link);
    if (list)
        evr_map_put(index, key, (uintptr_t)list);
    else
        evr_map_remove(index, key);
}
