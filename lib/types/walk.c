#include "types/walk.h"

#include "types/print.h"

#include <inttypes.h>

enum {
    KEY_SHOWN = 100
};

static bool walk(evr_trail *trail, const evr_layout *layout, evr_bytes wire,
                 evr_value_visitor visit, void *context)
{
    for (const evr_leaf *leaf = layout->leaves; leaf < layout->leaves + layout->leaf_count;
         leaf++) {
        const evr_walking next = visit(context, &(evr_value){trail, layout, leaf, wire});
        if (next == EVR_WALK_STOP)
            return false;
        if (next == EVR_WALK_PAST || !leaf->element)
            continue;
        const evr_elements elements = evr_wire_elements(layout, leaf, wire);
        evr_step *step = &trail->steps[trail->depth++];
        for (uint32_t i = 0; i < elements.count; i++) {
            *step = (evr_step){leaf, i, evr_element_at(&elements, i)};
            if (!walk(trail, leaf->element, step->element, visit, context))
                return false;
        }
        trail->depth--;
    }
    return true;
}

bool evr_walk(const evr_layout *layout, evr_bytes wire, evr_value_visitor visit, void *context)
{
    evr_trail trail;
    trail.depth = 0;
    return walk(&trail, layout, wire, visit, context);
}

static void print_key(evr_buffer *out, const evr_layout *layout, evr_bytes element)
{
    const char *before = "[";
    for (const evr_leaf *leaf = layout->leaves; leaf < layout->leaves + layout->leaf_count;
         leaf++) {
        if (!(leaf->flags & EVR_FIELD_KEY) || !leaf->wire_size)
            continue;
        evr_buffer_printf(out, "%s%s=", before, leaf->name);
        evr_print_leaf(out, layout, leaf, element, KEY_SHOWN);
        before = ",";
    }
    evr_buffer_add_text(out, "]");
}

static void print_name(evr_buffer *out, const evr_leaf *leaf)
{
    evr_buffer_add_text(out, leaf->container ? evr_path_separator(leaf->name) : "");
    evr_buffer_add_text(out, leaf->name);
}

void evr_print_path_as(evr_buffer *out, const evr_trail *trail, const evr_leaf *leaf,
                       unsigned by_index)
{
    for (uint32_t i = 0; i < trail->depth; i++) {
        const evr_step *step = &trail->steps[i];
        print_name(out, step->container);
        if (step->container->kind != EVR_KIND_LIST)
            continue;
        const evr_layout *layout = step->container->element;
        evr_bytes element = step->element;
        if (!(by_index >> i & 1) && evr_element_find_key(&layout, &element))
            print_key(out, layout, element);
        else
            evr_buffer_printf(out, "[%" PRIu32 "]", step->index);
    }
    if (leaf)
        print_name(out, leaf);
}

void evr_print_path(evr_buffer *out, const evr_trail *trail, const evr_leaf *leaf)
{
    evr_print_path_as(out, trail, leaf, 0);
}
