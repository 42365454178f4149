#include "types/print.h"

#include "base/assertion.h"
#include "base/escape.h"
#include "types/walk.h"

#include <float.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* digits[0].digits[1]... times ten to the exponent, with no zeros at the end. */
typedef struct decimal {
    char digits[DBL_DECIMAL_DIG + 1];
    int count;
    int exponent;
    int precision; /* how many digits it was rounded to */
} decimal;

static double read_back(const char *text, evr_kind kind, evr_float_style style)
{
    if (kind == EVR_KIND_F64)
        return strtod(text, NULL);
    return style == EVR_FLOAT_JSON_VIA_DOUBLE ? (float)strtod(text, NULL) : strtof(text, NULL);
}

/* Rounds to more and more digits until the text reads back as the same number. A normal number
 * that needs fewer than FLT_DIG or DBL_DIG digits comes out with zeros at the end, so the search
 * starts there. printf and strtod agree on the decimal point in any locale, and only the digits
 * are kept. */
static decimal shortest_decimal(evr_kind kind, double magnitude, evr_float_style style)
{
    EVR_KEEP_ERRNO;
    const bool single = kind == EVR_KIND_F32;
    decimal result = {.precision = single ? FLT_DIG : DBL_DIG};
    if (style == EVR_FLOAT_SHORTEST && magnitude < (single ? FLT_MIN : DBL_MIN))
        result.precision = 1;
    char text[64];
    for (;; result.precision++) {
        snprintf(text, sizeof text, "%.*e", result.precision - 1, magnitude);
        if (result.precision == DBL_DECIMAL_DIG || read_back(text, kind, style) == magnitude)
            break;
    }
    const char *exponent = strrchr(text, 'e');
    result.exponent = (int)strtol(exponent + 1, NULL, 10);
    for (const char *at = text; at < exponent && result.count < DBL_DECIMAL_DIG; at++) {
        if (*at >= '0' && *at <= '9')
            result.digits[result.count++] = *at;
    }
    while (result.count > 1 && result.digits[result.count - 1] == '0')
        result.digits[--result.count] = '\0';
    return result;
}

/* The format_ functions write at `at`, and return the end of what they wrote. */
static char *format_text(char *at, const char *text)
{
    const size_t length = strlen(text);
    return (char *)memcpy(at, text, length + 1) + length;
}

static char *format_decimal(char *at, const decimal *number, int exponent_limit)
{
    const char *digits = number->digits;
    if (number->exponent < -4 || number->exponent >= exponent_limit)
        return at + snprintf(at, EVR_NUMBER_TEXT_SIZE - 1, "%c%s%se%+03d", *digits,
                             digits[1] ? "." : "", digits + 1, number->exponent);
    /* digits[0] is at place 0, and the places around the digits hold zeros. */
    const int units = number->exponent;
    for (int place = units < 0 ? units : 0; place <= units || place < number->count; place++) {
        if (place == units + 1)
            *at++ = '.';
        *at++ = (char)(place >= 0 && place < number->count ? digits[place] : '0');
    }
    return at;
}

static char *format_float(char *at, evr_kind kind, uint64_t bits, evr_float_style style)
{
    if (evr_bits_are_nan(kind, bits))
        return format_text(at, "nan");
    const uint64_t sign = (uint64_t)1 << (kind == EVR_KIND_F32 ? 31 : 63);
    /* Many JSON parsers read "-0" as an integer, which has no sign. */
    if (bits == sign && style != EVR_FLOAT_SHORTEST)
        return format_text(at, "-0.0");
    if (bits & sign)
        *at++ = '-';
    const double magnitude = evr_bits_to_double(kind, bits & ~sign);
    if (magnitude > DBL_MAX)
        return format_text(at, "inf");
    const decimal number = shortest_decimal(kind, magnitude, style);
    return format_decimal(at, &number, style == EVR_FLOAT_SHORTEST ? DBL_DIG : number.precision);
}

/* Exports are mostly integers, and printf takes several times as long over each. */
char *evr_format_digits(char *at, uint64_t value)
{
    static const char pairs[] = "000102030405060708091011121314151617181920212223242526272829303132"
                                "3334353637383940414243444546474849"
                                "505152535455565758596061626364656667686970717273747576777879808182"
                                "8384858687888990919293949596979899";
    char *end = at + 1;
    for (uint64_t power = 1, tens = value / 10; power <= tens; power *= 10)
        end++;
    char *digit = end;
    for (; value >= 10; value /= 100)
        memcpy(digit -= 2, &pairs[value % 100 * 2], 2);
    if (digit != at)
        *at = (char)('0' + value);
    return end;
}

size_t evr_format_number(char text[EVR_NUMBER_TEXT_SIZE], evr_kind kind, uint64_t bits,
                         evr_float_style style)
{
    char *end;
    if (evr_kind_is_float(kind))
        end = format_float(text, kind, bits, style);
    else if (kind == EVR_KIND_BOOL)
        end = format_text(text, bits ? "true" : "false");
    else if (evr_kind_is_signed(kind) && (int64_t)bits < 0)
        end = evr_format_digits(format_text(text, "-"), 0 - bits);
    else
        end = evr_format_digits(text, bits);
    EVR_ASSERT(end < text + EVR_NUMBER_TEXT_SIZE);
    *end = '\0';
    return (size_t)(end - text);
}

void evr_print_number(evr_buffer *out, evr_kind kind, uint64_t bits)
{
    char *text = (char *)evr_buffer_extend(out, EVR_NUMBER_TEXT_SIZE);
    if (text)
        out->size -= EVR_NUMBER_TEXT_SIZE - evr_format_number(text, kind, bits, EVR_FLOAT_SHORTEST);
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
                        evr_bytes wire, size_t end);

static void print_fields(evr_buffer *out, const evr_layout *layout, evr_bytes wire, size_t end)
{
    const char *before = "";
    for (uint32_t i = 0; i < layout->leaf_count && has_room(out, end); i++) {
        if (evr_case_is_absent(layout, &layout->leaves[i], wire))
            continue;
        evr_buffer_add_text(out, before);
        evr_escape_text(out, layout->leaves[i].name);
        evr_buffer_add_text(out, "=");
        print_value(out, layout, &layout->leaves[i], wire, end);
        before = " ";
    }
}

static void print_whole_element(evr_buffer *out, const evr_layout *layout, evr_bytes wire,
                                size_t end)
{
    if (evr_layout_is_bare(layout)) {
        print_value(out, layout, layout->leaves, wire, end);
        return;
    }
    evr_buffer_add_text(out, "{");
    print_fields(out, layout, wire, end);
    evr_buffer_add_text(out, "}");
}

static void print_container(evr_buffer *out, evr_kind kind, evr_elements elements, size_t end)
{
    if (kind == EVR_KIND_LIST || !elements.count)
        evr_buffer_add_text(out, kind == EVR_KIND_LIST ? "[" : "null");
    for (uint32_t i = 0; i < elements.count && has_room(out, end); i++) {
        evr_buffer_add_text(out, i ? "," : "");
        print_whole_element(out, elements.layout, evr_element_at(&elements, i), end);
    }
    evr_buffer_add_text(out, kind == EVR_KIND_LIST ? "]" : "");
}

static void print_value(evr_buffer *out, const evr_layout *layout, const evr_leaf *leaf,
                        evr_bytes wire, size_t end)
{
    if (!evr_leaf_is_stored(leaf))
        evr_buffer_add_text(out, leaf->flags & EVR_FIELD_SECRET ? "<secret>" : "<pointer>");
    else if (leaf->element)
        print_container(out, leaf->kind, evr_wire_elements(layout, leaf, wire), end);
    else if (leaf->kind == EVR_KIND_BLOB && !evr_layout_is_checked_text(layout))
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

/* Shortens the output to `end`, between characters, and ends it in dots. */
static void shorten(evr_buffer *out, size_t end, size_t limit)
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
    shorten(out, end, limit);
}

void evr_print_payload(evr_buffer *out, const evr_layout *layout, evr_bytes wire, size_t limit)
{
    const size_t end = end_for(out, limit);
    print_fields(out, layout, wire, end);
    shorten(out, end, limit);
}

void evr_print_whole_element(evr_buffer *out, const evr_layout *layout, evr_bytes wire,
                             size_t limit)
{
    const size_t end = end_for(out, limit);
    print_whole_element(out, layout, wire, end);
    shorten(out, end, limit);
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
    if (layout->leaf_count > SHOWN)
        evr_buffer_add_text(out, ", ...");
    else if (!layout->leaf_count)
        evr_buffer_add_text(out, "none");
}

void evr_print_leaf_type(evr_buffer *out, const evr_leaf *leaf)
{
    evr_buffer_add_text(out, leaf->kind == EVR_KIND_CHARS ? "char" : evr_kind_name(leaf->kind));
    if (leaf->count)
        evr_buffer_printf(out, "[%" PRIu32 "]", leaf->count);
    if (leaf->element && evr_layout_is_bare(leaf->element)) {
        evr_buffer_add_text(out, "<");
        evr_print_leaf_type(out, leaf->element->leaves);
        evr_buffer_add_text(out, ">");
    }
}
