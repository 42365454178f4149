/* Exposing a program's dependence on heap addresses or on uninitialised memory. */
#ifndef EVR_PLATFORM_HEAP_H
#define EVR_PLATFORM_HEAP_H

#include <stdbool.h>
#include <stdint.h>

/* A parameter of mallopt that only lib/tools/heap knows. It returns the same number for yes. */
#define EVR_M_REORDER 0x45565248

/* For the rest of the process, malloc's blocks come in another order and hold other garbage. False
 * if lib/tools/heap could not take over malloc, so that only some of them change places. */
bool evr_heap_disturb(uint64_t seed);

#endif
