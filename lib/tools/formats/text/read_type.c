#include "tools/formats/text/read_type.h"

#include "tools/formats/record_json.h"
#include "types/compose.h"
#include "types/elements.h"
#include "types/print.h"

#include <stdlib.h>

static evr_layout *make_layout(const text_line *line, const char *name, bool partial,
                               const evr_leaf *leaves, size_t count)
{
    evr_error cause;
    evr_layout *layout = evr_layout_from_leaves(name, partial, leaves, count, &cause);
    if (!layout)
        text_line_blame(line, "%s", cause.message);
    return layout;
}

static bool read_kind(const text_line *line, const cJSON *json, evr_leaf *leaf)
{
    const char *text = cJSON_IsString(json) ? json->valuestring : "";
    const size_t length = strcspn(text, "[");
    leaf->kind = text_find_kind(text, length);
    bool valid = leaf->kind != 0;
    if (text[length]) {
        char *end;
        const unsigned long count = strtoul(text + length + 1, &end, 10);
        valid &= strcmp(end, "]") == 0 && count > 0 && count <= EVR_PAYLOAD_MAX;
        leaf->count = (uint32_t)count;
    }
    return valid ||
           TEXT_FAIL(line, "field \"%s\" needs a kind, such as \"i32\", \"f32[2]\" or \"string\"",
                     leaf->name);
}

/* The enum, its values and its name are one allocation, left in `leaf->names`. */
static bool read_enum(text_line *line, cJSON *details, evr_leaf *leaf)
{
    const char *name = NULL;
    if (!text_read_name(line, text_take(details, "enum"), &name))
        return false;
    if (!name)
        return true;
    const cJSON *constants = text_take(details, "names");
    if (constants && !cJSON_IsObject(constants))
        return TEXT_FAIL(line, "names must be an object, such as {\"LEFT\":0,\"RIGHT\":1}");
    const size_t count = (size_t)cJSON_GetArraySize(constants);
    evr_enum *names = malloc(sizeof *names + count * sizeof *names->values + strlen(name) + 1);
    if (!names)
        return EVR_FAIL_MEMORY(line->error);
    evr_enum_value *value = (evr_enum_value *)(names + 1);
    *names = (evr_enum){memcpy(value + count, name, strlen(name) + 1), value, count};
    leaf->names = names;

    const cJSON *constant;
    cJSON_ArrayForEach (constant, constants) {
        uint64_t bits = 0;
        if (!text_read_number(line, constant, constant->string, EVR_KIND_I64, NULL, &bits))
            return false;
        *value++ = (evr_enum_value){constant->string, (int64_t)bits};
    }
    return true;
}

static bool read_declarations(text_line *line, cJSON *fields, evr_layout *layout, unsigned depth);
static bool read_declaration(text_line *line, cJSON *field, evr_leaf *leaf, unsigned depth);

static void free_declarations(const evr_layout *layout)
{
    for (uint32_t i = 0; i < layout->leaf_count; i++) {
        const evr_leaf *leaf = &layout->leaves[i];
        if (leaf->element)
            free_declarations(leaf->element);
        free((void *)(uintptr_t)leaf->element);
        free((void *)(uintptr_t)leaf->names);
    }
    free((void *)(uintptr_t)layout->leaves);
}

/* "of" declares an element that is one value, and "fields" one that is a struct. */
static bool read_element_type(text_line *line, cJSON *details, evr_leaf *leaf, unsigned depth)
{
    cJSON *of = details ? text_take(details, "of") : NULL;
    if (depth == EVR_CONTAINER_DEPTH_MAX)
        return TEXT_FAIL(line, "containers can be nested at most %d deep", EVR_CONTAINER_DEPTH_MAX);
    if (!details)
        return TEXT_FAIL(
            line, "field \"%s\" must say what it holds, as in {\"kind\":\"%s\",\"of\":\"i32\"}",
            leaf->name, evr_kind_name(leaf->kind));
    evr_layout *element = calloc(1, sizeof *element);
    leaf->element = element;
    if (element && !of)
        return read_declarations(line, text_take(details, "fields"), element, depth + 1);
    evr_leaf *only = element ? calloc(1, sizeof *only) : NULL;
    if (!only)
        return EVR_FAIL_MEMORY(line->error);
    *element = (evr_layout){.leaves = only, .leaf_count = 1};
    const bool read = read_declaration(line, of, only, depth + 1);
    only->name = "";
    return read;
}

static bool read_declaration(text_line *line, cJSON *field, evr_leaf *leaf, unsigned depth)
{
    leaf->name = field->string;
    if (!cJSON_IsObject(field))
        return read_kind(line, field, leaf) &&
               (!evr_kind_is_container(leaf->kind) || read_element_type(line, NULL, leaf, depth));
    bool ignored = false, secret = false, key = false, unordered = false;
    uint64_t tolerance = 0;
    if (!read_kind(line, text_take(field, "kind"), leaf) ||
        !text_take_flag(line, field, "ignored", &ignored) ||
        !text_take_flag(line, field, "secret", &secret) ||
        !text_take_flag(line, field, "key", &key) ||
        !text_take_flag(line, field, "unordered", &unordered) ||
        !text_read_number(line, text_take(field, "tolerance"), "tolerance", EVR_KIND_F64, NULL,
                          &tolerance))
        return false;
    leaf->flags = (ignored ? EVR_FIELD_IGNORED : 0u) | (secret ? EVR_FIELD_SECRET : 0u) |
                  (key ? EVR_FIELD_KEY : 0u) | (unordered ? EVR_FIELD_UNORDERED : 0u);
    leaf->tolerance = evr_bits_to_double(EVR_KIND_F64, tolerance);
    return (!evr_kind_is_container(leaf->kind) || read_element_type(line, field, leaf, depth)) &&
           read_enum(line, field, leaf) && text_all_taken(line, field);
}

/* The caller frees them either way. */
static bool read_declarations(text_line *line, cJSON *fields, evr_layout *layout, unsigned depth)
{
    const size_t count = (size_t)cJSON_GetArraySize(fields);
    if ((fields && !cJSON_IsObject(fields)) || count > EVR_LEAVES_MAX)
        return TEXT_FAIL(line, "fields must be an object with at most %d members", EVR_LEAVES_MAX);
    evr_leaf *leaf = calloc(count + 1, sizeof *leaf);
    if (!leaf)
        return EVR_FAIL_MEMORY(line->error);
    *layout = (evr_layout){.leaves = leaf, .leaf_count = (uint32_t)count};
    cJSON *field;
    cJSON_ArrayForEach (field, fields)
        if (!read_declaration(line, field, leaf++, depth))
            return false;
    return true;
}

evr_layout *text_read_layout(text_line *line, const char *name, bool partial, cJSON *fields)
{
    evr_layout declared = {0};
    evr_layout *layout =
        read_declarations(line, fields, &declared, 0)
            ? make_layout(line, name, partial, declared.leaves, declared.leaf_count)
            : NULL;
    free_declarations(&declared);
    return layout;
}

/* Visits the values of a payload, each with its path, to fill in a layout's leaves or to guess
 * them.
 * {"at":{"x":1}} and {"at.x":1} have the same path. */
typedef struct field_walk field_walk;
struct field_walk {
    text_line *line;
    /* Sets `is_leaf` if it has dealt with the value at `path`; if not, the walk goes into it. */
    bool (*visit)(field_walk *walk, const cJSON *json, bool *is_leaf);
    char path[EVR_NAME_MAX + 1];

    const evr_layout *layout;
    const evr_leaf *container; /* NULL for a whole payload */
    evr_buffer *wire;
    bool *given;
    uint32_t likely; /* the leaf after the last one, which spares a search */

    EVR_ARRAY(evr_leaf) guessed;
};

/* Adds a member's name or an item's index, if it fits. Returns its length either way. */
static size_t extend_path(field_walk *walk, size_t length, const cJSON *json, size_t index)
{
    char *end = walk->path + length;
    const size_t room = sizeof walk->path - length;
    if (!json->string)
        return (size_t)snprintf(end, room, "[%zu]", index);
    const size_t size = strlen(json->string), dots = length > 0;
    if (dots + size < room) {
        *end = '.';
        memcpy(end + dots, json->string, size + 1);
    }
    return dots + size;
}

static bool walk_fields(field_walk *walk, const cJSON *parent, size_t length)
{
    const size_t room = sizeof walk->path - length;
    size_t index = 0;
    const cJSON *json;
    cJSON_ArrayForEach (json, parent) {
        const size_t added = extend_path(walk, length, json, index++);
        if (added >= room)
            return TEXT_FAIL(walk->line, "a field's name is longer than %u bytes", EVR_NAME_MAX);
        bool is_leaf = false;
        if (!walk->visit(walk, json, &is_leaf) ||
            (!is_leaf && !walk_fields(walk, json, length + added)))
            return false;
    }
    return true;
}

static bool walk_payload(field_walk *walk, const cJSON *with)
{
    if (with && !cJSON_IsObject(with))
        return TEXT_FAIL(walk->line, "with must be an object of fields, such as {\"key\":32}");
    return walk_fields(walk, with, 0);
}

static bool read_fields(text_line *line, const evr_layout *layout, const evr_leaf *container,
                        const cJSON *json, evr_buffer *wire);

static bool read_element(text_line *line, const evr_leaf *leaf, const cJSON *json, uint32_t element,
                         evr_buffer *wire)
{
    uint64_t bits = 0;
    if (!text_read_number(line, json, leaf->path, leaf->kind, leaf->names, &bits))
        return false;
    return evr_compose_bits(wire, leaf, element, bits) ||
           TEXT_FAIL(line, "%s does not fit %s", leaf->path, evr_kind_name(leaf->kind));
}

static bool read_text(text_line *line, const evr_layout *layout, const evr_leaf *leaf,
                      const cJSON *json, evr_buffer *wire)
{
    evr_bytes text = {0};
    const bool is_null = leaf->kind == EVR_KIND_STRING && cJSON_IsNull(json);
    if (!is_null && !text_read_bytes(line, json, leaf->path, &text))
        return false;
    evr_error cause;
    return evr_compose_text(wire, layout, leaf, text, &cause) ||
           TEXT_FAIL(line, "%s", cause.message);
}

static bool read_whole_element(text_line *line, const evr_leaf *container, const cJSON *json,
                               evr_element_list *list)
{
    const evr_layout *layout = container->element;
    evr_buffer wire = {0};
    bool read;
    evr_compose_begin(&wire, layout);
    if (evr_layout_is_bare(layout))
        read = (!layout->leaves->wire_size && cJSON_IsNull(json)) ||
               text_read_leaf(line, layout, layout->leaves, json, &wire);
    else if (cJSON_IsObject(json) || (cJSON_IsArray(json) && evr_layout_has_under(layout, "")))
        read = read_fields(line, layout, container, json, &wire);
    else
        read = TEXT_FAIL(line, "%s must hold %s of fields", container->path,
                         container->kind == EVR_KIND_LIST ? "objects" : "null or an object");
    evr_element_list_add(list, evr_buffer_bytes(&wire));
    list->elements.failed |= wire.failed;
    evr_buffer_free(&wire);
    return read;
}

static bool read_container(text_line *line, const evr_layout *layout, const evr_leaf *leaf,
                           const cJSON *json, evr_buffer *wire)
{
    const bool is_list = leaf->kind == EVR_KIND_LIST;
    if (is_list && !cJSON_IsArray(json))
        return TEXT_FAIL(line, "%s must be an array", leaf->path);
    if (cJSON_IsNull(json))
        return true;
    const bool has_brackets = evr_json_brackets_element(leaf) && cJSON_IsArray(json);
    if (has_brackets && !is_list && cJSON_GetArraySize(json) != 1)
        return TEXT_FAIL(line, "%s must be null or one value", leaf->path);
    evr_element_list list = {0};
    bool read = true;
    for (const cJSON *item = has_brackets ? json->child : json; item && read;
         item = has_brackets ? item->next : NULL)
        read = read_whole_element(line, leaf, item, &list);
    evr_error cause;
    read = read && (evr_element_list_finish(&list, wire, layout, leaf, &cause) ||
                    TEXT_FAIL(line, "%s", cause.message));
    evr_element_list_free(&list);
    return read;
}

bool text_read_leaf(text_line *line, const evr_layout *layout, const evr_leaf *leaf,
                    const cJSON *json, evr_buffer *wire)
{
    if (wire->failed)
        return EVR_FAIL_MEMORY(line->error);
    if (!leaf->wire_size)
        return TEXT_FAIL(line, "%s is a pointer or a secret, which is never stored", leaf->path);
    if (leaf->element)
        return read_container(line, layout, leaf, json, wire);
    if (!evr_kind_is_number(leaf->kind))
        return read_text(line, layout, leaf, json, wire);
    if (!leaf->count)
        return read_element(line, leaf, json, 0, wire);
    if (!cJSON_IsArray(json) || (size_t)cJSON_GetArraySize(json) > leaf->count)
        return TEXT_FAIL(line, "%s must be an array of at most %u values", leaf->path, leaf->count);
    uint32_t element = 0;
    const cJSON *item;
    cJSON_ArrayForEach (item, json)
        if (!read_element(line, leaf, item, element++, wire))
            return false;
    return true;
}

static bool reject_field(const field_walk *walk)
{
    const evr_layout *layout = walk->layout;
    evr_buffer list = {0};
    evr_print_leaf_names(&list, layout);
    text_line_blame(walk->line, "%s has no field \"%s\" (it has: %s)",
                    walk->container ? walk->container->path : layout->name, walk->path,
                    evr_buffer_text(&list));
    evr_buffer_free(&list);
    return false;
}

static bool fill_leaf(field_walk *walk, const cJSON *json, bool *is_leaf)
{
    const evr_layout *layout = walk->layout;
    const bool as_expected = walk->likely < layout->leaf_count &&
                             strcmp(layout->leaves[walk->likely].name, walk->path) == 0;
    const evr_leaf *leaf =
        as_expected ? &layout->leaves[walk->likely] : evr_layout_find(layout, walk->path);
    if (!leaf)
        return !text_guess_kind(json) || reject_field(walk);
    *is_leaf = true;
    const uint32_t index = (uint32_t)(leaf - layout->leaves);
    if (walk->given[index])
        return TEXT_FAIL(walk->line, "\"%s\" is given twice", leaf->path);
    walk->given[index] = true;
    walk->likely = index + 1;
    return text_read_leaf(walk->line, layout, leaf, json, walk->wire);
}

static bool read_fields(text_line *line, const evr_layout *layout, const evr_leaf *container,
                        const cJSON *json, evr_buffer *wire)
{
    field_walk walk = {
        .line = line, .visit = fill_leaf, .layout = layout, .container = container, .wire = wire};
    walk.given = calloc(layout->leaf_count + 1, sizeof *walk.given);
    const bool read = walk.given && !wire->failed
                          ? (container ? walk_fields(&walk, json, 0) : walk_payload(&walk, json))
                          : EVR_FAIL_MEMORY(line->error);
    free(walk.given);
    return read;
}

bool text_read_payload(text_line *line, const evr_layout *layout, const cJSON *with,
                       evr_buffer *wire)
{
    evr_compose_begin(wire, layout);
    return read_fields(line, layout, NULL, with, wire);
}

/* 0 unless every element is a number, or every element is a bool. */
static evr_kind guess_element_kind(const cJSON *array)
{
    evr_kind common = 0;
    const cJSON *item;
    cJSON_ArrayForEach (item, array) {
        const evr_kind kind = text_guess_kind(item);
        if (!evr_kind_is_number(kind) ||
            (common && (common == EVR_KIND_BOOL) != (kind == EVR_KIND_BOOL)))
            return 0;
        common = common == EVR_KIND_F64 ? common : kind;
    }
    return common;
}

static bool guess_leaf(field_walk *walk, const cJSON *json, bool *is_leaf)
{
    const bool is_array = cJSON_IsArray(json);
    /* [] and {} have no values, but may be an empty list or a chosen case: see types/convert.c. */
    static const evr_layout nothing;
    evr_kind kind = is_array ? guess_element_kind(json) : text_guess_kind(json);
    if (!kind && !json->child)
        kind = is_array ? EVR_KIND_LIST : EVR_KIND_CASE;
    *is_leaf = kind != 0;
    if (!kind)
        return true;
    if (walk->guessed.count == EVR_LEAVES_MAX)
        return TEXT_FAIL(walk->line, "an event can have at most %d fields", EVR_LEAVES_MAX);
    evr_leaf *leaf = EVR_ARRAY_PUSH(&walk->guessed);
    if (leaf)
        *leaf = (evr_leaf){.name = strdup(walk->path),
                           .kind = kind,
                           .element = evr_kind_is_container(kind) ? &nothing : NULL,
                           .count = is_array ? (uint32_t)cJSON_GetArraySize(json) : 0};
    return (leaf && leaf->name) || EVR_FAIL_MEMORY(walk->line->error);
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const evr_leaf *)a)->name, ((const evr_leaf *)b)->name);
}

evr_layout *text_guess_layout(text_line *line, const char *name, const cJSON *with)
{
    field_walk walk = {.line = line, .visit = guess_leaf};
    evr_layout *layout = NULL;
    if (walk_payload(&walk, with)) {
        /* So that the order of the keys makes no difference. */
        if (walk.guessed.count)
            qsort(walk.guessed.items, walk.guessed.count, sizeof(evr_leaf), by_name);
        layout = make_layout(line, name, false, walk.guessed.items, walk.guessed.count);
    }
    for (size_t i = 0; i < walk.guessed.count; i++)
        free((void *)(uintptr_t)walk.guessed.items[i].name);
    free(walk.guessed.items);
    return layout;
}
