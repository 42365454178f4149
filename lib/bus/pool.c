/* Blocks are numbered from 1, and lie in regions that are mapped as they are needed, each twice the
 * size of the last. Free blocks form a stack. Its head changes by compare-and-swap, and holds a
 * count of changes, so that a block which was taken and given back meanwhile does not pass for an
 * unchanged stack. Nothing here takes a lock or calls malloc. */
#include "bus/pool.h"

#include "bus/list.h"
#include "platform/system.h"

#include <stdalign.h>

enum {
    FIRST_REGION_BITS = 6
};

typedef struct evr_pool_block {
    evr_pool *pool;
    uint32_t number;
    _Atomic uint32_t next_free;
    alignas(max_align_t) uint8_t bytes[EVR_POOL_BLOCK_BYTES];
} block;

static uint64_t blocks_in(unsigned region)
{
    return UINT64_C(1) << (FIRST_REGION_BITS + region);
}

/* 0 if that is more than a 32-bit process can address. */
static size_t bytes_in(unsigned region)
{
    return blocks_in(region) <= SIZE_MAX / sizeof(block) ? (size_t)blocks_in(region) * sizeof(block)
                                                         : 0;
}

static block *map_region(evr_pool *pool, unsigned region)
{
    const size_t size = bytes_in(region);
    block *mapped = size ? evr_pages_map(size) : NULL;
    if (!mapped)
        return NULL;
    block *rival = NULL;
    if (atomic_compare_exchange_strong(&pool->regions[region], &rival, mapped))
        return mapped;
    evr_pages_unmap(mapped, size);
    return rival;
}

/* NULL if its region cannot be mapped. */
static block *block_numbered(evr_pool *pool, uint64_t number)
{
    const uint64_t place = number - 1 + blocks_in(0);
    const unsigned region = 63u - (unsigned)__builtin_clzll(place) - FIRST_REGION_BITS;
    if (region >= EVR_POOL_REGIONS)
        return NULL;
    block *first = pool->regions[region];
    if (!first)
        first = map_region(pool, region);
    return first ? first + (place - blocks_in(region)) : NULL;
}

static uint64_t head_after(uint64_t head, uint32_t first_free)
{
    return ((head >> 32) + 1) << 32 | first_free;
}

void *evr_pool_take(evr_pool *pool)
{
    for (uint64_t head = pool->free; (uint32_t)head;) {
        block *first = block_numbered(pool, (uint32_t)head);
        if (atomic_compare_exchange_weak(&pool->free, &head, head_after(head, first->next_free)))
            return first->bytes;
    }
    const uint64_t number = ++pool->made;
    block *fresh = block_numbered(pool, number);
    if (!fresh)
        return NULL;
    fresh->pool = pool;
    fresh->number = (uint32_t)number;
    return fresh->bytes;
}

void evr_pool_give_back(void *bytes)
{
    block *given = EVR_CONTAINER_OF(bytes, block, bytes);
    evr_pool *pool = given->pool;
    const uint32_t number = given->number;
    uint64_t head = pool->free;
    do
        atomic_store_explicit(&given->next_free, (uint32_t)head, memory_order_relaxed);
    while (!atomic_compare_exchange_weak(&pool->free, &head, head_after(head, number)));
}

void evr_pool_free(evr_pool *pool)
{
    for (unsigned region = 0; region < EVR_POOL_REGIONS; region++)
        if (pool->regions[region])
            evr_pages_unmap(pool->regions[region], bytes_in(region));
}
