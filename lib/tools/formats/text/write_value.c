#include "tools/formats/text/write_value.h"

#include "base/escape.h"
#include "tools/formats/text/words.h"
#include "types/wire.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void write_string(evr_buffer *out, evr_bytes text)
{
    static const char plain[] = "\"\\\t\n\r", escaped[] = "\"\\tnr";
    evr_buffer_add_text(out, "\"");
    for (size_t i = 0; i < text.size; i++) {
        const char *special = memchr(plain, text.data[i], sizeof plain - 1);
        if (special)
            evr_buffer_printf(out, "\\%c", escaped[special - plain]);
        else if (text.data[i] < ' ')
            evr_buffer_printf(out, "\\u%04x", text.data[i]);
        else
            evr_buffer_add(out, &text.data[i], 1);
    }
    evr_buffer_add_text(out, "\"");
}

/* Control codes, and marks that would reorder or hide the text in a review, count as binary. */
static bool is_readable(evr_bytes bytes)
{
    while (bytes.size) {
        uint32_t code;
        const size_t length = evr_utf8_decode(bytes, &code);
        if (!length || (evr_needs_escape(code) && code != '\t' && code != '\n' && code != '\r'))
            return false;
        bytes = (evr_bytes){bytes.data + length, bytes.size - length};
    }
    return true;
}

void text_write_bytes(evr_buffer *out, evr_bytes bytes)
{
    if (is_readable(bytes)) {
        write_string(out, bytes);
        return;
    }
    evr_buffer_add_text(out, "{\"hex\":\"");
    evr_escape_hex(out, bytes);
    evr_buffer_add_text(out, "\"}");
}

void text_write_name(evr_buffer *out, const char *name)
{
    text_write_bytes(out, evr_text_bytes(name));
}

void text_write_member(evr_buffer *out, const char *key, const char *name)
{
    evr_buffer_printf(out, ",\"%s\":", key);
    text_write_name(out, name);
}

/* The fewest digits that come back as the same number through a double, as the reader has it. */
static void write_finite(evr_buffer *out, double value, bool single)
{
    char text[48];
    for (int digits = single ? 6 : 15; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        const double read = strtod(text, NULL);
        if ((single ? (double)(float)read : read) == value)
            break;
    }
    evr_buffer_add_text(out, strcmp(text, "-0") == 0 ? "-0.0" : text);
}

static void write_float(evr_buffer *out, evr_kind kind, uint64_t bits)
{
    const uint64_t magnitude = bits & ~text_sign_bit(kind);
    const char *sign = bits == magnitude ? "" : "-";
    if (magnitude == text_infinity_bits(kind)) {
        evr_buffer_printf(out, "\"%sinf\"", sign);
    } else if (magnitude == text_nan_bits(kind)) {
        evr_buffer_printf(out, "\"%snan\"", sign);
    } else if (magnitude > text_infinity_bits(kind)) {
        evr_buffer_printf(out, "\"%snan:%" PRIx64 "\"", sign, magnitude ^ text_infinity_bits(kind));
    } else {
        write_finite(out, evr_bits_to_double(kind, bits), kind == EVR_KIND_F32);
    }
}

void text_write_number(evr_buffer *out, evr_kind kind, const evr_enum *names, uint64_t bits)
{
    if (evr_kind_is_float(kind)) {
        write_float(out, kind, bits);
        return;
    }
    if (kind == EVR_KIND_BOOL) {
        evr_buffer_add_text(out, bits ? "true" : "false");
        return;
    }
    for (size_t i = 0; names && i < names->value_count; i++) {
        if ((uint64_t)names->values[i].value == bits) {
            write_string(out, evr_text_bytes(names->values[i].name));
            return;
        }
    }
    const bool negative = evr_kind_is_signed(kind) && (int64_t)bits < 0;
    const uint64_t magnitude = negative ? 0 - bits : bits;
    const char *quote = magnitude < TEXT_WHOLE_LIMIT ? "" : "\"";
    evr_buffer_printf(out, "%s%s%" PRIu64 "%s", quote, negative ? "-" : "", magnitude, quote);
}

void text_write_leaf(evr_buffer *out, const evr_layout *layout, const evr_leaf *leaf,
                     evr_bytes wire)
{
    if (!evr_kind_is_number(leaf->kind)) {
        const evr_bytes text = evr_wire_text(layout, leaf, wire);
        if (text.data)
            text_write_bytes(out, text);
        else
            evr_buffer_add_text(out, "null");
    } else if (!leaf->count) {
        text_write_number(out, leaf->kind, leaf->names, evr_wire_bits(leaf, wire, 0));
    } else {
        for (uint32_t i = 0; i < leaf->count; i++) {
            evr_buffer_add_text(out, i ? "," : "[");
            text_write_number(out, leaf->kind, leaf->names, evr_wire_bits(leaf, wire, i));
        }
        evr_buffer_add_text(out, "]");
    }
}

static void write_key(evr_buffer *out, bool first, const char *key)
{
    evr_buffer_add_text(out, first ? "{" : ",");
    write_string(out, evr_text_bytes(key));
    evr_buffer_add_text(out, ":");
}

void text_write_fields(evr_buffer *out, const char *key, const evr_layout *layout, evr_bytes wire,
                       unsigned omitted)
{
    bool first = true;
    for (const evr_leaf *leaf = layout->leaves; leaf < layout->leaves + layout->leaf_count;
         leaf++) {
        if (!leaf->wire_size || leaf->flags & omitted)
            continue;
        if (first)
            evr_buffer_printf(out, ",\"%s\":", key);
        write_key(out, first, leaf->name);
        text_write_leaf(out, layout, leaf, wire);
        first = false;
    }
    if (!first)
        evr_buffer_add_text(out, "}");
}

static bool write_enum(evr_buffer *out, const evr_enum *names)
{
    bool valid = true;
    text_write_member(out, "enum", names->name);
    if (!names->value_count)
        return valid;
    evr_buffer_add_text(out, ",\"names\":");
    for (size_t i = 0; i < names->value_count; i++) {
        valid &= evr_utf8_is_valid(evr_text_bytes(names->values[i].name));
        write_key(out, i == 0, names->values[i].name);
        text_write_number(out, EVR_KIND_I64, NULL, (uint64_t)names->values[i].value);
    }
    evr_buffer_add_text(out, "}");
    return valid;
}

static bool write_leaf_declaration(evr_buffer *out, const evr_leaf *leaf)
{
    const bool detailed = leaf->flags || leaf->tolerance != 0 || leaf->names;
    evr_buffer_printf(out, "%s\"%s", detailed ? "{\"kind\":" : "", evr_kind_name(leaf->kind));
    if (leaf->count)
        evr_buffer_printf(out, "[%" PRIu32 "]", leaf->count);
    evr_buffer_add_text(out, "\"");
    if (leaf->flags & EVR_FIELD_IGNORED)
        evr_buffer_add_text(out, ",\"ignored\":true");
    if (leaf->flags & EVR_FIELD_SECRET)
        evr_buffer_add_text(out, ",\"secret\":true");
    if (leaf->tolerance != 0) {
        evr_buffer_add_text(out, ",\"tolerance\":");
        write_float(out, EVR_KIND_F64, evr_bits_load(EVR_KIND_F64, &leaf->tolerance));
    }
    const bool valid = !leaf->names || write_enum(out, leaf->names);
    evr_buffer_add_text(out, detailed ? "}" : "");
    return valid;
}

bool text_write_type(evr_buffer *out, const evr_type_info *type, evr_error *error)
{
    const evr_layout *layout = type->layout;
    evr_buffer_add_text(out, "{\"type\":");
    text_write_name(out, layout->name);
    if (type->use != EVR_TYPE_OF_EVENT)
        text_write_member(out, "use", text_use_words.items[type->use]);
    if (layout->partial)
        evr_buffer_add_text(out, ",\"partial\":true");
    if (type->categories) {
        evr_buffer_add_text(out, ",\"categories\":");
        text_write_number(out, EVR_KIND_U64, NULL, type->categories);
    }
    for (uint32_t i = 0; i < layout->leaf_count; i++) {
        const evr_leaf *leaf = &layout->leaves[i];
        evr_buffer_add_text(out, i ? "" : ",\"fields\":");
        write_key(out, i == 0, leaf->name);
        if (!write_leaf_declaration(out, leaf) || !evr_utf8_is_valid(evr_text_bytes(leaf->name)))
            return EVR_FAIL(error, EVR_ERROR_FORMAT,
                            "field %u of %s has a name or an enum constant that is not UTF-8, "
                            "which the text form cannot hold; rename it",
                            i + 1, layout->name);
    }
    evr_buffer_add_text(out, layout->leaf_count ? "}}\n" : "}\n");
    return true;
}
