/* Each parse_ function takes its place in the text, and returns the place after what it has read,
 * or NULL to give the line up. */
#include "tools/formats/text/plain_json.h"

#include <stdlib.h>

enum {
    VALUES_MAX = 1 << 16,
    /* A double holds such a number and its power of ten exactly, so dividing rounds only once. */
    DIGITS_MAX = 15
};

static inline char *skip_spaces(char *at)
{
    while (*at == ' ')
        at++;
    return at;
}

static inline char *parse_string(char *at, char **string)
{
    if (*at != '"')
        return NULL;
    *string = ++at;
    while ((signed char)*at >= ' ' && *at != '"' && *at != '\\')
        at++;
    if (*at != '"')
        return NULL;
    *at = '\0';
    return at + 1;
}

static inline char *parse_digits(char *at, uint64_t *digits)
{
    for (; *at >= '0' && *at <= '9'; at++)
        *digits = *digits * 10 + (uint64_t)(*at - '0');
    return at;
}

/* An exponent is left for the caller to stumble on. */
static inline char *parse_number(char *at, cJSON *value)
{
    static const double powers[DIGITS_MAX] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6, 1e7,
                                              1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};
    const bool is_negative = *at == '-';
    uint64_t digits = 0;
    char *const first = at + is_negative, *const point = parse_digits(first, &digits);
    char *const end = *point == '.' ? parse_digits(point + 1, &digits) : point;
    const ptrdiff_t decimals = end - point - (*point == '.');
    if (point == first || end == point + 1 || point - first + decimals > DIGITS_MAX)
        return NULL;
    const double magnitude = decimals ? (double)digits / powers[decimals] : (double)digits;
    value->type = cJSON_Number;
    value->valuedouble = is_negative ? -magnitude : magnitude;
    return end;
}

static char *parse_word(char *at, const char *word, int type, cJSON *value)
{
    value->type = type;
    return strncmp(at, word, strlen(word)) == 0 ? at + strlen(word) : NULL;
}

static char *parse_members(text_plain_json *room, char *at, cJSON *parent, int nesting);

static inline char *parse_value(text_plain_json *room, char *at, cJSON *value, int nesting)
{
    switch (*at) {
    case '"':
        value->type = cJSON_String;
        return parse_string(at, &value->valuestring);
    case '{':
    case '[':
        return parse_members(room, at, value, nesting + 1);
    case 't':
        return parse_word(at, "true", cJSON_True, value);
    case 'f':
        return parse_word(at, "false", cJSON_False, value);
    case 'n':
        return parse_word(at, "null", cJSON_NULL, value);
    default:
        return parse_number(at, value);
    }
}

static inline cJSON *add_value(text_plain_json *room)
{
    if (room->values.count == room->values.capacity)
        return NULL;
    cJSON *value = &room->values.items[room->values.count++];
    *value = (cJSON){0};
    return value;
}

static char *parse_members(text_plain_json *room, char *at, cJSON *parent, int nesting)
{
    const bool is_object = *at == '{';
    const char closing = is_object ? '}' : ']';
    parent->type = is_object ? cJSON_Object : cJSON_Array;
    if (nesting > TEXT_NESTING_MAX)
        return NULL;
    if (at[1] == closing)
        return at + 2;
    cJSON **link = &parent->child;
    do {
        cJSON *member = *link = add_value(room);
        if (!member)
            return NULL;
        link = &member->next;
        at = skip_spaces(at + 1);
        if (is_object) {
            at = parse_string(at, &member->string);
            if (!at || *at != ':')
                return NULL;
            at = skip_spaces(at + 1);
        }
        at = parse_value(room, at, member, nesting);
    } while (at && *at == ',');
    return at && *at == closing ? at + 1 : NULL;
}

cJSON *text_plain_json_parse(text_plain_json *room, evr_bytes line)
{
    /* The values point at each other, so they cannot move meanwhile. */
    const size_t most = line.size / 2 < VALUES_MAX ? line.size / 2 + 1 : VALUES_MAX;
    evr_buffer_clear(&room->text);
    evr_buffer_add(&room->text, line.data, line.size);
    evr_buffer_add(&room->text, "", 1);
    if (room->text.failed || !EVR_ARRAY_RESERVE(&room->values, most))
        return NULL;
    room->values.count = 0;
    char *const start = (char *)room->text.data, *const at = skip_spaces(start);
    cJSON *object = add_value(room);
    return *at == '{' && parse_members(room, at, object, 1) == start + line.size ? object : NULL;
}

void text_plain_json_free(text_plain_json *room)
{
    free(room->values.items);
    evr_buffer_free(&room->text);
}
