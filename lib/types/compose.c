#include "types/compose.h"

#include "types/layout_internal.h"

void evr_compose_begin(evr_buffer *wire, const evr_layout *layout)
{
    evr_buffer_clear(wire);
    uint8_t *fixed = evr_buffer_extend(wire, layout->fixed_size);
    if (fixed)
        memset(fixed, 0, layout->fixed_size);
}

bool evr_compose_bits(evr_buffer *wire, const evr_leaf *leaf, uint32_t element, uint64_t bits)
{
    if (!evr_kind_is_number(leaf->kind) || !leaf->wire_size || element >= evr_leaf_elements(leaf) ||
        evr_bits_load(leaf->kind, &bits) != bits)
        return false;
    const size_t offset = leaf->wire_offset + (size_t)element * evr_kind_size(leaf->kind);
    if (!wire->failed)
        evr_bits_store(leaf->kind, bits, wire->data + offset);
    return true;
}

static bool set_chars(evr_buffer *wire, const evr_leaf *leaf, evr_bytes text, evr_error *error)
{
    if (text.size > leaf->count)
        return EVR_FAIL(error, EVR_ERROR_TOO_LARGE,
                        "field \"%.200s\" holds at most %u bytes, not %zu", leaf->path, leaf->count,
                        text.size);
    memset(wire->data + leaf->wire_offset, 0, leaf->count);
    if (text.size)
        memcpy(wire->data + leaf->wire_offset, text.data, text.size);
    return true;
}

static bool set_variable(evr_buffer *wire, const evr_layout *layout, const evr_leaf *leaf,
                         evr_bytes text, evr_error *error)
{
    const size_t old_size = evr_wire_text(layout, leaf, evr_buffer_bytes(wire)).size;
    const size_t start = evr_wire_tail_offset(layout, leaf, wire->data);
    const size_t after = wire->size - start - old_size;
    if (text.size > EVR_PAYLOAD_MAX - start - after)
        return EVR_FAIL(error, EVR_ERROR_TOO_LARGE,
                        "field \"%.200s\" makes the payload larger than %u bytes", leaf->path,
                        EVR_PAYLOAD_MAX);
    if (text.size > old_size && !evr_buffer_extend(wire, text.size - old_size))
        return EVR_FAIL_MEMORY(error);

    memmove(wire->data + start + text.size, wire->data + start + old_size, after);
    if (text.size)
        memcpy(wire->data + start, text.data, text.size);
    wire->size = start + text.size + after;
    const bool is_null = leaf->kind == EVR_KIND_STRING && !text.data;
    evr_bits_store(EVR_KIND_U32, is_null ? EVR_WIRE_NULL : text.size,
                   wire->data + leaf->wire_offset);
    return true;
}

bool evr_compose_text(evr_buffer *wire, const evr_layout *layout, const evr_leaf *leaf,
                      evr_bytes text, evr_error *error)
{
    if (wire->failed)
        return EVR_FAIL_MEMORY(error);
    if (!leaf->wire_size || evr_kind_is_number(leaf->kind))
        return EVR_FAIL(error, EVR_ERROR_ARGUMENT, "field \"%.200s\" does not store text",
                        leaf->name);
    if (leaf->kind < EVR_KIND_BLOB && text.size && memchr(text.data, 0, text.size))
        return EVR_FAIL(error, EVR_ERROR_ARGUMENT,
                        "field \"%.200s\" is a C string, so it cannot hold a zero byte",
                        leaf->path);
    return leaf->kind == EVR_KIND_CHARS ? set_chars(wire, leaf, text, error)
                                        : set_variable(wire, layout, leaf, text, error);
}
