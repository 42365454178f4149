/* Where the malloc of lib/tools/heap cannot take over, as in a static program, the heap is
 * fragmented instead, by allocating blocks of random sizes and freeing a random part of them. The
 * program's allocations then land in the holes, in an order that depends on the seed. M_PERTURB has
 * glibc fill new blocks with a byte that depends on the seed too. */
#include "platform/heap.h"

#include "base/hash.h"

#include <malloc.h>
#include <stdlib.h>

enum {
    BLOCK_COUNT = 4096
};

static void fragment(uint64_t seed)
{
    /* Static, so that a leak checker does not blame the program for the blocks that stay. */
    static void *volatile blocks[BLOCK_COUNT];
    uint64_t random = evr_hash_word(0, seed);
    mallopt(M_PERTURB, (int)(random % 255) + 1);

    for (size_t i = 0; i < BLOCK_COUNT; i++) {
        random = evr_hash_word(random, i);
        blocks[i] = malloc(1 + (random >> 8) % (16u << random % 9));
    }
    for (size_t i = 0; i < BLOCK_COUNT / 2; i++) {
        random = evr_hash_word(random, i);
        free(blocks[random % BLOCK_COUNT]);
        blocks[random % BLOCK_COUNT] = NULL;
    }
}

bool evr_heap_disturb(uint64_t seed)
{
    if (mallopt(EVR_M_REORDER, (int)seed) == EVR_M_REORDER)
        return true;
    fragment(seed);
    return false;
}
