/* An anchor is a place in each sequence from which a number of items in a row are equal. The search
 * moves through both at the same pace, and remembers where each such row first came. It takes the
 * nearest anchor. Items that repeat give several at once, and then it takes the one that leaves the
 * sequences most alike in length. */
#include "tools/analysis/diff/anchor.h"

#include "base/hash.h"

enum {
    ANCHOR_ITEMS = 16
};

typedef struct anchor {
    size_t before[2];
    size_t surplus; /* by which one is the longer from there */
} anchor;

static size_t distance(size_t a, size_t b)
{
    return a > b ? a - b : b - a;
}

static void consider(const evr_anchor_search *search, anchor *best, size_t i, size_t j)
{
    const size_t surplus =
        search->are_whole ? distance(search->sizes[0] - i, search->sizes[1] - j) : distance(i, j);
    if (surplus < best->surplus && (i || j))
        *best = (anchor){{i, j}, surplus};
}

/* 0 if no row begins there. */
static uint64_t hash_row(const evr_anchor_search *search, size_t side, size_t at)
{
    if (at + (search->are_whole ? 0 : ANCHOR_ITEMS) > search->sizes[side])
        return 0;
    const size_t left = search->sizes[side] - at;
    const size_t count = left < ANCHOR_ITEMS ? left : ANCHOR_ITEMS;
    return evr_hash_bytes(0, search->hashes[side] + at, count * sizeof(uint64_t)) | 1;
}

bool evr_anchor_find(const evr_anchor_search *search, size_t before[2])
{
    evr_map firsts[2] = {{0}}; /* a row's hash, to its first place plus 1 */
    anchor best = {.surplus = SIZE_MAX};
    bool ok = true;
    for (size_t at = 0; ok && best.surplus == SIZE_MAX; at++) {
        const uint64_t rows[2] = {hash_row(search, 0, at), hash_row(search, 1, at)};
        if (!rows[0] && !rows[1])
            break;
        for (size_t side = 0; side < 2; side++)
            if (rows[side] && !evr_map_get(&firsts[side], rows[side]))
                ok &= evr_map_put(&firsts[side], rows[side], at + 1);
        const size_t in_first = evr_map_get(&firsts[0], rows[1]);
        const size_t in_second = evr_map_get(&firsts[1], rows[0]);
        if (rows[0] == rows[1] && search->first_items_pair)
            consider(search, &best, at, at);
        if (in_first)
            consider(search, &best, in_first - 1, at);
        if (in_second)
            consider(search, &best, at, in_second - 1);
    }
    for (size_t side = 0; side < 2; side++) {
        before[side] = best.before[side];
        evr_map_free(&firsts[side]);
    }
    return ok;
}
