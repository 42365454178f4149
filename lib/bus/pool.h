/* Small blocks of memory that any thread may take and give back, even in a signal handler. */
#ifndef EVR_BUS_POOL_H
#define EVR_BUS_POOL_H

#include <stdatomic.h>
#include <stdint.h>

enum {
    EVR_POOL_BLOCK_BYTES = 240,
    EVR_POOL_REGIONS = 26
};

/* Zero is empty. */
typedef struct evr_pool {
    struct evr_pool_block *_Atomic regions[EVR_POOL_REGIONS];
    _Atomic uint64_t made; /* how many blocks have ever been taken fresh */
    _Atomic uint64_t free; /* a count of changes, above the number of the first free block or 0 */
} evr_pool;

/* Aligned as malloc's. NULL when memory runs out. */
void *evr_pool_take(evr_pool *pool);
void evr_pool_give_back(void *bytes);

void evr_pool_free(evr_pool *pool);

#endif
