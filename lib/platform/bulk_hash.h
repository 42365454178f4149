/* XXH3, for kilobytes or more. Recordings store its results. */
#ifndef EVR_PLATFORM_BULK_HASH_H
#define EVR_PLATFORM_BULK_HASH_H

#include <stddef.h>
#include <stdint.h>

uint64_t evr_bulk_hash(const void *data, size_t size);

/* The same, for processors with wide vectors. Only that calls them. */
uint64_t evr_bulk_hash_wide(const void *data, size_t size);
uint64_t evr_bulk_hash_widest(const void *data, size_t size);

#endif
