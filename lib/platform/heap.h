/* Exposing a program's dependence on heap addresses or on uninitialised memory. */
#ifndef EVR_PLATFORM_HEAP_H
#define EVR_PLATFORM_HEAP_H

#include <stdint.h>

/* For the rest of the process, malloc's blocks come in another order and hold other garbage. */
void evr_heap_disturb(uint64_t seed);

#endif
