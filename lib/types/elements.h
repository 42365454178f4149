/* The elements of a stored container.
 *
 * A container with no elements has no bytes. Any other has a 32-bit count, and then each element's
 * wire form. If those are not all of one size above zero, a table comes between: for each element,
 * 32 bits that say where it ends, counting from the table's end. So any element is found at once,
 * in SQL too. */
#ifndef EVR_TYPES_ELEMENTS_H
#define EVR_TYPES_ELEMENTS_H

#include "types/wire.h"

typedef struct evr_elements {
    const evr_layout *layout;
    uint32_t count;
    evr_bytes bytes; /* all of the container's */
} evr_elements;

static inline bool evr_elements_have_table(const evr_layout *element)
{
    return element->has_variable || !element->fixed_size;
}

/* `wire` is valid for the layout. A container that is not stored has no elements. */
evr_elements evr_wire_elements(const evr_layout *layout, const evr_leaf *container, evr_bytes wire);

/* A wire form that is valid for the elements' layout. */
evr_bytes evr_element_at(const evr_elements *elements, uint32_t index);

/* Moves from an element to the struct that has its key, which may be behind a pointer. False if
 * there is no key, or the pointer is null. */
static inline bool evr_element_find_key(const evr_layout **layout, evr_bytes *wire)
{
    while (evr_layout_points_to_key(*layout)) {
        const evr_elements held = evr_wire_elements(*layout, (*layout)->leaves, *wire);
        if (!held.count)
            return false;
        *layout = held.layout;
        *wire = evr_element_at(&held, 0);
    }
    return (*layout)->has_key;
}

/* From a container's valid bytes. */
evr_elements evr_elements_in(const evr_layout *element, evr_bytes bytes);

/* Puts an unordered list's valid bytes in the order of its keys. False when memory runs out. */
bool evr_elements_sort(const evr_layout *element, uint8_t *bytes, size_t size);

/* Builds a container's bytes. Zero is empty. */
typedef struct evr_element_list {
    evr_buffer ends, elements, whole;
} evr_element_list;

void evr_element_list_add(evr_element_list *list, evr_bytes element);

/* Sets the container in a payload that evr_compose_begin has started, and frees the list. */
bool evr_element_list_finish(evr_element_list *list, evr_buffer *wire, const evr_layout *layout,
                             const evr_leaf *container, evr_error *error);
void evr_element_list_free(evr_element_list *list);

#endif
