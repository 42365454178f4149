/* From a program's description of a struct to its layout.
 *
 * A recursive walk checks each field and lists the leaves, naming each by its path, such as
 * "bricks[3].hits". The layout is made from that list. It then gets what only a live type has: the
 * leaves' offsets in the struct, and the groups of leaves that encoding and digests loop over. */
#include "types/gaps.h"
#include "types/layout_internal.h"

#include <stdlib.h>

enum {
    FORMER_PATHS_MAX = 64
};

/* A member on the way to a leaf. */
typedef struct path_part {
    const evr_field *field;
    size_t index_at, end; /* in the path: where its name ends, and its index if it has one */
} path_part;

typedef struct flattener {
    const char *type_name;
    EVR_ARRAY(evr_leaf) leaves;
    evr_buffer names; /* each leaf's name and its former names, with terminators */
    evr_buffer path;
    path_part parts[EVR_NESTING_MAX + 1];
    bool partial;
    evr_error *error;
} flattener;

/* What a member takes from the fields around it. */
typedef struct context {
    size_t offset;
    unsigned flags;
    double tolerance;
    unsigned depth;
} context;

static bool add_type(flattener *flat, const evr_type *type, context outer);

static bool refuse(flattener *flat, evr_status status, const char *fault)
{
    const char *path = evr_buffer_text(&flat->path);
    if (flat->path.failed)
        return EVR_FAIL_MEMORY(flat->error);
    if (!*path)
        return EVR_FAIL(flat->error, status, "%.200s %s", flat->type_name, fault);
    return EVR_FAIL(flat->error, status, "%.200s: field \"%.200s\" %s", flat->type_name, path,
                    fault);
}

static size_t native_size_of(evr_kind kind, size_t count)
{
    switch (kind) {
    case EVR_KIND_CHARS:
        return count;
    case EVR_KIND_STRING:
    case EVR_KIND_POINTER:
        return sizeof(void *);
    case EVR_KIND_BLOB:
        return sizeof(evr_blob);
    default:
        return evr_kind_size(kind) * (count ? count : 1);
    }
}

evr_field evr_field_of_leaf(const evr_leaf *leaf)
{
    return (evr_field){.name = leaf->name,
                       .kind = leaf->kind,
                       .offset = leaf->native_offset,
                       .size = native_size_of(leaf->kind, leaf->count),
                       .count = leaf->kind == EVR_KIND_CHARS ? 0 : leaf->count,
                       .flags = leaf->flags,
                       .tolerance = leaf->tolerance,
                       .names = leaf->names,
                       .former_names = leaf->former_names};
}

static size_t count_names(const evr_field *field)
{
    size_t count = 1;
    for (const char *at = field->former_names; at && (at = strchr(at, '\n')); at++)
        count++;
    return count;
}

/* `choice` picks one name for each part, as the digits of a number do. 0 is today's path. */
static void add_former_path(flattener *flat, unsigned depth, size_t choice)
{
    for (const path_part *part = flat->parts; part < flat->parts + depth; part++) {
        char former[EVR_NAME_MAX + 1];
        const char *name = part->field->name, *list = part->field->former_names;
        const size_t count = count_names(part->field);
        for (size_t i = 0; i < choice % count && evr_take_former_name(&list, former); i++)
            name = former;
        choice /= count;
        evr_buffer_printf(&flat->names, "%s%s", part == flat->parts ? "" : ".", name);
        evr_buffer_add(&flat->names, flat->path.data + part->index_at, part->end - part->index_at);
    }
    evr_buffer_add_text(&flat->names, "\n");
}

/* A recording may be from between any two renamings, so every combination is listed. */
static bool add_former_paths(flattener *flat, unsigned depth)
{
    size_t paths = 1;
    for (unsigned i = 0; i < depth && paths <= FORMER_PATHS_MAX; i++)
        paths *= count_names(flat->parts[i].field);
    if (paths > FORMER_PATHS_MAX)
        return refuse(flat, EVR_ERROR_TOO_LARGE, "has more than 64 combinations of former names");
    for (size_t choice = 1; choice < paths && !flat->path.failed; choice++)
        add_former_path(flat, depth, choice);
    evr_buffer_add(&flat->names, "", 1);
    return true;
}

static bool add_leaf(flattener *flat, const evr_field *field, size_t count, context at)
{
    if (flat->leaves.count == EVR_LEAVES_MAX)
        return refuse(flat, EVR_ERROR_TOO_LARGE, "is past the limit of 65536 fields in all");
    evr_leaf *leaf = EVR_ARRAY_PUSH(&flat->leaves);
    if (!leaf)
        return EVR_FAIL_MEMORY(flat->error);
    *leaf = (evr_leaf){
        .kind = field->kind,
        .count = (uint32_t)count,
        .flags = at.flags,
        .tolerance = evr_kind_is_float(field->kind) ? at.tolerance : field->tolerance,
        .names = field->names,
        .native_offset = (uint32_t)at.offset,
    };
    evr_buffer_add(&flat->names, flat->path.data, flat->path.size);
    evr_buffer_add(&flat->names, "", 1);
    return add_former_paths(flat, at.depth);
}

static bool add_element(flattener *flat, const evr_field *field, size_t size, context at)
{
    if (field->kind == EVR_KIND_STRUCT)
        return add_type(flat, field->nested, at);
    return add_leaf(flat, field, field->kind == EVR_KIND_CHARS ? size : 0, at);
}

static bool add_elements(flattener *flat, const evr_field *field, context at)
{
    const size_t size = field->size / field->count, path_size = flat->path.size;
    for (size_t i = 0; i < field->count; i++, at.offset += size) {
        flat->path.size = path_size;
        evr_buffer_printf(&flat->path, "[%zu]", i);
        flat->parts[at.depth - 1].end = flat->path.size;
        if (!add_element(flat, field, size, at))
            return false;
    }
    return true;
}

/* What is wrong with a field's place in its struct, or NULL. */
static const char *field_fault(const evr_type *type, const evr_field *field)
{
    if (!field->name || !*field->name)
        return "has a member with no name";
    if (field->kind < EVR_KIND_I8 || field->kind > EVR_KIND_STRUCT)
        return "is of no known kind";
    if (field->offset > type->size || field->size > type->size - field->offset)
        return "lies outside its struct";
    if (field->kind == EVR_KIND_STRUCT && !field->nested)
        return "is a struct with no description";

    const size_t count = field->count ? field->count : 1, size = field->size / count;
    size_t wanted = size;
    if (field->kind == EVR_KIND_STRUCT)
        wanted = field->nested->size;
    else if (field->kind != EVR_KIND_CHARS)
        wanted = native_size_of(field->kind, 0);
    if (!size || size != wanted || size * count != field->size)
        return "has a size that does not fit its kind and count";
    return NULL;
}

static bool add_field(flattener *flat, const evr_type *type, const evr_field *field, context outer)
{
    if (field->name && *field->name)
        evr_buffer_printf(&flat->path, "%s%s", outer.depth ? "." : "", field->name);
    const char *fault = field_fault(type, field);
    if (fault)
        return refuse(flat, EVR_ERROR_DESCRIPTION, fault);

    flat->parts[outer.depth] = (path_part){field, flat->path.size, flat->path.size};
    const context at = {
        .offset = outer.offset + field->offset,
        .flags = outer.flags | field->flags,
        .tolerance = field->tolerance != 0 ? field->tolerance : outer.tolerance,
        .depth = outer.depth + 1,
    };
    if (evr_kind_is_number(field->kind))
        return add_leaf(flat, field, field->count, at);
    return field->count ? add_elements(flat, field, at) : add_element(flat, field, field->size, at);
}

static bool add_type(flattener *flat, const evr_type *type, context outer)
{
    if (outer.depth > EVR_NESTING_MAX)
        return refuse(flat, EVR_ERROR_TOO_LARGE, "is nested more than 16 structs deep");
    if (type->size > EVR_PAYLOAD_MAX || type->alignment > EVR_PAYLOAD_MAX)
        return refuse(flat, EVR_ERROR_TOO_LARGE, "is larger than 4 MiB");
    if (!type->size || !type->alignment || (type->alignment & (type->alignment - 1)))
        return refuse(flat, EVR_ERROR_DESCRIPTION,
                      "needs a size, and an alignment that is a power of two");
    if (type->field_count && !type->fields)
        return refuse(flat, EVR_ERROR_DESCRIPTION, "has a count of fields but no list of them");

    const size_t path_size = flat->path.size;
    for (size_t i = 0; i < type->field_count; i++) {
        if (!add_field(flat, type, &type->fields[i], outer))
            return false;
        flat->path.size = path_size;
    }
    flat->partial |= type->partial;
    return evr_type_find_unlisted(type, &flat->partial) || EVR_FAIL_MEMORY(flat->error);
}

/* The buffer of names moves as it grows, so the leaves point into it only at the end. */
static bool attach_names(flattener *flat)
{
    if (flat->names.failed || flat->path.failed)
        return EVR_FAIL_MEMORY(flat->error);
    const char *name = (const char *)flat->names.data;
    for (size_t i = 0; i < flat->leaves.count; i++, name += strlen(name) + 1) {
        flat->leaves.items[i].name = name;
        name += strlen(name) + 1;
        flat->leaves.items[i].former_names = name;
    }
    return true;
}

static int by_offset(const void *a, const void *b)
{
    const uint32_t first = ((const evr_leaf *)a)->native_offset,
                   second = ((const evr_leaf *)b)->native_offset;
    return (first > second) - (first < second);
}

/* Sorts the leaves. An overlap could store a secret or an address under another field's name. */
static bool check_overlap(flattener *flat)
{
    evr_leaf *leaves = flat->leaves.items;
    if (flat->leaves.count)
        qsort(leaves, flat->leaves.count, sizeof *leaves, by_offset);
    for (size_t i = 1; i < flat->leaves.count; i++) {
        const evr_leaf *before = &leaves[i - 1];
        if (before->native_offset + native_size_of(before->kind, before->count) >
            leaves[i].native_offset)
            return EVR_FAIL(
                flat->error, EVR_ERROR_DESCRIPTION,
                "%.200s: fields \"%.200s\" and \"%.200s\" overlap; list only one of them",
                flat->type_name, before->name, leaves[i].name);
    }
    return true;
}

/* Extends the last group if the leaf is a number of its kind that follows it directly. */
static bool add_to_groups(evr_leaf_groups *groups, evr_kind kind, const evr_leaf *leaf)
{
    evr_leaf_group *last = groups->count ? &groups->items[groups->count - 1] : NULL;
    if (last && last->kind == kind && evr_kind_is_number(kind) &&
        last->native_offset + last->size == leaf->native_offset) {
        last->size += leaf->wire_size;
        return true;
    }
    evr_leaf_group *group = EVR_ARRAY_PUSH(groups);
    if (group)
        *group = (evr_leaf_group){kind, leaf->native_offset, leaf->wire_size};
    return group != NULL;
}

static bool group_leaf(evr_layout_private *self, const evr_leaf *leaf)
{
    const evr_kind kind = leaf->kind;
    if (evr_leaf_is_stored(leaf) &&
        !add_to_groups(&self->encoding, evr_kind_is_number(kind) ? EVR_KIND_U8 : kind, leaf))
        return false;
    return !evr_leaf_is_compared(leaf) || leaf->tolerance > 0 ||
           add_to_groups(&self->digesting, evr_kind_is_integer(kind) ? EVR_KIND_U8 : kind, leaf);
}

/* Turns on evr_wire_digest's fast path, if the type allows it. */
static void enable_fast_digest(evr_layout_private *self)
{
    evr_layout *layout = &self->layout;
    uint32_t end = 0;
    for (size_t i = 0; i < self->digesting.count; i++) {
        const evr_leaf_group group = self->digesting.items[i];
        const bool is_float = group.kind == EVR_KIND_F32 || group.kind == EVR_KIND_F64;
        const uint32_t width = evr_kind_size(group.kind);
        if ((!is_float && group.kind != EVR_KIND_U8) || group.native_offset != end || end % width ||
            group.size > sizeof layout->exponent_bits - end)
            return;
        for (uint32_t at = end; is_float && at < end + group.size; at += width)
            layout->exponent_bits[at / 8] |=
                width == 8 ? UINT64_C(0x7ff) << 52 : UINT64_C(0xff) << (23 + at % 8 * 8);
        end += group.size;
    }
    layout->digest_words = end % 8 ? 0 : end / 8;
}

static bool bind_to_native(evr_layout_private *self, const evr_type *type, const flattener *flat)
{
    EVR_ASSERT(self->leaves.count == flat->leaves.count);
    for (size_t i = 0; i < flat->leaves.count; i++) {
        self->leaves.items[i].native_offset = flat->leaves.items[i].native_offset;
        if (!group_leaf(self, &self->leaves.items[i]))
            return EVR_FAIL_MEMORY(flat->error);
    }
    enable_fast_digest(self);
    const evr_leaf_group *groups = self->encoding.items;
    self->layout.native_size = (uint32_t)type->size;
    self->layout.native_alignment = (uint32_t)type->alignment;
    self->layout.is_plain =
        self->encoding.count == 1 && groups->kind == EVR_KIND_U8 && groups->size == type->size;
    return true;
}

evr_layout *evr_layout_create(const evr_type *type, evr_error *error)
{
    if (!type || !type->name) {
        evr_error_set(error, EVR_ERROR_DESCRIPTION, "a type needs a description with a name");
        return NULL;
    }
    flattener flat = {.type_name = type->name, .error = error};
    evr_layout *layout = NULL;
    if (add_type(&flat, type, (context){0}) && attach_names(&flat))
        layout = evr_layout_complete(&(evr_layout){.name = type->name,
                                                   .former_names = type->former_names,
                                                   .partial = flat.partial,
                                                   .leaves = flat.leaves.items,
                                                   .leaf_count = (uint32_t)flat.leaves.count},
                                     error);
    if (layout &&
        !(bind_to_native((evr_layout_private *)layout, type, &flat) && check_overlap(&flat))) {
        evr_layout_destroy(layout);
        layout = NULL;
    }
    free(flat.leaves.items);
    evr_buffer_free(&flat.names);
    evr_buffer_free(&flat.path);
    return layout;
}
