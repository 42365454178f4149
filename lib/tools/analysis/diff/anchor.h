/* Where two sequences that have parted are alike again. */
#ifndef EVR_ANALYSIS_DIFF_ANCHOR_H
#define EVR_ANALYSIS_DIFF_ANCHOR_H

#include "base/map.h"

typedef struct evr_anchor_search {
    const uint64_t *hashes[2]; /* of each one's items, from where they part */
    size_t sizes[2];
    bool are_whole;        /* nothing follows either, so their ends are alike too */
    bool first_items_pair; /* they are the same thing with other values */
} evr_anchor_search;

/* Sets how many items of each come before that place, or both to 0 if there is none. False when
 * memory runs out. */
bool evr_anchor_find(const evr_anchor_search *search, size_t before[2]);

#endif
