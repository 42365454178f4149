/* A set of small numbers, a bit each, in pages. A page that has filled up is freed, so a set that
 * is mostly long runs takes little memory. */
#ifndef EVR_BASE_ID_SET_H
#define EVR_BASE_ID_SET_H

#include "base/buffer.h"

enum {
    EVR_ID_PAGE_IDS = 1 << 15
};

typedef struct evr_id_page {
    uint64_t *bits; /* NULL when the page is empty or full */
    uint32_t count;
} evr_id_page;

/* Zero is empty. */
typedef struct evr_id_set {
    EVR_ARRAY(evr_id_page) pages;
} evr_id_set;

static inline bool evr_id_set_has(const evr_id_set *set, uint64_t id)
{
    if (id / EVR_ID_PAGE_IDS >= set->pages.capacity)
        return false;
    const evr_id_page *holder = &set->pages.items[id / EVR_ID_PAGE_IDS];
    return holder->bits ? holder->bits[id % EVR_ID_PAGE_IDS / 64] >> id % 64 & 1
                        : holder->count != 0;
}

/* False when memory runs out. */
bool evr_id_set_add(evr_id_set *set, uint64_t id);
void evr_id_set_free(evr_id_set *set);

#endif
