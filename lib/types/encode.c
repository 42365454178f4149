/* From an indirect type's object to its wire form. As with snprintf, one pass both measures and
 * writes. An element's fixed part is reserved first, and whatever has a length is appended. */
#include "types/elements.h"
#include "types/layout_internal.h"

typedef struct writer {
    uint8_t *data;
    size_t capacity, size;
    bool is_sliced;
} writer;

/* Some members of a payload or element, whose wire form begins at `start`. */
typedef struct encoding {
    writer *out;
    const evr_layout *layout;
    size_t start;
    uint32_t first, end;
    const evr_lifetime_ *lifetime; /* of an object that may be the base of another, or NULL */
} encoding;

typedef struct listing {
    writer *out;
    const evr_layout *element;
    size_t stride;
    size_t table, table_end; /* where the next entry goes, and where the elements begin */
    size_t count;
} listing;

static bool encode_payload(writer *out, const evr_layout *layout, const void *native);

static bool fits(const writer *out, size_t at, size_t size)
{
    return size && at <= out->capacity && size <= out->capacity - at;
}

static void put(writer *out, size_t at, const void *bytes, size_t size)
{
    if (fits(out, at, size))
        memcpy(out->data + at, bytes, size);
}

static void put_word(writer *out, size_t at, size_t word)
{
    put(out, at, &(uint32_t){(uint32_t)word}, sizeof(uint32_t));
}

static bool append(void *context, const void *bytes, size_t size)
{
    writer *out = context;
    put(out, out->size, bytes, size);
    out->size += size < INT32_MAX ? size : INT32_MAX;
    return out->size <= EVR_PAYLOAD_MAX;
}

static bool count_elements(void *context, const void *first, size_t count)
{
    (void)first;
    *(size_t *)context += count;
    return true;
}

static bool encode_elements(void *context, const void *first, size_t count)
{
    listing *list = context;
    writer *out = list->out;
    list->count += count;
    if (list->element->is_plain)
        return append(out, first, count * list->stride);
    for (size_t i = 0; i < count; i++) {
        if (!encode_payload(out, list->element, (const uint8_t *)first + i * list->stride))
            return false;
        if (list->table < list->table_end) {
            put_word(out, list->table, out->size - list->table_end);
            list->table += sizeof(uint32_t);
        }
    }
    return true;
}

static bool encode_container(writer *out, const evr_leaf *leaf, const evr_holder *holder,
                             const void *object, uint32_t offset)
{
    const size_t start = out->size;
    size_t entries = 0;
    if (evr_elements_have_table(leaf->element) &&
        !evr_holder_each(holder, object, offset, count_elements, &entries))
        return false;
    out->size += (1 + entries) * sizeof(uint32_t);
    listing list = {out, leaf->element, holder->size, start + sizeof(uint32_t), out->size, 0};
    if (!evr_holder_each(holder, object, offset, encode_elements, &list) ||
        (evr_elements_have_table(leaf->element) && list.count != entries))
        return false;
    if (!list.count) {
        out->size = start;
        return true;
    }
    put_word(out, start, list.count);
    /* Without memory for this a replay may diverge, but it cannot match by mistake. */
    if (leaf->flags & EVR_FIELD_UNORDERED && fits(out, start, out->size - start))
        evr_elements_sort(leaf->element, out->data + start, out->size - start);
    return true;
}

static bool encode_direct(writer *out, const evr_leaf *leaf, size_t at, const uint8_t *member)
{
    if (evr_leaf_is_variable(leaf)) {
        const evr_bytes bytes = evr_native_bytes(leaf->kind, member);
        put_word(out, at, evr_length_on_wire(leaf->kind, bytes));
        return append(out, bytes.data, bytes.size);
    }
    if (leaf->kind != EVR_KIND_CHARS)
        put(out, at, member, leaf->wire_size);
    else if (fits(out, at, leaf->wire_size))
        strncpy((char *)out->data + at, (const char *)member, leaf->wire_size);
    return true;
}

static bool encode_leaf(const encoding *self, const evr_member *member, const evr_holder *holder,
                        const uint8_t *object)
{
    writer *out = self->out;
    const evr_leaf *leaf = &self->layout->leaves[member->leaf];
    const size_t at = self->start + leaf->wire_offset, tail = out->size;
    if (!leaf->wire_size)
        return true;
    if (!holder)
        return encode_direct(out, leaf, at, object + member->offset);
    if (holder->access.shape == EVR_SHAPE_BITS_) {
        put(out, at, &(uint64_t){evr_bit_field_load(holder->bits, object)}, leaf->wire_size);
        return true;
    }
    const bool encoded = leaf->element
                             ? encode_container(out, leaf, holder, object, member->offset)
                             : evr_holder_each(holder, object, member->offset, append, out);
    put_word(out, at, out->size - tail);
    return encoded;
}

static bool encode_members(void *context, const void *object, size_t count)
{
    const encoding *self = context;
    const evr_members *members = &evr_layout_private_of(self->layout)->members;
    EVR_ASSERT(count == 1);
    if (self->lifetime && self->lifetime->is_derived && self->lifetime->is_derived(object)) {
        self->out->is_sliced = true;
        return false;
    }
    for (uint32_t i = self->first; i < self->end; i = members->list.items[i].end) {
        const evr_member *member = &members->list.items[i];
        const evr_holder *holder = evr_holder_of(members, member);
        encoding inner = {self->out, self->layout, self->start, i + 1, member->end, NULL};
        if (holder && holder->access.shape == EVR_SHAPE_GETTER_)
            inner.lifetime = &holder->lifetime;
        if (!(holder && evr_shape_is_passage(holder->access.shape)
                  ? evr_holder_each(holder, object, member->offset, encode_members, &inner)
                  : encode_leaf(self, member, holder, object)))
            return false;
    }
    return true;
}

static bool encode_payload(writer *out, const evr_layout *layout, const void *native)
{
    const evr_members *members = &evr_layout_private_of(layout)->members;
    encoding all = {out, layout, out->size, 0, (uint32_t)members->list.count, &members->lifetime};
    out->size += layout->fixed_size;
    return out->size <= EVR_PAYLOAD_MAX && !members->lacks_code && encode_members(&all, native, 1);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): it is written through the writer */
size_t evr_members_encode(const evr_layout *layout, const void *native, uint8_t *wire,
                          size_t capacity)
{
    EVR_KEEP_ERRNO;
    writer out = {wire, capacity, 0, false};
    const bool encoded = encode_payload(&out, layout, native);
    if (out.is_sliced)
        return EVR_WIRE_SLICED;
    return encoded || out.size > EVR_PAYLOAD_MAX ? out.size : EVR_WIRE_UNREADABLE;
}
