/* Reading a wire form. */
#include "types/wire.h"

#include "types/layout_internal.h"

static size_t tail_size(const evr_leaf *leaf, const uint8_t *wire)
{
    const uint32_t length = leaf->wire_size ? evr_wire_length(leaf, wire) : 0;
    return length == EVR_WIRE_NULL && leaf->kind == EVR_KIND_STRING ? 0 : length;
}

bool evr_wire_is_valid(const evr_layout *layout, evr_bytes wire)
{
    if (wire.size < layout->fixed_size || wire.size > EVR_PAYLOAD_MAX)
        return false;
    const evr_leaf_list *variable = &evr_layout_private_of(layout)->variable;
    size_t at = layout->fixed_size;
    for (size_t i = 0; i < variable->count; i++) {
        const size_t size = tail_size(variable->items[i], wire.data);
        if (size > wire.size - at)
            return false;
        if (size && variable->items[i]->kind == EVR_KIND_STRING && memchr(wire.data + at, 0, size))
            return false;
        at += size;
    }
    return at == wire.size;
}

uint64_t evr_wire_bits(const evr_leaf *leaf, evr_bytes wire, uint32_t element)
{
    if (!leaf->wire_size)
        return 0;
    EVR_ASSERT(leaf->wire_offset + leaf->wire_size <= wire.size);
    const size_t offset = leaf->wire_offset + (size_t)element * evr_kind_size(leaf->kind);
    return evr_bits_load(leaf->kind, wire.data + offset);
}

size_t evr_wire_tail_offset(const evr_layout *layout, const evr_leaf *leaf, const uint8_t *wire)
{
    const evr_leaf_list *variable = &evr_layout_private_of(layout)->variable;
    size_t offset = layout->fixed_size;
    for (size_t i = 0; i < variable->count && variable->items[i]->wire_offset < leaf->wire_offset;
         i++)
        offset += tail_size(variable->items[i], wire);
    return offset;
}

evr_bytes evr_wire_text(const evr_layout *layout, const evr_leaf *leaf, evr_bytes wire)
{
    if (!leaf->wire_size)
        return (evr_bytes){(const uint8_t *)"", 0};
    if (!evr_leaf_is_variable(leaf)) {
        const uint8_t *start = wire.data + leaf->wire_offset;
        return (evr_bytes){start, strnlen((const char *)start, leaf->wire_size)};
    }
    const uint32_t length = evr_wire_length(leaf, wire.data);
    if (length == EVR_WIRE_NULL)
        return (evr_bytes){0};
    return (evr_bytes){wire.data + evr_wire_tail_offset(layout, leaf, wire.data), length};
}
