#include "base/id_set.h"

#include <stdlib.h>

bool evr_id_set_add(evr_id_set *set, uint64_t id)
{
    if (evr_id_set_has(set, id))
        return true;
    if (!EVR_ARRAY_RESERVE(&set->pages, id / EVR_ID_PAGE_IDS + 1))
        return false;
    evr_id_page *page = &set->pages.items[id / EVR_ID_PAGE_IDS];
    if (!page->bits && !(page->bits = calloc(EVR_ID_PAGE_IDS / 64, sizeof *page->bits)))
        return false;
    page->bits[id % EVR_ID_PAGE_IDS / 64] |= UINT64_C(1) << id % 64;
    if (++page->count == EVR_ID_PAGE_IDS) {
        free(page->bits);
        page->bits = NULL;
    }
    return true;
}

void evr_id_set_free(evr_id_set *set)
{
    for (size_t i = 0; i < set->pages.capacity; i++)
        free(set->pages.items[i].bits);
    free(set->pages.items);
    *set = (evr_id_set){0};
}
