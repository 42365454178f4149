/* Finding where in the program's memory a leaf of one of its values lies. */
#ifndef EVR_TYPES_LOCATE_H
#define EVR_TYPES_LOCATE_H

#include "types/walk.h"

typedef struct evr_location {
    const uint8_t *at;
    evr_bit_place bits; /* its width is 0 unless it is a bit-field, whose first byte is at `at` */
    bool is_temporary;  /* a getter made it, and it is gone */
} evr_location;

/* `value` comes from a walk of the wire form of `native`, whose live layout is `layout`. Its leaf
 * is stored and has no length. False if it is not there any more, or memory runs out. */
bool evr_locate(const evr_layout *layout, const void *native, const evr_value *value,
                evr_location *found);

#endif
