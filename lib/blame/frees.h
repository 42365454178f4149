/* Hearing that the memory of the followed field is about to be freed. */
#ifndef EVR_BLAME_FREES_H
#define EVR_BLAME_FREES_H

#include <stdint.h>

/* From now on, a thread that frees the block which holds the address in `*place` calls `hears`
 * first. An allocator that cannot tell a block's size is not heard. */
void evr_frees_watch(const uint64_t *place, void (*hears)(void));

#endif
