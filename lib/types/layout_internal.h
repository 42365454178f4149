/* The private part of a layout: tables that are worked out once, so that each payload costs
 * little. */
#ifndef EVR_TYPES_LAYOUT_INTERNAL_H
#define EVR_TYPES_LAYOUT_INTERNAL_H

#include "base/assertion.h"
#include "types/layout.h"
#include "types/members.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "numbers are copied to the wire as they are");

/* One leaf, or several number leaves that are adjacent in the struct and can be handled in one go.
 * EVR_KIND_U8 stands for any bytes that are taken as they are. */
typedef struct evr_leaf_group {
    evr_kind kind;
    uint32_t native_offset;
    uint32_t size; /* in the fixed part of the wire form */
} evr_leaf_group;

/* What must hold of the eight bytes at `offset`, for a digest's steps to take them as they are. */
typedef struct evr_digest_guard {
    uint64_t exponents; /* of floats, which must not be NaNs */
    uint64_t zeros;     /* of bools */
    uint32_t offset;
} evr_digest_guard;

typedef EVR_ARRAY(evr_leaf_group) evr_leaf_groups;
typedef EVR_ARRAY(evr_packing_step) evr_packing_steps;
typedef EVR_ARRAY(const evr_leaf *) evr_leaf_list;

/* Every evr_layout is the first member of one of these. */
typedef struct evr_layout_private {
    evr_layout layout;
    evr_buffer saved; /* every name points into this */
    evr_buffer paths; /* of an element's leaves */
    EVR_ARRAY(evr_leaf) leaves;
    EVR_ARRAY(evr_enum) enums;
    EVR_ARRAY(evr_enum_value) enumerators;
    evr_leaf_list by_name;
    evr_leaf_list variable;                     /* the leaves with a length, stored or not */
    evr_leaf_groups encoding;                   /* what a wire form holds; only for a live type */
    evr_leaf_groups digesting;                  /* what a digest covers; only for a live type */
    evr_packing_steps wire_steps, digest_steps; /* the same two more quickly, if it has any */
    EVR_ARRAY(evr_digest_guard) digest_guards;
    uint32_t digested_size;
    evr_members members; /* only for a live type that is indirect, and its elements */
} evr_layout_private;

static inline const evr_layout_private *evr_layout_private_of(const evr_layout *layout)
{
    return (const evr_layout_private *)layout;
}

/* A string's or blob's length as the wire has it. */
static inline uint32_t evr_wire_length(const evr_leaf *leaf, const uint8_t *wire)
{
    EVR_ASSERT(evr_leaf_is_variable(leaf) && leaf->wire_size);
    uint32_t length;
    memcpy(&length, wire + leaf->wire_offset, sizeof length);
    return length;
}

/* Where a stored string's or blob's bytes start. */
size_t evr_wire_tail_offset(const evr_layout *layout, const evr_leaf *leaf, const uint8_t *wire);

/* A string without its terminator, or a blob. A blob with no data is empty. A huge size is clamped
 * to one that still exceeds every limit, but cannot overflow a sum. */
static inline evr_bytes evr_native_bytes(evr_kind kind, const uint8_t *member)
{
    evr_blob blob = {0};
    if (kind == EVR_KIND_BLOB) {
        memcpy(&blob, member, sizeof blob);
    } else {
        memcpy(&blob.data, member, sizeof blob.data);
        blob.size = blob.data ? strlen(blob.data) : 0;
    }
    if (!blob.data)
        return (evr_bytes){0};
    return (evr_bytes){blob.data, blob.size < INT32_MAX ? blob.size : INT32_MAX};
}

static inline uint32_t evr_length_on_wire(evr_kind kind, evr_bytes bytes)
{
    return kind == EVR_KIND_STRING && !bytes.data ? EVR_WIRE_NULL : (uint32_t)bytes.size;
}

/* The most room that evr_native_place takes beyond the bytes themselves. */
#define EVR_PLACE_SLACK _Alignof(max_align_t)

/* Copies a string's or blob's bytes to `room`, points the member at them and returns their end. */
uint8_t *evr_native_place(evr_kind kind, void *member, evr_bytes bytes, uint8_t *room);

/* As evr_layout_from_leaves, from a layout that has only its names, `partial` and leaves. */
evr_layout *evr_layout_complete(const evr_layout *described, evr_error *error);

/* Writes and reads the saved form. Reading fills the name, `partial`, the signature, the enums and
 * the described part of each leaf from `self->saved`, and checks only that they are all there.
 * `elements` gets the saved form of each container's elements. */
typedef EVR_ARRAY(evr_bytes) evr_saved_elements;
void evr_saved_write(evr_buffer *out, const evr_layout *described);
bool evr_saved_read(evr_layout_private *self, evr_saved_elements *elements, evr_error *error);

#endif
