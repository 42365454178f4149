/* A heap whose blocks lie in a chosen order. All but evr_region_open is safe on any thread. */
#ifndef EVR_HEAP_REGION_H
#define EVR_HEAP_REGION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* With seed 1 each block lies below all earlier ones, with 2 above them, and with any other on a
 * side that is picked at random. False if the addresses cannot be reserved. */
bool evr_region_open(uint64_t seed);

bool evr_region_holds(const void *block);

typedef struct evr_region_request {
    size_t size;
    size_t spare;     /* room for the block to grow into; at most `size` */
    size_t alignment; /* 0 means as by malloc */
    bool zeroed;      /* instead of holding junk */
} evr_region_request;

/* NULL if the region is not open, or cannot afford the block. */
void *evr_region_allocate(evr_region_request request);

/* These abort for a block that has been freed, or whose header has been overwritten. */
void evr_region_free(void *block);
size_t evr_region_size(void *block);
/* False if the block would have to move. */
bool evr_region_resize(void *block, size_t size);

#endif
