#include "tools/formats/text/read_value.h"

#include "base/escape.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static bool is_exact_integer(double value)
{
    return fabs(value) < (double)TEXT_WHOLE_LIMIT && value == trunc(value);
}

static bool parse_digits(const char *text, int base, uint64_t *value)
{
    char *end;
    errno = 0;
    *value = strtoull(text, &end, base);
    return isxdigit((unsigned char)*text) && !*end && !errno;
}

/* "inf", "nan", or "nan:" and the fraction's bits in hex; each perhaps after a minus. */
static bool parse_non_finite(const char *text, evr_kind kind, uint64_t *bits)
{
    const uint64_t sign = *text == '-' ? text_sign_bit(kind) : 0;
    const char *word = text + (*text == '-');
    const uint64_t infinity = text_infinity_bits(kind);
    uint64_t payload = 0;
    if (strcmp(word, "nan") == 0)
        payload = text_nan_bits(kind) ^ infinity;
    else if (strcmp(word, "inf") != 0 &&
             (strncmp(word, "nan:", 4) != 0 || !parse_digits(word + 4, 16, &payload) || !payload ||
              payload >= (infinity & (0 - infinity))))
        return false;
    *bits = sign | infinity | payload;
    return true;
}

static bool read_float(const text_line *line, const cJSON *json, const char *what, evr_kind kind,
                       uint64_t *bits)
{
    if (cJSON_IsString(json) && parse_non_finite(json->valuestring, kind, bits))
        return true;
    if (!cJSON_IsNumber(json))
        return TEXT_FAIL(line, "%s must be a number, \"nan\", \"inf\" or \"-inf\"", what);
    const float single = (float)json->valuedouble;
    if (kind == EVR_KIND_F32 ? isinf(single) : isinf(json->valuedouble))
        return TEXT_FAIL(line, "%s is too large for %s", what, evr_kind_name(kind));
    *bits = evr_bits_load(kind, kind == EVR_KIND_F32 ? (const void *)&single : &json->valuedouble);
    return true;
}

static bool reject_integer(const text_line *line, const char *what, const evr_enum *names)
{
    evr_buffer list = {0};
    for (size_t i = 0; names && i < names->value_count; i++)
        evr_buffer_printf(&list, "%s%s", i ? ", " : " or one of: ", names->values[i].name);
    text_line_blame(line, "%s must be a whole number%s", what, evr_buffer_text(&list));
    evr_buffer_free(&list);
    return false;
}

static bool read_integer(const text_line *line, const cJSON *json, const char *what, evr_kind kind,
                         const evr_enum *names, uint64_t *bits)
{
    bool negative;
    uint64_t magnitude;
    if (cJSON_IsNumber(json) && is_exact_integer(json->valuedouble)) {
        negative = json->valuedouble < 0;
        magnitude = (uint64_t)fabs(json->valuedouble);
    } else if (cJSON_IsNumber(json) && json->valuedouble == trunc(json->valuedouble)) {
        return TEXT_FAIL(line, "%s is 2^53 or more, which JSON rounds; put its digits in quotes",
                         what);
    } else if (cJSON_IsString(json)) {
        negative = *json->valuestring == '-';
        if (!parse_digits(json->valuestring + negative, 10, &magnitude))
            return reject_integer(line, what, names);
    } else {
        return reject_integer(line, what, names);
    }
    uint64_t most = UINT64_MAX >> (64 - 8 * evr_kind_size(kind));
    if (evr_kind_is_signed(kind))
        most = most / 2 + negative;
    else if (negative)
        most = 0;
    if (magnitude > most)
        return TEXT_FAIL(line, "%s is %s%" PRIu64 ", which does not fit %s", what,
                         negative ? "-" : "", magnitude, evr_kind_name(kind));
    *bits = negative ? 0 - magnitude : magnitude;
    return true;
}

bool text_read_number(const text_line *line, const cJSON *json, const char *what, evr_kind kind,
                      const evr_enum *names, uint64_t *bits)
{
    if (!json)
        return true;
    if (evr_kind_is_float(kind))
        return read_float(line, json, what, kind, bits);
    if (kind == EVR_KIND_BOOL) {
        *bits = cJSON_IsTrue(json) != 0;
        return cJSON_IsBool(json) || TEXT_FAIL(line, "%s must be true or false", what);
    }
    for (size_t i = 0; names && cJSON_IsString(json) && i < names->value_count; i++) {
        if (strcmp(names->values[i].name, json->valuestring) == 0) {
            *bits = (uint64_t)names->values[i].value;
            return true;
        }
    }
    return read_integer(line, json, what, kind, names, bits);
}

static const char *hex_of(const cJSON *json)
{
    const cJSON *only = cJSON_IsObject(json) ? json->child : NULL;
    const bool is_hex =
        only && !only->next && cJSON_IsString(only) && strcmp(only->string, "hex") == 0;
    return is_hex ? only->valuestring : NULL;
}

static int hex_digit(char c)
{
    return isdigit((unsigned char)c) ? c - '0' : tolower((unsigned char)c) - 'a' + 10;
}

bool text_read_bytes(text_line *line, const cJSON *json, const char *what, evr_bytes *bytes)
{
    if (!json)
        return true;
    if (cJSON_IsString(json)) {
        *bytes = evr_text_bytes(json->valuestring);
        return true;
    }
    const char *hex = hex_of(json);
    if (!hex)
        return TEXT_FAIL(line, "%s must be a string, or {\"hex\":\"00ff\"}", what);
    evr_buffer_clear(&line->bytes);
    for (; *hex; hex += 2) {
        if (!isxdigit((unsigned char)hex[0]) || !isxdigit((unsigned char)hex[1]))
            return TEXT_FAIL(line, "%s must have two hex digits for each byte", what);
        const uint8_t byte = (uint8_t)(hex_digit(hex[0]) << 4 | hex_digit(hex[1]));
        evr_buffer_add(&line->bytes, &byte, 1);
    }
    *bytes = (evr_bytes){(const uint8_t *)evr_buffer_text(&line->bytes), line->bytes.size};
    return !line->bytes.failed || EVR_FAIL_MEMORY(line->error);
}

bool text_read_name(text_line *line, const cJSON *json, const char **name)
{
    if (!json)
        return true;
    const char *what = json->string ? json->string : "a handler";
    evr_bytes bytes;
    if (!text_read_bytes(line, json, what, &bytes))
        return false;
    *name = (const char *)bytes.data;
    return (bytes.size <= EVR_NAME_MAX && strlen(*name) == bytes.size) ||
           TEXT_FAIL(line, "%s must be a name of at most %u bytes, none of them zero", what,
                     EVR_NAME_MAX);
}

bool text_take_count(const text_line *line, cJSON *object, const char *key, uint64_t most,
                     uint64_t *count)
{
    const cJSON *member = text_take(object, key);
    if (!text_read_number(line, member, key, EVR_KIND_U64, NULL, count))
        return false;
    return !member || *count <= most || TEXT_FAIL(line, "%s can be at most %" PRIu64, key, most);
}

bool text_take_flag(const text_line *line, cJSON *object, const char *key, bool *flag)
{
    uint64_t bits = *flag;
    const bool read =
        text_read_number(line, text_take(object, key), key, EVR_KIND_BOOL, NULL, &bits);
    *flag = bits;
    return read;
}

bool text_take_word(const text_line *line, cJSON *object, const char *key, const text_words *words,
                    int *value)
{
    const cJSON *member = text_take(object, key);
    if (!member ||
        (cJSON_IsString(member) && (*value = text_word_find(words, member->valuestring)) >= 0))
        return true;
    evr_buffer list = {0};
    for (size_t i = 0; i < words->count; i++)
        if (words->items[i])
            evr_buffer_printf(&list, "%s\"%s\"", list.size ? ", " : "", words->items[i]);
    text_line_blame(line, "%s must be one of: %s", key, evr_buffer_text(&list));
    evr_buffer_free(&list);
    return false;
}

evr_kind text_find_kind(const char *name, size_t length)
{
    for (evr_kind kind = EVR_KIND_I8; kind <= EVR_KIND_CASE; kind++)
        if (kind != EVR_KIND_STRUCT && strlen(evr_kind_name(kind)) == length &&
            memcmp(evr_kind_name(kind), name, length) == 0)
            return kind;
    return 0;
}

evr_kind text_guess_kind(const cJSON *json)
{
    if (cJSON_IsBool(json))
        return EVR_KIND_BOOL;
    if (cJSON_IsString(json) || cJSON_IsNull(json))
        return EVR_KIND_STRING;
    if (!cJSON_IsNumber(json))
        return hex_of(json) ? EVR_KIND_BLOB : 0;
    const double value = json->valuedouble;
    const bool is_minus_zero = value == 0 && signbit(value);
    /* A whole number that JSON has rounded is an error, unless no integer could hold it. */
    return value == trunc(value) && fabs(value) <= 0x1p64 && !is_minus_zero ? EVR_KIND_I64
                                                                            : EVR_KIND_F64;
}

evr_kind text_guess_number_kind(const cJSON *json)
{
    if (cJSON_IsString(json)) {
        const char *text = json->valuestring;
        if (strchr(text, 'n')) /* "nan" or "inf" */
            return EVR_KIND_F64;
        return *text == '-' ? EVR_KIND_I64 : EVR_KIND_U64;
    }
    if (!cJSON_IsArray(json))
        return evr_kind_is_number(text_guess_kind(json)) ? text_guess_kind(json) : EVR_KIND_I64;
    evr_kind widest = EVR_KIND_I64;
    const cJSON *item;
    cJSON_ArrayForEach (item, json) {
        const evr_kind kind = text_guess_number_kind(item);
        widest = kind > widest ? kind : widest;
    }
    return widest;
}
