/* A recursive walk checks each field of a description and lists the leaves, naming each by its
 * path, such as "bricks[3].hits". Beside them it lists the members, which say how to reach each
 * leaf. A container's element gets a walk of its own.
 *
 * C++ puts unnamed fields in between, for base classes and the like. They add nothing to a path. */
#include "types/flatten.h"

#include "types/gaps.h"

#include <stdlib.h>

enum {
    FORMER_PATHS_MAX = 64,
    LISTED_MAX = 64 /* the most members that the macros can list */
};

/* A member on the way to a leaf. */
typedef struct path_part {
    const evr_field *field;
    size_t index_at, end; /* in the path: where its name ends, and its index if it has one */
} path_part;

typedef struct flattener {
    evr_flattened *out;
    evr_layout *outermost;          /* takes what is true of the whole type */
    const struct flattener *around; /* of the container, for an element */
    unsigned containers;
    evr_buffer path;
    path_part parts[EVR_DESCRIPTION_DEPTH_MAX + 1];
    evr_error *error;
} flattener;

/* What a member takes from the fields around it. */
typedef struct context {
    size_t offset;
    unsigned flags;
    double tolerance;
    unsigned depth, named_depth;
    bool takes_keys; /* it is directly in an element of a list, or in what one points to */
} context;

static bool add_type(flattener *flat, const evr_type *type, context outer);
static bool add_value(flattener *flat, const evr_field *field, context at);

size_t evr_native_size_of(evr_kind kind, size_t count)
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

static void print_path(evr_buffer *out, const flattener *flat)
{
    if (flat->around)
        print_path(out, flat->around);
    evr_buffer_add_text(out, out->size && flat->path.size ? "." : "");
    evr_buffer_add(out, flat->path.data, flat->path.size);
    out->failed |= flat->path.failed;
}

static bool refuse(flattener *flat, evr_status status, const char *fault)
{
    evr_buffer path = {0};
    print_path(&path, flat);
    if (path.failed)
        (void)EVR_FAIL_MEMORY(flat->error);
    else if (!path.size)
        evr_error_set(flat->error, status, "%.200s %s", flat->outermost->name, fault);
    else
        evr_error_set(flat->error, status, "%.200s: field \"%.200s\" %s", flat->outermost->name,
                      evr_buffer_text(&path), fault);
    evr_buffer_free(&path);
    return false;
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
    evr_buffer *names = &flat->out->names;
    const size_t start = names->size;
    for (const path_part *part = flat->parts; part < flat->parts + depth; part++) {
        char former[EVR_NAME_MAX + 1];
        const char *name = part->field->name, *list = part->field->former_names;
        const size_t count = count_names(part->field);
        for (size_t i = 0; i < choice % count && evr_take_former_name(&list, former); i++)
            name = former;
        choice /= count;
        evr_buffer_printf(names, "%s%s", names->size > start && *name ? "." : "", name);
        if (part->end > part->index_at)
            evr_buffer_add(names, flat->path.data + part->index_at, part->end - part->index_at);
    }
    evr_buffer_add_text(names, "\n");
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
    evr_buffer_add(&flat->out->names, "", 1);
    return true;
}

/* For the next leaf. `holder` is NULL for a direct member. */
static bool add_member(flattener *flat, const evr_holder *holder, context at)
{
    evr_members *members = &flat->out->members;
    if (!EVR_ARRAY_RESERVE(&members->list, members->list.count + 1) ||
        (holder && !EVR_ARRAY_RESERVE(&members->holders, members->holders.count + 1)))
        return EVR_FAIL_MEMORY(flat->error);
    if (holder) {
        members->holders.items[members->holders.count++] = *holder;
        members->has_views |= evr_holder_is_view(holder);
        flat->outermost->has_code |= holder->access.each != NULL;
    }
    const uint32_t index = (uint32_t)members->list.count++;
    members->list.items[index] =
        (evr_member){(uint32_t)at.offset, (uint32_t)flat->out->leaves.count, index + 1,
                     holder ? (uint32_t)members->holders.count : 0};
    return true;
}

static bool add_leaf(flattener *flat, const evr_field *field, size_t count,
                     const evr_holder *holder, context at)
{
    evr_flattened *out = flat->out;
    if (out->leaves.count == EVR_LEAVES_MAX)
        return refuse(flat, EVR_ERROR_TOO_LARGE, "is past the limit of 65536 fields in all");
    if (!add_member(flat, holder, at))
        return false;
    evr_leaf *leaf = EVR_ARRAY_PUSH(&out->leaves);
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
    out->members.has_views |= field->kind == EVR_KIND_STRING || field->kind == EVR_KIND_BLOB;
    evr_buffer_add_text(&out->names,
                        flat->path.size || flat->around ? evr_buffer_text(&flat->path) : "value");
    evr_buffer_add(&out->names, "", 1);
    return add_former_paths(flat, at.depth);
}

static bool add_element(flattener *flat, const evr_field *field, size_t size, context at)
{
    if (field->kind == EVR_KIND_STRUCT)
        return add_type(flat, field->nested, at);
    return add_leaf(flat, field, field->kind == EVR_KIND_CHARS ? size : 0, NULL, at);
}

static bool add_elements(flattener *flat, const evr_field *field, context at)
{
    const size_t size = field->size / field->count, path_size = flat->path.size;
    at.takes_keys = false;
    for (size_t i = 0; i < field->count; i++, at.offset += size) {
        flat->path.size = path_size;
        evr_buffer_printf(&flat->path, "[%zu]", i);
        flat->parts[at.depth - 1].end = flat->path.size;
        if (!add_element(flat, field, size, at))
            return false;
    }
    return true;
}

/* The buffer of names moves as it grows, so the leaves point into it only at the end. */
static bool finish(flattener *flat)
{
    evr_flattened *out = flat->out;
    if (out->names.failed || flat->path.failed)
        return EVR_FAIL_MEMORY(flat->error);
    const char *name = (const char *)out->names.data;
    for (size_t i = 0; i < out->leaves.count; i++, name += strlen(name) + 1) {
        out->leaves.items[i].name = name;
        name += strlen(name) + 1;
        out->leaves.items[i].former_names = name;
    }
    out->described.leaves = out->leaves.items;
    out->described.leaf_count = (uint32_t)out->leaves.count;
    return true;
}

/* `field` describes one element. `owner` is the offset of the struct that has it. */
static evr_holder holder_for(const evr_field *field, const evr_access_ *access, size_t owner)
{
    const evr_type *nested = field->kind == EVR_KIND_STRUCT ? field->nested : NULL;
    evr_holder holder = {.access = *access,
                         .size = (uint32_t)field->size,
                         .alignment =
                             (uint32_t)(nested ? nested->alignment : _Alignof(max_align_t))};
    if (nested && !field->count)
        holder.lifetime = nested->lifetime_;
    if (access->selector_kind)
        holder.access.selector_offset += owner;
    return holder;
}

static evr_kind kind_of_container(evr_shape_ shape)
{
    if (shape == EVR_SHAPE_LIST_)
        return EVR_KIND_LIST;
    return shape == EVR_SHAPE_CASE_ ? EVR_KIND_CASE : EVR_KIND_OPTIONAL;
}

static bool add_container(flattener *flat, const evr_field *field, const evr_holder *holder,
                          context at)
{
    if (flat->containers == EVR_CONTAINER_DEPTH_MAX)
        return refuse(flat, EVR_ERROR_TOO_LARGE,
                      "is nested more than 8 containers deep; a type cannot hold itself");
    const evr_kind kind = kind_of_container(holder->access.shape);
    at.flags |= holder->access.traits & EVR_ACCESS_UNORDERED_ ? EVR_FIELD_UNORDERED : 0;
    if (!add_leaf(flat, &(evr_field){.kind = kind}, 0, holder, at))
        return false;
    evr_flattened *element = calloc(1, sizeof *element);
    flattener *inner = calloc(1, sizeof *inner);
    flat->out->leaves.items[flat->out->leaves.count - 1].element = (const evr_layout *)element;
    if (!element || !inner) {
        free(inner);
        return EVR_FAIL_MEMORY(flat->error);
    }
    element->described =
        (evr_layout){.native_size = holder->size, .native_alignment = holder->alignment};
    *inner =
        (flattener){element, flat->outermost, flat, flat->containers + 1, .error = flat->error};
    inner->parts[0].field = &(evr_field){.name = ""};
    const context inside = {.flags = at.flags & EVR_FIELD_INHERITED,
                            .tolerance = at.tolerance,
                            .depth = 1,
                            .takes_keys = kind == EVR_KIND_LIST ||
                                          (kind == EVR_KIND_OPTIONAL && at.takes_keys)};
    const bool added = add_value(inner, field, inside) && finish(inner);
    flat->out->members.has_views |= element->members.has_views;
    evr_buffer_free(&inner->path);
    free(inner);
    return added;
}

static bool add_passage(flattener *flat, const evr_field *field, const evr_holder *holder,
                        context at)
{
    const size_t index = flat->out->members.list.count;
    if (!add_member(flat, holder, at))
        return false;
    at.offset = 0;
    const bool added = add_value(flat, field, at);
    flat->out->members.list.items[index].end = (uint32_t)flat->out->members.list.count;
    return added;
}

static bool add_bits(flattener *flat, const evr_type *type, const evr_field *field,
                     evr_holder *holder, context at)
{
    if (!evr_field_find_bits(type, field, &holder->bits))
        return EVR_FAIL_MEMORY(flat->error);
    holder->bits.offset += (uint32_t)at.offset;
    at.offset = holder->bits.offset;
    evr_field number = *field;
    if (field->kind != EVR_KIND_BOOL)
        number.kind =
            (holder->bits.is_signed ? EVR_KIND_I32 : EVR_KIND_U32) + (holder->bits.width > 32);
    return add_leaf(flat, &number, 0, holder, at);
}

static bool add_held(flattener *flat, const evr_type *type, const evr_field *field, context at)
{
    const evr_shape_ shape = field->access_->shape;
    evr_holder holder = holder_for(field, field->access_, at.offset - field->offset);
    if (shape == EVR_SHAPE_BITS_)
        return add_bits(flat, type, field, &holder, at);
    if (shape == EVR_SHAPE_TEXT_)
        return add_leaf(flat, &(evr_field){.kind = EVR_KIND_TEXT}, 0, &holder, at);
    return (evr_shape_is_passage(shape) ? add_passage : add_container)(flat, field, &holder, at);
}

static bool has_key(const evr_type *type, unsigned depth)
{
    for (size_t i = 0; type->fields && depth < EVR_DESCRIPTION_DEPTH_MAX && i < type->field_count;
         i++) {
        const evr_field *field = &type->fields[i];
        const bool is_inline = field->name && !*field->name && field->nested && !field->count &&
                               (!field->access_ || evr_shape_is_passage(field->access_->shape) ||
                                field->access_->shape == EVR_SHAPE_OPTIONAL_);
        if (field->flags & EVR_FIELD_KEY || (is_inline && has_key(field->nested, depth + 1)))
            return true;
    }
    return false;
}

/* What the field describes, however it is held. An array of structs with a key becomes a list. */
static bool add_value(flattener *flat, const evr_field *field, context at)
{
    if (evr_kind_is_number(field->kind))
        return add_leaf(flat, field, field->count, NULL, at);
    if (!field->count)
        return add_element(flat, field, field->size, at);
    if (field->kind != EVR_KIND_STRUCT || !has_key(field->nested, 0))
        return add_elements(flat, field, at);
    const evr_field element = {
        .kind = field->kind, .size = field->nested->size, .nested = field->nested};
    const evr_holder holder =
        holder_for(&element, &(evr_access_){.shape = EVR_SHAPE_LIST_, .capacity = field->count}, 0);
    return add_container(flat, &element, &holder, at);
}

/* What is wrong with a field's place in its struct, or NULL. */
static const char *field_fault(const evr_type *type, const evr_field *field)
{
    if (!field->name || !(*field->name || type->cxx_name_))
        return "has a member with no name";
    if (field->kind < EVR_KIND_I8 || field->kind > EVR_KIND_STRUCT)
        return "is of no known kind";
    if (field->offset > type->size || evr_field_extent(field) > type->size - field->offset)
        return "lies outside its struct";
    if (field->kind == EVR_KIND_STRUCT && !field->nested)
        return "is a struct with no description";

    const size_t count = field->count ? field->count : 1, size = field->size / count;
    size_t wanted = size;
    if (field->kind == EVR_KIND_STRUCT)
        wanted = field->nested->size;
    else if (field->kind != EVR_KIND_CHARS)
        wanted = evr_native_size_of(field->kind, 0);
    if (!size || size != wanted || size * count != field->size)
        return "has a size that does not fit its kind and count";
    return NULL;
}

/* A list's length says what its count would, and rebuilding the list sets the count. */
static bool is_count_of_list(const evr_type *type, const evr_field *field)
{
    for (size_t i = 0; !field->access_ && evr_kind_is_integer(field->kind) && i < type->field_count;
         i++) {
        const evr_field *list = &type->fields[i];
        if (list->access_ && list->access_->shape == EVR_SHAPE_LIST_ &&
            list->access_->selector_kind && list->access_->selector_offset == field->offset &&
            !(list->flags & EVR_FIELD_INHERITED))
            return true;
    }
    return false;
}

static bool add_field(flattener *flat, const evr_type *type, const evr_field *field, context outer)
{
    const bool is_named = field->name && *field->name;
    if (is_named)
        evr_buffer_printf(&flat->path, "%s%s", flat->path.size ? "." : "", field->name);
    const char *fault = field_fault(type, field);
    if (fault)
        return refuse(flat, EVR_ERROR_DESCRIPTION, fault);

    flat->parts[outer.depth] = (path_part){field, flat->path.size, flat->path.size};
    const context at = {
        .offset = outer.offset + field->offset,
        .flags = outer.flags | (field->flags & ~(outer.takes_keys ? 0u : EVR_FIELD_KEY)),
        .tolerance = field->tolerance != 0 ? field->tolerance : outer.tolerance,
        .depth = outer.depth + 1,
        .named_depth = outer.named_depth + is_named,
        .takes_keys = outer.takes_keys && !is_named,
    };
    return field->access_ ? add_held(flat, type, field, at) : add_value(flat, field, at);
}

static bool add_type(flattener *flat, const evr_type *type, context outer)
{
    if (outer.named_depth > EVR_NESTING_MAX || outer.depth > EVR_DESCRIPTION_DEPTH_MAX)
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
        const evr_field *field = &type->fields[i];
        if (!(type->field_count <= LISTED_MAX && is_count_of_list(type, field)) &&
            !add_field(flat, type, field, outer))
            return false;
        flat->path.size = path_size;
    }
    evr_layout *whole = flat->outermost;
    const bool searched = evr_type_find_unlisted(type, &whole->loses_members);
    whole->partial |= type->partial || whole->loses_members;
    return searched || EVR_FAIL_MEMORY(flat->error);
}

bool evr_flatten(const evr_type *type, evr_flattened *out, evr_error *error)
{
    out->described =
        (evr_layout){.name = type->name,
                     .former_names = type->former_names,
                     .native_size = (uint32_t)type->size,
                     .native_alignment = (uint32_t)type->alignment,
                     .has_code = type->lifetime_.construct || type->lifetime_.destroy ||
                                 type->lifetime_.is_derived};
    out->members.lifetime = type->lifetime_;
    flattener flat = {.out = out, .outermost = &out->described, .error = error};
    const bool flattened = add_type(&flat, type, (context){0}) && finish(&flat);
    evr_buffer_free(&flat.path);
    return flattened;
}

void evr_flattened_free(evr_flattened *flat)
{
    for (size_t i = 0; i < flat->leaves.count; i++) {
        evr_flattened *element = (evr_flattened *)(uintptr_t)flat->leaves.items[i].element;
        if (element)
            evr_flattened_free(element);
        free(element);
    }
    free(flat->leaves.items);
    evr_buffer_free(&flat->names);
    evr_members_free(&flat->members);
}
