/* It follows the value's trail through the members, as encode.c does. A getter's result lasts only
 * for its visit, so each step is taken from inside the one before. */
#include "types/locate.h"

#include "types/layout_internal.h"

typedef struct search {
    const evr_value *value;
    evr_location *found;
    uintptr_t stack_top; /* temporaries lie below it */
    evr_buffer wire;
} search;

/* Some members of a payload or of an element, `depth` steps down the trail. */
typedef struct place {
    search *whole;
    const evr_layout *layout;
    uint32_t depth;
    uint32_t first, end;
    size_t stride, passed; /* of a container's elements */
} place;

static void enter(search *whole, const evr_layout *layout, uint32_t depth, const void *native);

static void arrive(search *whole, const uint8_t *at, evr_bit_place bits)
{
    const uintptr_t address = (uintptr_t)at;
    *whole->found = (evr_location){at + bits.offset,
                                   {0, bits.shift, bits.width, bits.is_signed},
                                   address < whole->stack_top &&
                                       address > (uintptr_t)__builtin_frame_address(0)};
}

/* A map or a set is stored in another order than it is visited in. */
static bool is_wanted_element(const place *list, const void *element)
{
    const evr_step *step = &list->whole->value->trail->steps[list->depth];
    evr_buffer *wire = &list->whole->wire;
    if (!(step->container->flags & EVR_FIELD_UNORDERED))
        return list->passed == step->index;
    evr_buffer_clear(wire);
    uint8_t *room = evr_buffer_extend(wire, step->element.size);
    return room &&
           evr_members_encode(step->container->element, element, room, wire->size) == wire->size &&
           memcmp(room, step->element.data, wire->size) == 0;
}

static bool visit_elements(void *context, const void *first, size_t count)
{
    place *list = context;
    for (size_t i = 0; i < count && !list->whole->found->at; i++, list->passed++) {
        const uint8_t *element = (const uint8_t *)first + i * list->stride;
        if (is_wanted_element(list, element))
            enter(list->whole, list->layout, list->depth + 1, element);
    }
    return !list->whole->found->at;
}

static bool visit_members(void *context, const void *object, size_t count)
{
    (void)count;
    const place *self = context;
    search *whole = self->whole;
    const evr_trail *trail = whole->value->trail;
    const bool is_last = self->depth == trail->depth;
    const evr_leaf *wanted = is_last ? whole->value->leaf : trail->steps[self->depth].container;
    const evr_members *members = &evr_layout_private_of(self->layout)->members;
    for (uint32_t i = self->first; i < self->end && !whole->found->at;
         i = members->list.items[i].end) {
        const evr_member *member = &members->list.items[i];
        const evr_holder *holder = evr_holder_of(members, member);
        if (holder && evr_shape_is_passage(holder->access.shape))
            evr_holder_each(holder, object, member->offset, visit_members,
                            &(place){whole, self->layout, self->depth, i + 1, member->end, 0, 0});
        else if (&self->layout->leaves[member->leaf] != wanted)
            continue;
        else if (!holder)
            arrive(whole, (const uint8_t *)object + member->offset, (evr_bit_place){0});
        else if (is_last)
            arrive(whole, object, holder->bits);
        else
            evr_holder_each(holder, object, member->offset, visit_elements,
                            &(place){whole, wanted->element, self->depth, 0, 0, holder->size, 0});
    }
    return true;
}

static void enter(search *whole, const evr_layout *layout, uint32_t depth, const void *native)
{
    const uint32_t count = (uint32_t)evr_layout_private_of(layout)->members.list.count;
    if (count)
        visit_members(&(place){whole, layout, depth, 0, count, 0, 0}, native, 1);
    else
        arrive(whole, (const uint8_t *)native + whole->value->leaf->native_offset,
               (evr_bit_place){0});
}

__attribute__((noinline)) bool evr_locate(const evr_layout *layout, const void *native,
                                          const evr_value *value, evr_location *found)
{
    search whole = {value, found, (uintptr_t)__builtin_frame_address(0), {0}};
    *found = (evr_location){0};
    enter(&whole, layout, 0, native);
    evr_buffer_free(&whole.wire);
    return found->at;
}
