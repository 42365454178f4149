/* Encoding and copying a plain struct. For an indirect type, see types/members.h. */
#include "types/layout_internal.h"
#include "types/wire.h"

size_t evr_wire_size_general(const evr_layout *layout, const void *native)
{
    if (layout->is_indirect)
        return evr_members_encode(layout, native, NULL, 0);
    const evr_leaf_list *variable = &evr_layout_private_of(layout)->variable;
    size_t size = layout->fixed_size;
    for (size_t i = 0; i < variable->count; i++) {
        const evr_leaf *leaf = variable->items[i];
        if (leaf->wire_size)
            size +=
                evr_native_bytes(leaf->kind, (const uint8_t *)native + leaf->native_offset).size;
    }
    return size;
}

/* Most groups are a few bytes, for which a call to memcpy costs more than the copy. */
static inline void copy_bytes(uint8_t *to, const uint8_t *from, size_t size)
{
    if (size > 32) {
        memcpy(to, from, size);
    } else if (size > 16) {
        memcpy(to, from, 16);
        memcpy(to + size - 16, from + size - 16, 16);
    } else if (size >= 8) {
        memcpy(to, from, 8);
        memcpy(to + size - 8, from + size - 8, 8);
    } else if (size >= 4) {
        memcpy(to, from, 4);
        memcpy(to + size - 4, from + size - 4, 4);
    } else if (size) {
        to[0] = from[0];
        to[size / 2] = from[size / 2];
        to[size - 1] = from[size - 1];
    }
}

size_t evr_wire_encode_within(const evr_layout *layout, const void *native, uint8_t *wire,
                              size_t capacity)
{
    const evr_leaf_groups *groups = &evr_layout_private_of(layout)->encoding;
    EVR_ASSERT(layout->native_size && !layout->is_indirect && capacity >= layout->fixed_size);
    size_t tail = layout->fixed_size, cut = 0;
    uint8_t *at = wire;
    for (size_t i = 0; i < groups->count; i++) {
        const evr_leaf_group group = groups->items[i];
        const uint8_t *member = (const uint8_t *)native + group.native_offset;
        if (group.kind == EVR_KIND_U8) {
            copy_bytes(at, member, group.size);
        } else if (group.kind == EVR_KIND_CHARS) {
            strncpy((char *)at, (const char *)member, group.size);
        } else {
            evr_bytes bytes = evr_native_bytes(group.kind, member);
            if (EVR_UNLIKELY(bytes.size > capacity - tail)) {
                cut += bytes.size - (capacity - tail);
                bytes.size = capacity - tail;
            }
            const uint32_t length = evr_length_on_wire(group.kind, bytes);
            memcpy(at, &length, sizeof length);
            copy_bytes(wire + tail, bytes.data, bytes.size);
            tail += bytes.size;
        }
        at += group.size;
    }
    EVR_ASSERT(at == wire + layout->fixed_size);
    return tail + cut;
}

void evr_wire_encode_general(const evr_layout *layout, const void *native, uint8_t *wire,
                             size_t size)
{
    const size_t written = layout->is_indirect ? evr_members_encode(layout, native, wire, size)
                                               : evr_wire_encode_within(layout, native, wire, size);
    /* A racing thread may have changed a length since it was measured. */
    if (written < size)
        memset(wire + written, 0, size - written);
}

bool evr_wire_encode_into(evr_buffer *wire, const evr_layout *layout, const void *native)
{
    const size_t size = evr_wire_size(layout, native);
    evr_buffer_clear(wire);
    if (size > EVR_PAYLOAD_MAX || !evr_buffer_extend(wire, size))
        return false;
    evr_wire_encode(layout, native, wire->data, size);
    return evr_wire_is_valid(layout, evr_buffer_bytes(wire));
}

void evr_native_set_fixed(const evr_leaf *leaf, evr_bytes wire, uint8_t *member)
{
    const uint8_t *stored = wire.data + leaf->wire_offset;
    if (leaf->kind == EVR_KIND_CHARS) {
        strncpy((char *)member, (const char *)stored, leaf->wire_size);
    } else if (leaf->kind == EVR_KIND_BOOL) {
        for (uint32_t i = 0; i < leaf->wire_size; i++)
            member[i] = stored[i] != 0;
    } else {
        memcpy(member, stored, leaf->wire_size);
    }
}

size_t evr_native_variable_size(const evr_layout *layout, const void *native)
{
    if (layout->is_indirect)
        return EVR_MEMBERS_TRAILER;
    const evr_leaf_list *variable = &evr_layout_private_of(layout)->variable;
    size_t size = 0;
    for (size_t i = 0; i < variable->count; i++) {
        const evr_leaf *leaf = variable->items[i];
        size += evr_native_bytes(leaf->kind, (const uint8_t *)native + leaf->native_offset).size;
        size += leaf->kind == EVR_KIND_BLOB ? EVR_PLACE_SLACK : 1;
    }
    return size;
}

uint8_t *evr_native_place(evr_kind kind, void *member, evr_bytes bytes, uint8_t *room)
{
    if (kind == EVR_KIND_BLOB)
        room += (0 - (uintptr_t)room) % EVR_PLACE_SLACK;
    const evr_blob placed = {bytes.data ? room : NULL, bytes.size};
    memcpy(member, &placed, kind == EVR_KIND_BLOB ? sizeof placed : sizeof placed.data);
    if (!bytes.data)
        return room;
    memcpy(room, bytes.data, bytes.size);
    room += bytes.size;
    if (kind == EVR_KIND_STRING)
        *room++ = 0;
    return room;
}

void evr_native_copy_variable(const evr_layout *layout, void *copy, size_t size)
{
    const evr_leaf_list *variable = &evr_layout_private_of(layout)->variable;
    uint8_t *room = (uint8_t *)copy + layout->native_size;
    const uint8_t *end = (uint8_t *)copy + size;
    for (size_t i = 0; i < variable->count; i++) {
        const evr_leaf *leaf = variable->items[i];
        uint8_t *member = (uint8_t *)copy + leaf->native_offset;
        const evr_bytes bytes = evr_native_bytes(leaf->kind, member);
        /* Only a racing thread can have made it too long. */
        if (bytes.size + (leaf->kind == EVR_KIND_BLOB ? EVR_PLACE_SLACK : 1) <=
            (size_t)(end - room))
            room = evr_native_place(leaf->kind, member, bytes, room);
        else
            evr_native_place(leaf->kind, member, (evr_bytes){0}, room);
    }
}
