/* Giving a recorded value to a program that wants it in another type. Nothing is rounded. */
#ifndef EVR_TYPES_CONVERT_H
#define EVR_TYPES_CONVERT_H

#include "types/compare.h"

/* False when `to` cannot hold the number. A double may become a float that prints the same, as 0.1
 * does. */
bool evr_convert_number(evr_kind from, uint64_t bits, evr_kind to, uint64_t *converted);

/* Makes a wire payload of the plan's live type from one of its recorded type, with zeroes for what
 * that lacks. A field that the live type lacks fails, unless `drops_gone`. */
bool evr_convert_payload(const evr_plan *plan, evr_bytes recorded, bool drops_gone,
                         evr_buffer *live, evr_error *error);

#endif
