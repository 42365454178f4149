/* Sorting and building containers. Reading them is in wire.c. */
#include "types/elements.h"

#include "types/compose.h"
#include "types/layout_internal.h"

#include <stdlib.h>

enum {
    WORD = sizeof(uint32_t)
};

static int order_bytes(evr_bytes a, evr_bytes b)
{
    const size_t shared = a.size < b.size ? a.size : b.size;
    const int order = shared ? memcmp(a.data, b.data, shared) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

/* A number whose order is that of the value, and which gives a NaN a place too. */
static uint64_t rank_of(evr_kind kind, uint64_t bits)
{
    const uint64_t sign = (uint64_t)1 << (kind == EVR_KIND_F32 ? 31 : 63);
    if (evr_kind_is_float(kind))
        return bits & sign ? ~bits & (sign - 1) : bits | sign;
    return evr_kind_is_signed(kind) ? bits ^ sign : bits;
}

static int order_leaf(const evr_layout *layout, const evr_leaf *leaf, evr_bytes a, evr_bytes b)
{
    if (!evr_kind_is_number(leaf->kind))
        return order_bytes(evr_wire_text(layout, leaf, a), evr_wire_text(layout, leaf, b));
    for (uint32_t i = 0; i < evr_leaf_elements(leaf); i++) {
        const uint64_t first = rank_of(leaf->kind, evr_wire_bits(leaf, a, i)),
                       second = rank_of(leaf->kind, evr_wire_bits(leaf, b, i));
        if (first != second)
            return first < second ? -1 : 1;
    }
    return 0;
}

typedef struct sorted_element {
    const evr_layout *layout;
    evr_bytes wire;
    uint32_t index;
} sorted_element;

/* Equal keys keep their order. Keys that are not stored, such as pointers, give none. */
static int by_key(const void *first, const void *second)
{
    const sorted_element *a = first, *b = second;
    const evr_layout *layout = a->layout;
    int order = layout->has_key ? 0 : order_bytes(a->wire, b->wire);
    for (uint32_t i = 0; i < layout->leaf_count && !order; i++)
        if (layout->leaves[i].flags & EVR_FIELD_KEY)
            order = order_leaf(layout, &layout->leaves[i], a->wire, b->wire);
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

static sorted_element entry_at(const evr_elements *elements, uint32_t index)
{
    return (sorted_element){elements->layout, evr_element_at(elements, index), index};
}

static bool is_sorted(const evr_elements *elements)
{
    for (uint32_t i = 1; i < elements->count; i++) {
        const sorted_element before = entry_at(elements, i - 1), after = entry_at(elements, i);
        if (by_key(&before, &after) > 0)
            return false;
    }
    return true;
}

bool evr_elements_sort(const evr_layout *element, uint8_t *bytes, size_t size)
{
    evr_elements elements = evr_elements_in(element, (evr_bytes){bytes, size});
    if (is_sorted(&elements))
        return true;
    EVR_KEEP_ERRNO;
    sorted_element *sorted = malloc(elements.count * sizeof *sorted + size);
    if (!sorted)
        return false;
    elements.bytes.data = memcpy(sorted + elements.count, bytes, size);
    for (uint32_t i = 0; i < elements.count; i++)
        sorted[i] = entry_at(&elements, i);
    uint8_t *const first = bytes + (sorted->wire.data - elements.bytes.data);
    qsort(sorted, elements.count, sizeof *sorted, by_key);
    for (uint32_t i = 0, end = 0; i < elements.count; i++) {
        memcpy(first + end, sorted[i].wire.data, sorted[i].wire.size);
        end += (uint32_t)sorted[i].wire.size;
        if (evr_elements_have_table(element))
            memcpy(bytes + ((size_t)i + 1) * WORD, &end, WORD);
    }
    free(sorted);
    return true;
}

void evr_element_list_add(evr_element_list *list, evr_bytes element)
{
    /* Finishing will fail anyway, and a small file must not be able to take all memory. */
    if (list->elements.size > EVR_PAYLOAD_MAX)
        return;
    evr_buffer_add(&list->elements, element.data, element.size);
    evr_buffer_add(&list->ends, &(uint32_t){(uint32_t)list->elements.size}, WORD);
}

bool evr_element_list_finish(evr_element_list *list, evr_buffer *wire, const evr_layout *layout,
                             const evr_leaf *container, evr_error *error)
{
    const uint32_t count = (uint32_t)(list->ends.size / WORD);
    evr_buffer *whole = &list->whole;
    EVR_ASSERT(count <= 1 || container->kind == EVR_KIND_LIST);
    evr_buffer_add(whole, &count, count ? WORD : 0);
    if (evr_elements_have_table(container->element))
        evr_buffer_add(whole, list->ends.data, list->ends.size);
    evr_buffer_add(whole, list->elements.data, list->elements.size);
    const bool is_whole = !whole->failed && !list->ends.failed && !list->elements.failed &&
                          (!(container->flags & EVR_FIELD_UNORDERED) ||
                           evr_elements_sort(container->element, whole->data, whole->size));
    const bool is_set =
        is_whole ? evr_compose_text(wire, layout, container, evr_buffer_bytes(whole), error)
                 : EVR_FAIL_MEMORY(error);
    evr_element_list_free(list);
    return is_set;
}

void evr_element_list_free(evr_element_list *list)
{
    evr_buffer_free(&list->ends);
    evr_buffer_free(&list->elements);
    evr_buffer_free(&list->whole);
}
