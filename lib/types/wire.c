/* Reading a wire form, and the containers in it. */
#include "types/wire.h"

#include "types/elements.h"
#include "types/layout_internal.h"

enum {
    WORD = sizeof(uint32_t)
};

static uint32_t word_at(const uint8_t *bytes, size_t index)
{
    uint32_t word;
    memcpy(&word, bytes + index * WORD, WORD);
    return word;
}

evr_elements evr_elements_in(const evr_layout *element, evr_bytes bytes)
{
    return (evr_elements){element, bytes.size ? word_at(bytes.data, 0) : 0, bytes};
}

evr_elements evr_wire_elements(const evr_layout *layout, const evr_leaf *container, evr_bytes wire)
{
    return evr_elements_in(container->element, evr_wire_text(layout, container, wire));
}

static size_t head_size(const evr_elements *elements)
{
    return WORD + (evr_elements_have_table(elements->layout) ? (size_t)elements->count * WORD : 0);
}

/* Where the element before `index` ends. */
static size_t start_of(const evr_elements *elements, uint32_t index)
{
    if (!evr_elements_have_table(elements->layout))
        return (size_t)index * elements->layout->fixed_size;
    return index ? word_at(elements->bytes.data, index) : 0;
}

evr_bytes evr_element_at(const evr_elements *elements, uint32_t index)
{
    EVR_ASSERT(index < elements->count);
    const size_t start = start_of(elements, index);
    return (evr_bytes){elements->bytes.data + head_size(elements) + start,
                       start_of(elements, index + 1) - start};
}

static bool elements_are_valid(const evr_leaf *container, evr_bytes bytes)
{
    if (bytes.size < WORD)
        return false;
    const evr_elements elements = evr_elements_in(container->element, bytes);
    if (!elements.count || (container->kind != EVR_KIND_LIST && elements.count > 1) ||
        head_size(&elements) > bytes.size)
        return false;
    const size_t room = bytes.size - head_size(&elements);
    for (uint32_t i = 0; evr_elements_have_table(elements.layout) && i < elements.count; i++) {
        const size_t end = start_of(&elements, i + 1);
        if (end < start_of(&elements, i) || end > room ||
            !evr_wire_is_valid(elements.layout, evr_element_at(&elements, i)))
            return false;
    }
    return start_of(&elements, elements.count) == room;
}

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
        if (size && variable->items[i]->element &&
            !elements_are_valid(variable->items[i], (evr_bytes){wire.data + at, size}))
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
        return evr_bytes_before_zero(start, leaf->wire_size);
    }
    const uint32_t length = evr_wire_length(leaf, wire.data);
    if (length == EVR_WIRE_NULL)
        return (evr_bytes){0};
    return (evr_bytes){wire.data + evr_wire_tail_offset(layout, leaf, wire.data), length};
}
