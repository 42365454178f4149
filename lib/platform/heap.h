/* Making a program that depends on its heap show it. */
#ifndef EVR_PLATFORM_HEAP_H
#define EVR_PLATFORM_HEAP_H

#include <stdint.h>

/* For the rest of the process, malloc's blocks come in another order and hold other garbage. */
void evr_heap_disturb(uint64_t seed);

#endif
