/* Values as text that is safe on a terminal and the same in every locale. */
#ifndef EVR_TYPES_PRINT_H
#define EVR_TYPES_PRINT_H

#include "types/number.h"
#include "types/wire.h"

enum {
    EVR_NUMBER_TEXT_SIZE = 32
};

/* Each gives digits that read back as the same float. */
typedef enum evr_float_style {
    EVR_FLOAT_SHORTEST, /* 1.5, 3, 1000000, 1e+30, 5e-324, -0 */
    /* As printf's %g, with at least 6 digits for an f32 and 15 for an f64; but -0.0 for -0. */
    EVR_FLOAT_JSON,
    /* The same, for a reader that parses an f32 as a double and then rounds it again. */
    EVR_FLOAT_JSON_VIA_DOUBLE
} evr_float_style;

/* Writes up to 20 digits and no terminator, and returns their end. */
char *evr_format_digits(char *at, uint64_t value);

/* An integer in full, true, false, nan, inf, -inf, or a float in that style. Returns the length,
 * without the terminator. */
size_t evr_format_number(char text[EVR_NUMBER_TEXT_SIZE], evr_kind kind, uint64_t bits,
                         evr_float_style style);

/* Appends that, in the shortest style. */
void evr_print_number(evr_buffer *out, evr_kind kind, uint64_t bits);

/* The enumerator that a leaf has for these bits, not escaped; NULL when it has none. */
const char *evr_enum_name(const evr_leaf *leaf, uint64_t bits);

/* In the rest, `wire` is valid for the layout. A `limit` other than 0 is the most bytes to add:
 * longer text is cut between characters and ends in "...". */

/* One element of a number leaf, by its enumerator if it has one. */
void evr_print_element(evr_buffer *out, const evr_leaf *leaf, evr_bytes wire, uint32_t element);

/* 3, FIRE, [1,2,3], "text", [{id=1 hp=9}], null, x'00ff', <pointer> or <secret>. */
void evr_print_leaf(evr_buffer *out, const evr_layout *layout, const evr_leaf *leaf, evr_bytes wire,
                    size_t limit);

/* damage=3 at.x=1.5 kind=FIRE name="a\n" */
void evr_print_payload(evr_buffer *out, const evr_layout *layout, evr_bytes wire, size_t limit);

/* One element of a container: 3, or {id=1 hp=9}. */
void evr_print_whole_element(evr_buffer *out, const evr_layout *layout, evr_bytes wire,
                             size_t limit);

/* The first few, for a message: key, at.x, at.y; or none. */
void evr_print_leaf_names(evr_buffer *out, const evr_layout *layout);

/* A leaf's type: i32, f32[4], char[16], string, list, optional<i32>. */
void evr_print_leaf_type(evr_buffer *out, const evr_leaf *leaf);

#endif
