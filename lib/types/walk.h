/* Visiting a stored value at every depth, and naming places in it by path.
 *
 * A path is what reports print and filters take: `at.x`, `items[3]`, `monsters[id=17].hp`. An
 * optional or a case adds nothing to the path of what it holds. */
#ifndef EVR_TYPES_WALK_H
#define EVR_TYPES_WALK_H

#include "types/elements.h"

/* One element on the way from a payload to a leaf. */
typedef struct evr_step {
    const evr_leaf *container;
    uint32_t index;
    evr_bytes element;
} evr_step;

typedef struct evr_trail {
    uint32_t depth;
    evr_step steps[EVR_CONTAINER_DEPTH_MAX];
} evr_trail;

/* A leaf of a payload or of one of its elements. */
typedef struct evr_value {
    const evr_trail *trail;
    const evr_layout *layout; /* of the payload, or of the trail's last element */
    const evr_leaf *leaf;
    evr_bytes wire; /* of that layout */
} evr_value;

typedef enum evr_walking {
    EVR_WALK_ON, /* into a container's elements, and then to the next leaf */
    EVR_WALK_PAST,
    EVR_WALK_STOP
} evr_walking;

typedef evr_walking (*evr_value_visitor)(void *context, const evr_value *value);

/* Visits each leaf in order, and a container before its elements. False if it was stopped. */
bool evr_walk(const evr_layout *layout, evr_bytes wire, evr_value_visitor visit, void *context);

/* Whether it is a case that is not chosen, which whatever lists fields leaves out. */
static inline bool evr_case_is_absent(const evr_layout *layout, const evr_leaf *leaf,
                                      evr_bytes wire)
{
    return leaf->kind == EVR_KIND_CASE && leaf->wire_size &&
           !evr_wire_text(layout, leaf, wire).size;
}

/* Appends the path of a leaf, or with NULL of the trail's last element. An element is named by its
 * key if it has one. The names of fields are not escaped. */
void evr_print_path(evr_buffer *out, const evr_trail *trail, const evr_leaf *leaf);

/* The same, but by index in the steps whose bit is set in `by_index`. */
void evr_print_path_as(evr_buffer *out, const evr_trail *trail, const evr_leaf *leaf,
                       unsigned by_index);

#endif
