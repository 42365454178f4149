/* Building a wire payload leaf by leaf, in any order. */
#ifndef EVR_TYPES_COMPOSE_H
#define EVR_TYPES_COMPOSE_H

#include "types/wire.h"

/* Replaces the contents of `wire` with a payload of zeroes, and empty strings, blobs and
 * containers. It is a valid wire form after this and after each call below, unless `wire->failed`
 * is set. */
void evr_compose_begin(evr_buffer *wire, const evr_layout *layout);

/* Sets an element of a number leaf, from evr_wire_bits's form. False, with nothing changed, when
 * the leaf is not a stored number, has no such element or is too narrow for the bits. */
bool evr_compose_bits(evr_buffer *wire, const evr_leaf *leaf, uint32_t element, uint64_t bits);

/* Sets a char array, string, blob or text; for a string, NULL data means NULL. A container takes
 * what evr_element_list_finish gives. `text` must not lie in `wire`. Fails for text that does not
 * fit, and for a zero byte in a C string. */
bool evr_compose_text(evr_buffer *wire, const evr_layout *layout, const evr_leaf *leaf,
                      evr_bytes text, evr_error *error);

#endif
