#include "tools/formats/json.h"

#include "base/assertion.h"
#include "base/escape.h"
#include "types/print.h"

#include <math.h>

enum {
    ZERO_WIDTH_NON_JOINER = 0x200c,
    ZERO_WIDTH_JOINER = 0x200d
};

static bool is_plain(uint8_t byte)
{
    return byte >= ' ' && byte < 0x7f && byte != '"' && byte != '\\';
}

static inline void put(const evr_json *json, int byte)
{
    if (json->buffer)
        evr_buffer_add(json->buffer, &(uint8_t){(uint8_t)byte}, 1);
    else
        putc_unlocked(byte, json->out);
}

static void put_bytes(const evr_json *json, const void *data, size_t size)
{
    if (json->buffer)
        evr_buffer_add(json->buffer, data, size);
    else
        fwrite_unlocked(data, 1, size, json->out);
}

static void put_text(const evr_json *json, const char *text)
{
    put_bytes(json, text, strlen(text));
}

static void put_hex(const evr_json *json, uint32_t byte)
{
    static const char digits[] = "0123456789abcdef";
    put(json, digits[byte >> 4 & 15]);
    put(json, digits[byte & 15]);
}

/* \uNNNN, or a surrogate pair of those. */
static void write_escaped(const evr_json *json, uint32_t code)
{
    if (code >= 0x10000) {
        write_escaped(json, 0xd800 + ((code - 0x10000) >> 10));
        write_escaped(json, 0xdc00 + (code & 0x3ff));
        return;
    }
    put_text(json, "\\u");
    put_hex(json, code >> 8);
    put_hex(json, code);
}

static bool needs_escape(const evr_json *json, uint32_t code)
{
    if (json->is_text_form)
        return code < ' ';
    return evr_needs_escape(code) || code == ZERO_WIDTH_NON_JOINER || code == ZERO_WIDTH_JOINER;
}

/* Writes the first character, which is not plain, and returns how many bytes it took. */
static size_t write_special(const evr_json *json, evr_bytes text)
{
    static const char named[] = "\"\\\n\r\t", letters[] = "\"\\nrt";
    const char *name = memchr(named, text.data[0], sizeof named - 1);
    uint32_t code;
    const size_t size = evr_utf8_decode(text, &code);
    if (name) {
        put(json, '\\');
        put(json, letters[name - named]);
    } else if (!size) {
        put_text(json, "\\\\x");
        put_hex(json, text.data[0]);
    } else if (needs_escape(json, code)) {
        write_escaped(json, code);
    } else {
        put_bytes(json, text.data, size);
    }
    return size ? size : 1;
}

static void write_string(const evr_json *json, evr_bytes text)
{
    put(json, '"');
    for (size_t at = 0; at < text.size;) {
        if (is_plain(text.data[at]))
            put(json, text.data[at++]);
        else
            at += write_special(json, (evr_bytes){text.data + at, text.size - at});
    }
    put(json, '"');
}

static void start_line(const evr_json *json, unsigned depth)
{
    put(json, '\n');
    for (unsigned level = 0; level < depth; level++)
        put_text(json, "  ");
}

static void begin_value(evr_json *json, const char *key)
{
    EVR_ASSERT(!key == (!json->depth || json->arrays & 1)); /* members have keys, and only they */
    if (json->has_members)
        put(json, ',');
    if (json->depth && json->depth <= json->indented_depth)
        start_line(json, json->depth);
    else if (json->has_members && json->indented_depth)
        put(json, ' ');
    if (key) {
        write_string(json, evr_text_bytes(key));
        put(json, ':');
        if (json->indented_depth)
            put(json, ' ');
    }
}

static void end_value(evr_json *json)
{
    json->has_members = json->depth;
    if (!json->depth)
        put(json, '\n');
}

static void open_level(evr_json *json, const char *key, bool is_array)
{
    EVR_ASSERT(json->depth < 64);
    begin_value(json, key);
    put(json, is_array ? '[' : '{');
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
    EVR_ASSERT(json->depth);
    if (json->has_members && json->depth <= json->indented_depth)
        start_line(json, json->depth - 1);
    put(json, json->arrays & 1 ? ']' : '}');
    json->arrays >>= 1;
    json->depth--;
    end_value(json);
}

static void write_word(evr_json *json, const char *key, const char *word)
{
    begin_value(json, key);
    put_text(json, word);
    end_value(json);
}

void evr_json_raw(evr_json *json, const char *key, const char *format, ...)
{
    begin_value(json, key);
    va_list arguments;
    va_start(arguments, format);
    if (json->buffer)
        evr_buffer_vprintf(json->buffer, format, arguments);
    else
        vfprintf(json->out, format, arguments);
    va_end(arguments);
    end_value(json);
}

void evr_json_null(evr_json *json, const char *key)
{
    write_word(json, key, "null");
}

void evr_json_number(evr_json *json, const char *key, evr_kind kind, uint64_t bits)
{
    const double real = evr_kind_is_float(kind) ? evr_bits_to_double(kind, bits) : 0;
    char text[EVR_NUMBER_TEXT_SIZE];
    if (isnan(real)) {
        evr_json_string(json, key, "NaN");
    } else if (isinf(real)) {
        evr_json_string(json, key, real < 0 ? "-Infinity" : "Infinity");
    } else {
        evr_format_number(text, kind, bits,
                          json->is_text_form ? EVR_FLOAT_JSON_VIA_DOUBLE : EVR_FLOAT_JSON);
        write_word(json, key, text);
    }
}

void evr_json_bool(evr_json *json, const char *key, bool value)
{
    evr_json_number(json, key, EVR_KIND_BOOL, value);
}

void evr_json_int(evr_json *json, const char *key, int64_t value)
{
    evr_json_number(json, key, EVR_KIND_I64, (uint64_t)value);
}

void evr_json_uint(evr_json *json, const char *key, uint64_t value)
{
    evr_json_number(json, key, EVR_KIND_U64, value);
}

void evr_json_double(evr_json *json, const char *key, double value)
{
    evr_json_number(json, key, EVR_KIND_F64, evr_bits_load(EVR_KIND_F64, &value));
}

void evr_json_text(evr_json *json, const char *key, evr_bytes text)
{
    begin_value(json, key);
    write_string(json, text);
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
    begin_value(json, key);
    put(json, '"');
    for (size_t i = 0; i < bytes.size; i++)
        put_hex(json, bytes.data[i]);
    put(json, '"');
    end_value(json);
}
