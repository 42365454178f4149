/* Copying an indirect type's object, for an event that waits. It is copied by its constructor, or
 * as bytes. Then each view in the copy is pointed at a copy of its own elements. A type that has no
 * copy constructor is rebuilt from its wire form instead. */
#include "types/layout_internal.h"
#include "types/wire.h"

#include <stdlib.h>

typedef struct detaching {
    const evr_layout *outermost;
    void *copy;
    const evr_layout *layout;
    uint32_t first, end; /* of its members */
    size_t stride;
} detaching;

typedef struct view {
    const void *first;
    size_t count;
} view;

static bool note_view(void *context, const void *first, size_t count)
{
    *(view *)context = (view){first, count};
    return true;
}

static bool detach_direct(const detaching *self, evr_kind kind, uint8_t *member)
{
    const evr_bytes bytes = evr_native_bytes(kind, member);
    if (!bytes.data)
        return true;
    uint8_t *room =
        bytes.size <= EVR_PAYLOAD_MAX
            ? evr_members_allocate(self->outermost, self->copy, bytes.size + 1, EVR_PLACE_SLACK)
            : NULL;
    return room && evr_native_place(kind, member, bytes, room);
}

/* Text gets a terminator, since a program that has a view of a C string may rely on one. */
static bool detach_view(const detaching *self, const evr_holder *holder, void *object,
                        uint32_t offset)
{
    view old = {0};
    if (!evr_holder_each(holder, object, offset, note_view, &old))
        return false;
    const size_t size = old.count * holder->size;
    uint8_t *room = evr_members_allocate(self->outermost, self->copy, size + 1, holder->alignment);
    if (!room)
        return false;
    if (size)
        memcpy(room, old.first, size);
    room[size] = 0;
    return evr_holder_assign(holder, object, offset, old.first ? room : NULL, old.count);
}

static bool detach_elements(void *context, const void *first, size_t count);

static bool detach_member(const detaching *self, uint32_t index, uint8_t *object)
{
    const evr_members *members = &evr_layout_private_of(self->layout)->members;
    const evr_member *member = &members->list.items[index];
    const evr_holder *holder = evr_holder_of(members, member);
    const evr_leaf *leaf = &self->layout->leaves[member->leaf];
    if (!holder)
        return !evr_leaf_is_variable(leaf) ||
               detach_direct(self, leaf->kind, object + member->offset);
    /* What a getter gives, or another owner shares, is not the copy's to change. */
    if (holder->access.shape == EVR_SHAPE_GETTER_ || holder->access.traits & EVR_ACCESS_SHARED_)
        return true;
    if (evr_holder_is_view(holder) && !detach_view(self, holder, object, member->offset))
        return false;
    detaching inner = {self->outermost, self->copy,  self->layout,
                       index + 1,       member->end, holder->size};
    if (!evr_shape_is_passage(holder->access.shape)) {
        if (!leaf->element || !evr_layout_private_of(leaf->element)->members.has_views)
            return true;
        inner.layout = leaf->element;
        inner.first = 0;
        inner.end = (uint32_t)evr_layout_private_of(leaf->element)->members.list.count;
    }
    return evr_holder_each(holder, object, member->offset, detach_elements, &inner);
}

static bool detach_elements(void *context, const void *first, size_t count)
{
    const detaching *self = context;
    const evr_member *members = evr_layout_private_of(self->layout)->members.list.items;
    uint8_t *object = (uint8_t *)(uintptr_t)first; /* it is part of the copy */
    for (; count; count--, object += self->stride)
        for (uint32_t i = self->first; i < self->end; i = members[i].end)
            if (!detach_member(self, i, object))
                return false;
    return true;
}

static bool copy_through_wire(const evr_layout *layout, const void *native, void *room)
{
    evr_buffer wire = {0};
    const bool copied = evr_wire_encode_into(&wire, layout, native) &&
                        evr_members_rebuild(layout, evr_buffer_bytes(&wire), room, NULL);
    evr_buffer_free(&wire);
    return copied;
}

bool evr_native_can_copy(const evr_layout *layout)
{
    const evr_lifetime_ *lifetime = &evr_layout_private_of(layout)->members.lifetime;
    return !lifetime->destroy || lifetime->copy ||
           !(layout->partial || layout->has_unstored || lifetime->cannot_construct);
}

bool evr_members_copy(const evr_layout *layout, const void *native, void *room)
{
    EVR_KEEP_ERRNO;
    const evr_members *members = &evr_layout_private_of(layout)->members;
    if (members->lacks_code || !evr_native_can_copy(layout))
        return false;
    if (members->lifetime.destroy && !members->lifetime.copy)
        return copy_through_wire(layout, native, room);
    if (!members->lifetime.copy)
        memcpy(room, native, layout->native_size);
    else if (!members->lifetime.copy(room, native))
        return false;
    evr_members_begin(layout, room);
    detaching all = {layout, room, layout, 0, (uint32_t)members->list.count, 0};
    if (!members->has_views || detach_elements(&all, room, 1))
        return true;
    evr_members_destroy(layout, room);
    return false;
}
