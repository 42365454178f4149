#include "tools/formats/text/write_value.h"

#include "base/escape.h"
#include "tools/formats/text/words.h"

#include <inttypes.h>

enum {
    DEPTH_INDENTED_MAX = 20
};

void text_begin_line(evr_json *json, uint32_t depth)
{
    for (uint32_t level = 0; level < depth && level < DEPTH_INDENTED_MAX; level++)
        evr_buffer_add(json->buffer, "  ", 2);
    evr_json_object(json, NULL);
}

void text_end_line(evr_json *json, uint32_t depth)
{
    text_write_count(json, "depth", depth, 0);
    evr_json_end(json);
}

/* Control codes, and marks that would reorder or hide the text in a review, count as binary. */
static bool is_readable(evr_bytes bytes)
{
    for (size_t at = evr_printable_prefix(bytes); at < bytes.size;) {
        uint32_t code;
        const size_t length = evr_utf8_decode((evr_bytes){bytes.data + at, bytes.size - at}, &code);
        if (!length || (evr_needs_escape(code) && code != '\t' && code != '\n' && code != '\r'))
            return false;
        at += length;
    }
    return true;
}

void text_write_bytes(evr_json *json, const char *key, evr_bytes bytes)
{
    if (is_readable(bytes)) {
        evr_json_text(json, key, bytes);
        return;
    }
    evr_json_object(json, key);
    evr_json_hex(json, "hex", bytes);
    evr_json_end(json);
}

void text_write_name(evr_json *json, const char *key, const char *name)
{
    text_write_bytes(json, key, evr_text_bytes(name));
}

static void write_float(evr_json *json, const char *key, evr_kind kind, uint64_t bits)
{
    const uint64_t magnitude = bits & ~text_sign_bit(kind), infinity = text_infinity_bits(kind);
    const char *sign = bits == magnitude ? "" : "-";
    if (magnitude < infinity)
        evr_json_number(json, key, kind, bits);
    else if (magnitude == infinity)
        evr_json_raw(json, key, "\"%sinf\"", sign);
    else if (magnitude == text_nan_bits(kind))
        evr_json_raw(json, key, "\"%snan\"", sign);
    else
        evr_json_raw(json, key, "\"%snan:%" PRIx64 "\"", sign, magnitude ^ infinity);
}

void text_write_number(evr_json *json, const char *key, evr_kind kind, uint64_t bits)
{
    const bool negative = evr_kind_is_signed(kind) && (int64_t)bits < 0;
    const uint64_t magnitude = negative ? 0 - bits : bits;
    if (evr_kind_is_float(kind))
        write_float(json, key, kind, bits);
    else if (kind == EVR_KIND_BOOL || magnitude < TEXT_WHOLE_LIMIT)
        evr_json_number(json, key, kind, bits);
    else
        evr_json_raw(json, key, "\"%s%" PRIu64 "\"", negative ? "-" : "", magnitude);
}

void text_write_count(evr_json *json, const char *key, uint64_t count, uint64_t assumed)
{
    if (count != assumed)
        text_write_number(json, key, EVR_KIND_U64, count);
}

const evr_json_spelling text_spelling = {text_write_number, text_write_bytes, text_write_bytes,
                                         true, 0};

void text_write_fields(evr_json *json, const evr_layout *layout, evr_bytes wire, unsigned omitted)
{
    evr_json_spelling spelling = text_spelling;
    spelling.omitted_flags = omitted;
    for (uint32_t i = 0; i < layout->leaf_count; i++) {
        if (evr_json_has_leaf(layout, &layout->leaves[i], wire, &spelling)) {
            evr_json_fields(json, "with", layout, wire, &spelling);
            return;
        }
    }
}

static void write_flag(evr_json *json, const char *key, bool is_set)
{
    if (is_set)
        evr_json_bool(json, key, true);
}

static void write_enum(evr_json *json, const evr_enum *names)
{
    text_write_name(json, "enum", names->name);
    if (!names->value_count)
        return;
    evr_json_object(json, "names");
    for (size_t i = 0; i < names->value_count; i++)
        text_write_number(json, names->values[i].name, EVR_KIND_I64,
                          (uint64_t)names->values[i].value);
    evr_json_end(json);
}

static void write_kind(evr_json *json, const char *key, const evr_leaf *leaf)
{
    if (leaf->count)
        evr_json_raw(json, key, "\"%s[%" PRIu32 "]\"", evr_kind_name(leaf->kind), leaf->count);
    else
        evr_json_string(json, key, evr_kind_name(leaf->kind));
}

static void write_declarations(evr_json *json, const evr_layout *layout);

static void write_declaration(evr_json *json, const char *key, const evr_leaf *leaf)
{
    if (!leaf->flags && leaf->tolerance == 0 && !leaf->names && !leaf->element) {
        write_kind(json, key, leaf);
        return;
    }
    evr_json_object(json, key);
    write_kind(json, "kind", leaf);
    write_flag(json, "ignored", leaf->flags & EVR_FIELD_IGNORED);
    write_flag(json, "secret", leaf->flags & EVR_FIELD_SECRET);
    write_flag(json, "key", leaf->flags & EVR_FIELD_KEY);
    write_flag(json, "unordered", leaf->flags & EVR_FIELD_UNORDERED);
    if (leaf->tolerance != 0)
        write_float(json, "tolerance", EVR_KIND_F64, evr_bits_load(EVR_KIND_F64, &leaf->tolerance));
    if (leaf->names)
        write_enum(json, leaf->names);
    if (leaf->element && evr_layout_is_bare(leaf->element))
        write_declaration(json, "of", leaf->element->leaves);
    else if (leaf->element)
        write_declarations(json, leaf->element);
    evr_json_end(json);
}

static void write_declarations(evr_json *json, const evr_layout *layout)
{
    if (!layout->leaf_count)
        return;
    evr_json_object(json, "fields");
    for (uint32_t i = 0; i < layout->leaf_count; i++)
        write_declaration(json, layout->leaves[i].name, &layout->leaves[i]);
    evr_json_end(json);
}

static bool has_utf8_names(const evr_leaf *leaf)
{
    for (size_t i = 0; leaf->names && i < leaf->names->value_count; i++)
        if (!evr_utf8_is_valid(evr_text_bytes(leaf->names->values[i].name)))
            return false;
    return evr_utf8_is_valid(evr_text_bytes(leaf->name));
}

bool text_write_type(evr_json *json, const evr_type_info *type, evr_error *error)
{
    const evr_layout *layout = type->layout;
    uint32_t number = 0;
    EVR_EACH_LEAF (leaf, layout) {
        number++;
        if (!has_utf8_names(leaf))
            return EVR_FAIL(error, EVR_ERROR_FORMAT,
                            "field %u of %s has a name or an enum constant that is not UTF-8, "
                            "which the text form cannot hold; rename it",
                            number, layout->name);
    }
    evr_json_object(json, NULL);
    text_write_name(json, "type", layout->name);
    if (type->use != EVR_TYPE_OF_EVENT)
        evr_json_string(json, "use", text_use_words.items[type->use]);
    write_flag(json, "partial", layout->partial);
    text_write_count(json, "categories", type->categories, 0);
    write_declarations(json, layout);
    evr_json_end(json);
    return true;
}
