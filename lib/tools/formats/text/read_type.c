#include "tools/formats/text/read_type.h"

#include "types/compose.h"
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

static bool read_declaration(text_line *line, cJSON *field, evr_leaf *leaf)
{
    leaf->name = field->string;
    if (!cJSON_IsObject(field))
        return read_kind(line, field, leaf);
    bool ignored = false, secret = false;
    uint64_t tolerance = 0;
    if (!read_kind(line, text_take(field, "kind"), leaf) ||
        !text_take_flag(line, field, "ignored", &ignored) ||
        !text_take_flag(line, field, "secret", &secret) ||
        !text_read_number(line, text_take(field, "tolerance"), "tolerance", EVR_KIND_F64, NULL,
                          &tolerance))
        return false;
    leaf->flags = (ignored ? EVR_FIELD_IGNORED : 0u) | (secret ? EVR_FIELD_SECRET : 0u);
    leaf->tolerance = evr_bits_to_double(EVR_KIND_F64, tolerance);
    return read_enum(line, field, leaf) && text_all_taken(line, field);
}

evr_layout *text_read_layout(text_line *line, const char *name, bool partial, cJSON *fields)
{
    const size_t count = (size_t)cJSON_GetArraySize(fields);
    if ((fields && !cJSON_IsObject(fields)) || count > EVR_LEAVES_MAX) {
        text_line_blame(line, "fields must be an object with at most %d members", EVR_LEAVES_MAX);
        return NULL;
    }
    evr_leaf *leaves = calloc(count + 1, sizeof *leaves);
    bool read = leaves || EVR_FAIL_MEMORY(line->error);
    evr_leaf *leaf = leaves;
    cJSON *field;
    cJSON_ArrayForEach (field, fields)
        read = read && read_declaration(line, field, leaf++);

    evr_layout *layout = read ? make_layout(line, name, partial, leaves, count) : NULL;
    for (size_t i = 0; leaves && i < count; i++)
        free((void *)(uintptr_t)leaves[i].names);
    free(leaves);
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
    evr_buffer *wire;
    bool *given;
    uint32_t likely; /* the leaf after the last one, which spares a search */

    EVR_ARRAY(evr_leaf) guessed;
};

static bool walk_fields(field_walk *walk, const cJSON *parent, size_t length)
{
    const size_t room = sizeof walk->path - length;
    size_t index = 0;
    const cJSON *json;
    cJSON_ArrayForEach (json, parent) {
        const int added = json->string ? snprintf(walk->path + length, room, "%s%s",
                                                  length ? "." : "", json->string)
                                       : snprintf(walk->path + length, room, "[%zu]", index++);
        if ((size_t)added >= room)
            return TEXT_FAIL(walk->line, "a field's name is longer than %u bytes", EVR_NAME_MAX);
        bool is_leaf = false;
        if (!walk->visit(walk, json, &is_leaf) ||
            (!is_leaf && !walk_fields(walk, json, length + (size_t)added)))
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

static bool read_element(text_line *line, const evr_leaf *leaf, const cJSON *json, uint32_t element,
                         evr_buffer *wire)
{
    uint64_t bits = 0;
    if (!text_read_number(line, json, leaf->name, leaf->kind, leaf->names, &bits))
        return false;
    return evr_compose_bits(wire, leaf, element, bits) ||
           TEXT_FAIL(line, "%s does not fit %s", leaf->name, evr_kind_name(leaf->kind));
}

static bool read_text(text_line *line, const evr_layout *layout, const evr_leaf *leaf,
                      const cJSON *json, evr_buffer *wire)
{
    evr_bytes text = {0};
    const bool is_null = leaf->kind == EVR_KIND_STRING && cJSON_IsNull(json);
    if (!is_null && !text_read_bytes(line, json, leaf->name, &text))
        return false;
    evr_error cause;
    return evr_compose_text(wire, layout, leaf, text, &cause) ||
           TEXT_FAIL(line, "%s", cause.message);
}

bool text_read_leaf(text_line *line, const evr_layout *layout, const evr_leaf *leaf,
                    const cJSON *json, evr_buffer *wire)
{
    if (wire->failed)
        return EVR_FAIL_MEMORY(line->error);
    if (!leaf->wire_size)
        return TEXT_FAIL(line, "%s is a pointer or a secret, which is never stored", leaf->name);
    if (!evr_kind_is_number(leaf->kind))
        return read_text(line, layout, leaf, json, wire);
    if (!leaf->count)
        return read_element(line, leaf, json, 0, wire);
    if (!cJSON_IsArray(json) || (size_t)cJSON_GetArraySize(json) > leaf->count)
        return TEXT_FAIL(line, "%s must be an array of at most %u values", leaf->name, leaf->count);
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
    text_line_blame(walk->line, "%s has no field \"%s\" (it has: %s)", layout->name, walk->path,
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
        return TEXT_FAIL(walk->line, "\"%s\" is given twice", leaf->name);
    walk->given[index] = true;
    walk->likely = index + 1;
    return text_read_leaf(walk->line, layout, leaf, json, walk->wire);
}

bool text_read_payload(text_line *line, const evr_layout *layout, const cJSON *with,
                       evr_buffer *wire)
{
    field_walk walk = {.line = line, .visit = fill_leaf, .layout = layout, .wire = wire};
    evr_compose_begin(wire, layout);
    walk.given = calloc(layout->leaf_count + 1, sizeof *walk.given);
    const bool read =
        walk.given && !wire->failed ? walk_payload(&walk, with) : EVR_FAIL_MEMORY(line->error);
    free(walk.given);
    return read;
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
    const evr_kind kind = is_array ? guess_element_kind(json) : text_guess_kind(json);
    *is_leaf = kind != 0;
    if (!kind)
        return true;
    if (walk->guessed.count == EVR_LEAVES_MAX)
        return TEXT_FAIL(walk->line, "an event can have at most %d fields", EVR_LEAVES_MAX);
    evr_leaf *leaf = EVR_ARRAY_PUSH(&walk->guessed);
    if (leaf)
        *leaf = (evr_leaf){.name = strdup(walk->path),
                           .kind = kind,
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
