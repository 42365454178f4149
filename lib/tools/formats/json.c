#include "tools/formats/json.h"

#include "base/escape.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>

enum {
    ZERO_WIDTH_NON_JOINER = 0x200c,
    ZERO_WIDTH_JOINER = 0x200d
};

static bool is_plain(uint8_t byte)
{
    return byte >= ' ' && byte < 0x7f && byte != '"' && byte != '\\';
}

static void write_escaped(FILE *out, uint32_t code)
{
    if (code < 0x10000) {
        fprintf(out, "\\u%04" PRIx32, code);
        return;
    }
    write_escaped(out, 0xd800 + ((code - 0x10000) >> 10));
    write_escaped(out, 0xdc00 + (code & 0x3ff));
}

/* Returns how many bytes it took. It escapes more than JSON asks, for the sake of terminals. */
static size_t write_special(FILE *out, evr_bytes text)
{
    static const char named[] = "\"\\\n\r\t", letters[] = "\"\\nrt";
    const char *name = memchr(named, text.data[0], sizeof named - 1);
    uint32_t code;
    const size_t size = evr_utf8_decode(text, &code);
    if (name)
        fprintf(out, "\\%c", letters[name - named]);
    else if (!size)
        fprintf(out, "\\\\x%02x", text.data[0]);
    else if (evr_needs_escape(code) || code == ZERO_WIDTH_NON_JOINER || code == ZERO_WIDTH_JOINER)
        write_escaped(out, code);
    else
        fwrite_unlocked(text.data, 1, size, out);
    return size ? size : 1;
}

static void write_string(FILE *out, evr_bytes text)
{
    putc_unlocked('"', out);
    for (size_t at = 0; at < text.size;) {
        if (is_plain(text.data[at]))
            putc_unlocked(text.data[at++], out);
        else
            at += write_special(out, (evr_bytes){text.data + at, text.size - at});
    }
    putc_unlocked('"', out);
}

static void start_line(const evr_json *json, unsigned depth)
{
    fprintf(json->out, "\n%*s", (int)depth * 2, "");
}

static void begin_value(evr_json *json, const char *key)
{
    if (json->has_members)
        putc_unlocked(',', json->out);
    if (json->depth && json->depth <= json->indented_depth)
        start_line(json, json->depth);
    else if (json->has_members && json->indented_depth)
        putc_unlocked(' ', json->out);
    if (key) {
        write_string(json->out, evr_text_bytes(key));
        fputs_unlocked(json->indented_depth ? ": " : ":", json->out);
    }
}

static void end_value(evr_json *json)
{
    json->has_members = json->depth;
    if (!json->depth)
        putc_unlocked('\n', json->out);
}

static void open_level(evr_json *json, const char *key, bool is_array)
{
    begin_value(json, key);
    putc_unlocked(is_array ? '[' : '{', json->out);
    json->arrays = json->arrays << 1 | is_array;
    json->depth++;
    json->has_members = false;
}

void evr_json_object(evr_json *json, const char *key)
{
    open_level(json, key, false);
}

void evr_json_array(evr_json *json, const char *key)
{
    open_level(json, key, true);
}

void evr_json_end(evr_json *json)
{
    if (json->has_members && json->depth <= json->indented_depth)
        start_line(json, json->depth - 1);
    putc_unlocked(json->arrays & 1 ? ']' : '}', json->out);
    json->arrays >>= 1;
    json->depth--;
    end_value(json);
}

static void write_word(evr_json *json, const char *key, const char *word)
{
    begin_value(json, key);
    fputs_unlocked(word, json->out);
    end_value(json);
}

void evr_json_raw(evr_json *json, const char *key, const char *format, ...)
{
    begin_value(json, key);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(json->out, format, arguments);
    va_end(arguments);
    end_value(json);
}

void evr_json_null(evr_json *json, const char *key)
{
    write_word(json, key, "null");
}

void evr_json_bool(evr_json *json, const char *key, bool value)
{
    write_word(json, key, value ? "true" : "false");
}

void evr_json_int(evr_json *json, const char *key, int64_t value)
{
    evr_json_raw(json, key, "%" PRId64, value);
}

void evr_json_uint(evr_json *json, const char *key, uint64_t value)
{
    evr_json_raw(json, key, "%" PRIu64, value);
}

static void write_real(evr_json *json, const char *key, double value, bool is_float)
{
    if (!isfinite(value)) {
        const char *infinity = value < 0 ? "-Infinity" : "Infinity";
        evr_json_string(json, key, isnan(value) ? "NaN" : infinity);
        return;
    }
    char text[40];
    for (int digits = is_float ? FLT_DIG : DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if ((is_float ? (double)strtof(text, NULL) : strtod(text, NULL)) == value)
            break;
    }
    /* Many parsers read "-0" as an integer, which has no sign. */
    write_word(json, key, strcmp(text, "-0") ? text : "-0.0");
}

void evr_json_double(evr_json *json, const char *key, double value)
{
    write_real(json, key, value, false);
}

void evr_json_float(evr_json *json, const char *key, float value)
{
    write_real(json, key, value, true);
}

void evr_json_text(evr_json *json, const char *key, evr_bytes text)
{
    begin_value(json, key);
    write_string(json->out, text);
    end_value(json);
}

void evr_json_string(evr_json *json, const char *key, const char *text)
{
    if (text)
        evr_json_text(json, key, evr_text_bytes(text));
    else
        evr_json_null(json, key);
}

void evr_json_hex(evr_json *json, const char *key, evr_bytes bytes)
{
    static const char digits[] = "0123456789abcdef";
    begin_value(json, key);
    putc_unlocked('"', json->out);
    for (size_t i = 0; i < bytes.size; i++) {
        putc_unlocked(digits[bytes.data[i] >> 4], json->out);
        putc_unlocked(digits[bytes.data[i] & 15], json->out);
    }
    putc_unlocked('"', json->out);
    end_value(json);
}
