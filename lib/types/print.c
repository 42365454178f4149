#include "types/print.h"

#include "base/escape.h"

#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* digits[0].digits[1]... times ten to the exponent. */
typedef struct decimal {
    char digits[DBL_DECIMAL_DIG + 1];
    int count;
    int exponent;
} decimal;

/* printf and strtod agree on the decimal point in any locale, and only the digits are kept. */
static decimal shortest_decimal(evr_kind kind, double magnitude)
{
    const bool single = kind == EVR_KIND_F32;
    const bool subnormal = magnitude < (single ? FLT_MIN : DBL_MIN);
    const int saved_errno = errno;
    char text[64];
    for (int digits = subnormal ? 1 : single ? FLT_DIG : DBL_DIG;; digits++) {
        snprintf(text, sizeof text, "%.*e", digits - 1, magnitude);
        if (digits >= DBL_DECIMAL_DIG ||
            (single ? strtof(text, NULL) : strtod(text, NULL)) == magnitude)
            break;
    }
    const char *exponent = strrchr(text, 'e');
    decimal result = {.exponent = (int)strtol(exponent + 1, NULL, 10)};
    for (const char *at = text; at < exponent && result.count < DBL_DECIMAL_DIG; at++) {
        if (*at >= '0' && *at <= '9')
            result.digits[result.count++] = *at;
    }
    while (result.count > 1 && result.digits[result.count - 1] == '0')
        result.digits[--result.count] = '\0';
    errno = saved_errno;
    return result;
}

static void print_decimal(evr_buffer *out, const decimal *number)
{
    static const char ZEROES[] = "00000000000000";
    const char *digits = number->digits;
    const int whole = number->exponent + 1;
    if (number->exponent < -4 || number->exponent >= DBL_DIG)
        evr_buffer_printf(out, "%c%s%se%+03d", *digits, digits[1] ? "." : "", digits + 1,
                          number->exponent);
    else if (whole <= 0)
        evr_buffer_printf(out, "0.%.*s%s", -whole, ZEROES, digits);
    else if (whole >= number->count)
        evr_buffer_printf(out, "%s%.*s", digits, whole - number->count, ZEROES);
    else
        evr_buffer_printf(out, "%.*s.%s", whole, digits, digits + whole);
}

static void print_float(evr_buffer *out, evr_kind kind, uint64_t bits)
{
    if (evr_bits_are_nan(kind, bits)) {
        evr_buffer_add_text(out, "nan");
        return;
    }
    const uint64_t sign = (uint64_t)1 << (kind == EVR_KIND_F32 ? 31 : 63);
    const double magnitude = evr_bits_to_double(kind, bits & ~sign);
    if (bits & sign)
        evr_buffer_add_text(out, "-");
    if (magnitude > DBL_MAX) {
        evr_buffer_add_text(out, "inf");
    } else {
        const decimal number = shortest_decimal(kind, magnitude);
        print_decimal(out, &number);
    }
}

void evr_print_number(evr_buffer *out, evr_kind kind, uint64_t bits)
{
    if (evr_kind_is_float(kind))
        print_float(out, kind, bits);
    else if (kind == EVR_KIND_BOOL)
        evr_buffer_add_text(out, bits ? "true" : "false");
    else if (evr_kind_is_signed(kind))
        evr_buffer_printf(out, "%" PRId64, (int64_t)bits);
    else
        evr_buffer_printf(out, "%" PRIu64, bits);
}

void evr_print_double(evr_buffer *out, double value)
{
    print_float(out, EVR_KIND_F64, evr_bits_from_double(EVR_KIND_F64, value));
}

const char *evr_enum_name(const evr_leaf *leaf, uint64_t bits)
{
    for (size_t i = 0; leaf->names && i < leaf->names->value_count; i++) {
        if ((uint64_t)leaf->names->values[i].value == bits)
            return leaf->names->values[i].name;
    }
    return NULL;
}

void evr_print_element(evr_buffer *out, const evr_leaf *leaf, evr_bytes wire, uint32_t element)
{
    const uint64_t bits = evr_wire_bits(leaf, wire, element);
    const char *name = evr_enum_name(leaf, bits);
    if (name)
        evr_escape_text(out, name);
    else
        evr_print_number(out, leaf->kind, bits);
}

/* The functions that take `end` may stop once the output is past that size. */
static bool has_room(const evr_buffer *out, size_t end)
{
    return out->size <= end && !out->failed;
}

static void print_array(evr_buffer *out, const evr_leaf *leaf, evr_bytes wire, size_t end)
{
    for (uint32_t i = 0; i < leaf->count && has_room(out, end); i++) {
        evr_buffer_add_text(out, i ? "," : "[");
        evr_print_element(out, leaf, wire, i);
    }
    evr_buffer_add_text(out, "]");
}

static void print_blob(evr_buffer *out, evr_bytes blob, size_t end)
{
    evr_buffer_add_text(out, "x'");
    for (size_t i = 0; i < blob.size && has_room(out, end); i++)
        evr_escape_hex(out, (evr_bytes){blob.data + i, 1});
    evr_buffer_add_text(out, "'");
}

static void print_text(evr_buffer *out, evr_bytes text, size_t end)
{
    const size_t room = has_room(out, end) ? end - out->size : 0;
    if (text.data)
        evr_escape_quoted(out, (evr_bytes){text.data, text.size < room ? text.size : room});
    else
        evr_buffer_add_text(out, "null");
}

static void print_value(evr_buffer *out, const evr_layout *layout, const evr_leaf *leaf,
                        evr_bytes wire, size_t end)
{
    if (!evr_leaf_is_stored(leaf))
        evr_buffer_add_text(out, leaf->flags & EVR_FIELD_SECRET ? "<secret>" : "<pointer>");
    else if (leaf->kind == EVR_KIND_BLOB)
        print_blob(out, evr_wire_text(layout, leaf, wire), end);
    else if (!evr_kind_is_number(leaf->kind))
        print_text(out, evr_wire_text(layout, leaf, wire), end);
    else if (leaf->count)
        print_array(out, leaf, wire, end);
    else
        evr_print_element(out, leaf, wire, 0);
}

static size_t end_for(const evr_buffer *out, size_t limit)
{
    return limit && limit < SIZE_MAX - out->size ? out->size + limit : SIZE_MAX;
}

static void cut(evr_buffer *out, size_t end, size_t limit)
{
    if (out->size <= end || out->failed)
        return;
    const size_t dots = limit < 3 ? limit : 3;
    out->size = end - dots;
    while ((out->data[out->size] & 0xc0) == 0x80)
        out->size--;
    evr_buffer_add(out, "...", dots);
}

void evr_print_leaf(evr_buffer *out, const evr_layout *layout, const evr_leaf *leaf, evr_bytes wire,
                    size_t limit)
{
    const size_t end = end_for(out, limit);
    print_value(out, layout, leaf, wire, end);
    cut(out, end, limit);
}

void evr_print_payload(evr_buffer *out, const evr_layout *layout, evr_bytes wire, size_t limit)
{
    const size_t end = end_for(out, limit);
    for (uint32_t i = 0; i < layout->leaf_count && has_room(out, end); i++) {
        evr_buffer_add_text(out, i ? " " : "");
        evr_escape_text(out, layout->leaves[i].name);
        evr_buffer_add_text(out, "=");
        print_value(out, layout, &layout->leaves[i], wire, end);
    }
    cut(out, end, limit);
}

void evr_print_leaf_names(evr_buffer *out, const evr_layout *layout)
{
    enum {
        SHOWN = 24
    };
    for (uint32_t i = 0; i < layout->leaf_count && i < SHOWN; i++) {
        evr_buffer_add_text(out, i ? ", " : "");
        evr_escape_text(out, layout->leaves[i].name);
    }
    evr_buffer_add_text(out, layout->leaf_count > SHOWN ? ", ..."
                             : layout->leaf_count       ? ""
                                                        : "none");
}

void evr_print_leaf_type(evr_buffer *out, const evr_leaf *leaf)
{
    evr_buffer_add_text(out, leaf->kind == EVR_KIND_CHARS ? "char" : evr_kind_name(leaf->kind));
    if (leaf->count)
        evr_buffer_printf(out, "[%" PRIu32 "]", leaf->count);
}
