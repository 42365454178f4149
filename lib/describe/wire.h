/* Moving payloads between their native and wire forms. */
#ifndef EVR_DESCRIBE_WIRE_H
#define EVR_DESCRIBE_WIRE_H

#include "describe/layout.h"

#include <string.h>

/* The general cases of the inline functions below. */
size_t evr_wire_variable_size(const evr_layout *layout, const void *native);
void evr_wire_gather(const evr_layout *layout, const void *native, uint8_t *wire, size_t size);
size_t evr_native_variable_size(const evr_layout *layout, const void *native);
void evr_native_adopt(const evr_layout *layout, void *copy, size_t size);

/* The size of a native payload's wire form. It may be past EVR_PAYLOAD_MAX. */
static inline size_t evr_wire_size(const evr_layout *layout, const void *native)
{
    return layout->fixed_size + (layout->has_variable ? evr_wire_variable_size(layout, native) : 0);
}

/* Writes exactly `size` bytes, which evr_wire_size gave. */
static inline void evr_wire_encode(const evr_layout *layout, const void *native, uint8_t *wire,
                                   size_t size)
{
    if (layout->is_plain)
        memcpy(wire, native, size);
    else
        evr_wire_gather(layout, native, wire, size);
}

/* Whether untrusted bytes are a whole wire form. Everything that reads one relies on this. */
bool evr_wire_is_valid(const evr_layout *layout, evr_bytes wire);

/* A number leaf's element as 64 bits: signed kinds are sign-extended, unsigned kinds and bool are
 * zero-extended, and floats are their own 32 or 64 bits. */
uint64_t evr_wire_bits(const evr_leaf *leaf, evr_bytes wire, uint32_t element);

/* A char array up to its terminator, a string or a blob. `data` is NULL only for a NULL string. */
evr_bytes evr_wire_text(const evr_layout *layout, const evr_leaf *leaf, evr_bytes wire);

/* Folds the exactly compared leaves of a native payload into `hash`, with all NaNs alike. Ignored,
 * tolerant and unstored leaves are left out. Recordings store the result. */
uint64_t evr_wire_digest(const evr_layout *layout, const void *native, uint64_t hash);

/* The room for a copy of a native payload that owns its strings and blobs. */
static inline size_t evr_native_copy_size(const evr_layout *layout, const void *native)
{
    return layout->native_size +
           (layout->has_variable ? evr_native_variable_size(layout, native) : 0);
}

/* `copy` has that room and the type's alignment, and must not move afterwards. Blobs are aligned as
 * by malloc. */
static inline void evr_native_copy(const evr_layout *layout, const void *native, void *copy,
                                   size_t size)
{
    memcpy(copy, native, layout->native_size);
    if (layout->has_variable)
        evr_native_adopt(layout, copy, size);
}

#endif
