/* A layout's saved form. Numbers are varints, and a name is its length and bytes, terminator too:
 *
 *     name, partial, the number of enums, the number of leaves
 *     each enum: name, count, then each enumerator's name and zigzag value
 *     each leaf: name, kind, count, flags, the tolerance's bits, its enum counting from 1 or 0,
 *                and for a container the length and bytes of its elements' saved form
 *     each list of former names: its leaf counting from 1, or 0 for the type's; then the list
 */
#include "base/hash.h"
#include "base/map.h"
#include "base/varint.h"
#include "types/layout_internal.h"

typedef struct enum_table {
    evr_buffer bytes;
    evr_map by_address;
    evr_map by_content;
} enum_table;

static void write_name(evr_buffer *out, const char *name)
{
    const char *text = name ? name : "";
    evr_varint_add_bytes(out, text, strlen(text) + 1);
}

static void write_enum(evr_buffer *out, const evr_enum *names)
{
    const size_t count = names->values ? names->value_count : 0;
    write_name(out, names->name);
    evr_varint_add(out, count);
    for (size_t i = 0; i < count; i++) {
        write_name(out, names->values[i].name);
        evr_varint_add(out, evr_zigzag(names->values[i].value));
    }
}

/* Equal enums are saved once, so the signature does not depend on which copy a leaf points to. */
static uint64_t number_enum(enum_table *table, const evr_enum *names)
{
    uint64_t number = evr_map_get(&table->by_address, (uintptr_t)names);
    if (number || !names)
        return number;

    const size_t start = table->bytes.size;
    write_enum(&table->bytes, names);
    if (table->bytes.failed)
        return 0;
    const uint64_t content =
        evr_hash_bytes(0, table->bytes.data + start, table->bytes.size - start);
    number = evr_map_get(&table->by_content, content);
    if (number)
        table->bytes.size = start;
    else
        number = table->by_content.count + 1;
    if (!evr_map_put(&table->by_content, content, number) ||
        !evr_map_put(&table->by_address, (uintptr_t)names, number))
        table->bytes.failed = true;
    return number;
}

static void write_former_names(evr_buffer *out, size_t owner, const char *list)
{
    if (!list || !*list)
        return;
    evr_varint_add(out, owner);
    write_name(out, list);
}

static void write_element(evr_buffer *out, const evr_layout *element)
{
    evr_buffer saved = {0};
    if (element)
        evr_saved_write(
            &saved, &(evr_layout){.leaves = element->leaves, .leaf_count = element->leaf_count});
    evr_varint_add_bytes(out, saved.data, saved.size);
    out->failed |= saved.failed;
    evr_buffer_free(&saved);
}

void evr_saved_write(evr_buffer *out, const evr_layout *described)
{
    const evr_leaf *leaves = described->leaves;
    const size_t leaf_count = described->leaf_count;
    enum_table enums = {0};
    for (size_t i = 0; i < leaf_count; i++)
        number_enum(&enums, leaves[i].names);

    write_name(out, described->name);
    evr_varint_add(out, described->partial);
    evr_varint_add(out, enums.by_content.count);
    evr_varint_add(out, leaf_count);
    evr_buffer_add(out, enums.bytes.data, enums.bytes.size);
    for (size_t i = 0; i < leaf_count; i++) {
        write_name(out, leaves[i].name);
        evr_varint_add(out, leaves[i].kind);
        evr_varint_add(out, leaves[i].count);
        evr_varint_add(out, leaves[i].flags);
        evr_varint_add(out, evr_bits_load(EVR_KIND_F64, &leaves[i].tolerance));
        evr_varint_add(out, evr_map_get(&enums.by_address, (uintptr_t)leaves[i].names));
        if (evr_kind_is_container(leaves[i].kind))
            write_element(out, leaves[i].element);
    }
    write_former_names(out, 0, described->former_names);
    for (size_t i = 0; i < leaf_count; i++)
        write_former_names(out, i + 1, leaves[i].former_names);
    out->failed |= enums.bytes.failed;
    evr_buffer_free(&enums.bytes);
    evr_map_free(&enums.by_address);
    evr_map_free(&enums.by_content);
}

static const char *read_name(evr_scanner *in)
{
    const evr_bytes name = evr_scan_bytes(in);
    if (name.size && evr_bytes_before_zero(name.data, name.size).size == name.size - 1)
        return (const char *)name.data;
    *in = (evr_scanner){.failed = true};
    return "";
}

/* The arrays grow as items are read, so a false count allocates nothing. False without memory. */
static bool read_enums(evr_layout_private *self, evr_scanner *in, uint32_t count)
{
    for (uint32_t i = 0; i < count && !in->failed; i++) {
        evr_enum *names = EVR_ARRAY_PUSH(&self->enums);
        if (!names)
            return false;
        names->name = read_name(in);
        const uint64_t listed = evr_scan_varint(in);
        for (; names->value_count < listed && !in->failed; names->value_count++) {
            evr_enum_value *value = EVR_ARRAY_PUSH(&self->enumerators);
            if (!value)
                return false;
            value->name = read_name(in);
            value->value = evr_unzigzag(evr_scan_varint(in));
        }
    }
    size_t first = 0;
    for (size_t i = 0; i < self->enums.count; i++) {
        evr_enum *names = &self->enums.items[i];
        names->values = names->value_count ? &self->enumerators.items[first] : NULL;
        first += names->value_count;
    }
    return true;
}

static bool read_leaves(evr_layout_private *self, evr_scanner *in, uint32_t count,
                        evr_saved_elements *elements)
{
    for (uint32_t i = 0; i < count && !in->failed; i++) {
        evr_leaf *leaf = EVR_ARRAY_PUSH(&self->leaves);
        if (!leaf)
            return false;
        leaf->name = read_name(in);
        leaf->kind = (evr_kind)evr_scan_small(in, UINT32_MAX);
        leaf->count = evr_scan_small(in, UINT32_MAX);
        leaf->flags = evr_scan_small(in, UINT32_MAX);
        leaf->tolerance = evr_bits_to_double(EVR_KIND_F64, evr_scan_varint(in));
        const uint32_t number = evr_scan_small(in, (uint32_t)self->enums.count);
        leaf->names = number ? &self->enums.items[number - 1] : NULL;
        if (!evr_kind_is_container(leaf->kind))
            continue;
        evr_bytes *element = EVR_ARRAY_PUSH(elements);
        if (!element)
            return false;
        *element = evr_scan_bytes(in);
    }
    return true;
}

bool evr_saved_read(evr_layout_private *self, evr_saved_elements *elements, evr_error *error)
{
    evr_scanner in = {.rest = evr_buffer_bytes(&self->saved)};
    self->layout.name = read_name(&in);
    self->layout.partial = evr_scan_small(&in, 1);
    const evr_bytes fields = in.rest;
    const uint32_t enum_count = evr_scan_small(&in, EVR_LEAVES_MAX);
    const uint32_t leaf_count = evr_scan_small(&in, EVR_LEAVES_MAX);
    if (!read_enums(self, &in, enum_count) || !read_leaves(self, &in, leaf_count, elements))
        return EVR_FAIL_MEMORY(error);
    /* Only what digests depend on, so that a lean recording fits a type that differs otherwise. */
    self->layout.signature =
        evr_hash_bytes(evr_hash_text(self->layout.name), fields.data, fields.size - in.rest.size);
    while (in.rest.size && !in.failed) {
        const uint32_t owner = evr_scan_small(&in, leaf_count);
        const char *list = read_name(&in);
        if (!in.failed)
            *(owner ? &self->leaves.items[owner - 1].former_names : &self->layout.former_names) =
                list;
    }
    if (in.failed)
        return EVR_FAIL(error, EVR_ERROR_FORMAT, "a type's stored description is damaged");
    /* Even with no leaves there is an array, for loops to find the end of. */
    if (!EVR_ARRAY_RESERVE(&self->leaves, 1))
        return EVR_FAIL_MEMORY(error);
    self->layout.leaves = self->leaves.items;
    self->layout.leaf_count = leaf_count;
    return true;
}
