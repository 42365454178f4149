/* Rebuilding a program's struct from a recorded payload. */
#ifndef EVR_TYPES_DECODE_H
#define EVR_TYPES_DECODE_H

#include "types/compare.h"

/* Rebuilds the live struct from untrusted bytes, with zeroes where no leaf is. The result is
 * aligned for the type and lies in `room`. The caller ends it with evr_native_destroy before `room`
 * next changes. NULL, with `error` filled, for a plan that cannot decode, damaged bytes, a value
 * that the type cannot be made to hold, or no memory. */
void *evr_plan_decode(const evr_plan *plan, evr_bytes recorded, evr_buffer *room, evr_error *error);

#endif
