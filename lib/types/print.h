/* Values as text that is safe on a terminal and the same in every locale. */
#ifndef EVR_TYPES_PRINT_H
#define EVR_TYPES_PRINT_H

#include "types/number.h"
#include "types/wire.h"

/* An integer in full, true or false, or the shortest text that reads back as the same float: 1.5,
 * 3, 1e+30, -0, nan, inf, -inf. */
void evr_print_number(evr_buffer *out, evr_kind kind, uint64_t bits);
void evr_print_double(evr_buffer *out, double value);

/* The enumerator that a leaf has for these bits, not escaped; NULL when it has none. */
const char *evr_enum_name(const evr_leaf *leaf, uint64_t bits);

/* In the rest, `wire` is valid for the layout. A `limit` other than 0 is the most bytes to add:
 * longer text is cut between characters and ends in "...". */

/* One element of a number leaf, by its enumerator if it has one. */
void evr_print_element(evr_buffer *out, const evr_leaf *leaf, evr_bytes wire, uint32_t element);

/* 3, FIRE, [1,2,3], "text", null, x'00ff', <pointer> or <secret>. */
void evr_print_leaf(evr_buffer *out, const evr_layout *layout, const evr_leaf *leaf, evr_bytes wire,
                    size_t limit);

/* damage=3 at.x=1.5 kind=FIRE name="a\n" */
void evr_print_payload(evr_buffer *out, const evr_layout *layout, evr_bytes wire, size_t limit);

/* The first few, for a message: key, at.x, at.y; or none. */
void evr_print_leaf_names(evr_buffer *out, const evr_layout *layout);

/* A leaf's type: i32, f32[4], char[16], string. */
void evr_print_leaf_type(evr_buffer *out, const evr_leaf *leaf);

#endif
