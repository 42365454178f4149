#include "tools/formats/text/read_type.h"

#include <stdlib.h>
#include <string.h>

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

    evr_error cause;
    evr_layout *layout = read ? evr_layout_from_leaves(name, partial, leaves, count, &cause) : NULL;
    if (read && !layout)
        text_line_blame(line, "%s", cause.message);
    for (size_t i = 0; leaves && i < count; i++)
        free((void *)(uintptr_t)leaves[i].names);
    free(leaves);
    return layout;
}
