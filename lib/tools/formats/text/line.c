#include "tools/formats/text/line.h"

#include "base/escape.h"
#include "base/hash.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>

/* In a member's `type`, of which cJSON uses the ten lowest bits. */
enum {
    TAKEN = 1 << 16
};

enum {
    BLOCK_BYTES = 1 << 16
};

void text_line_blame(const text_line *line, const char *format, ...)
{
    char cause[sizeof line->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    evr_error_set(line->error, EVR_ERROR_FORMAT, "%s:%" PRIu64 ": %s", line->file, line->number,
                  cause);
}

static bool has_few_brackets(const char *text)
{
    int count = 0;
    for (const char *bracket = "{["; *bracket; bracket++)
        for (const char *at = text; count <= TEXT_NESTING_MAX && (at = strchr(at, *bracket)); at++)
            count++;
    return count <= TEXT_NESTING_MAX;
}

/* What cJSON would accept and then misread, or would recurse into too far. */
static bool is_safe_to_parse(const text_line *line, const char *text)
{
    if (line->number == 1 && !strcmp(text, "SQLite format 3"))
        return TEXT_FAIL(line, "this is a SQLite file, not the text form; under a name that ends "
                               "in .evr, every command reads it as it is");
    if (strlen(text) != line->text.size || !evr_utf8_is_valid(evr_buffer_bytes(&line->text)))
        return TEXT_FAIL(line, "this is not UTF-8 text; save the file as UTF-8, and write other "
                               "bytes as {\"hex\":\"00ff\"}");
    if (!strchr(text, '\\') && has_few_brackets(text))
        return true;
    bool quoted = false;
    int nesting = 0;
    for (const char *at = text; *at; at++) {
        if (*at == '"') {
            quoted = !quoted;
        } else if (!quoted) {
            nesting += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
            if (nesting > TEXT_NESTING_MAX)
                return TEXT_FAIL(line, "the JSON is nested more than %d deep", TEXT_NESTING_MAX);
        } else if (*at == '\\' && at[1] && *++at == 'u') {
            size_t digits = 0;
            while (digits < 4 && at[digits + 1] && strchr("0123456789abcdefABCDEF", at[digits + 1]))
                digits++;
            if (digits < 4)
                return TEXT_FAIL(line, "\\u must be followed by four hex digits");
            if (strncmp(at + 1, "0000", 4) == 0)
                return TEXT_FAIL(line, "a string cannot hold \\u0000; write {\"hex\":\"00\"}");
        }
    }
    return true;
}

/* False at the end of the file, or on failure. */
static bool has_more(text_line *line)
{
    evr_buffer *block = &line->block;
    if (line->block_used == block->size) {
        block->size = line->block_used = 0;
        if (evr_buffer_extend(block, BLOCK_BYTES))
            block->size = fread(block->data, 1, BLOCK_BYTES, line->in);
    }
    return line->block_used < block->size;
}

static bool read_text(text_line *line)
{
    evr_buffer_clear(&line->text);
    line->number++;
    for (const uint8_t *end = NULL; !end && !line->text.failed && has_more(line);) {
        const uint8_t *start = line->block.data + line->block_used;
        const size_t left = line->block.size - line->block_used;
        end = memchr(start, '\n', left);
        const size_t size = end ? (size_t)(end - start) : left;
        if (line->text.size + size > TEXT_LINE_MAX)
            return TEXT_FAIL(line, "the line is longer than %d MiB", TEXT_LINE_MAX >> 20);
        evr_buffer_add(&line->text, start, size);
        line->block_used += size + (end != NULL);
    }
    if (ferror_unlocked(line->in))
        return EVR_FAIL(line->error, EVR_ERROR_IO, "%s: %s", line->file, strerror(errno));
    return !(line->text.failed || line->block.failed) || EVR_FAIL_MEMORY(line->error);
}

static const char *advice_for(const char *text, const char *fault)
{
    const char *number = fault + (*fault == '-');
    if (strncasecmp(number, "nan", 3) == 0 || strncasecmp(number, "inf", 3) == 0)
        return "write \"nan\", \"inf\" or \"-inf\", in quotes";
    if (*fault == '#' || *fault == '/')
        return "JSON has no comments";
    if (strstr(text, ",}") || strstr(text, ",]") ||
        (*fault == ',' && !fault[strspn(fault, ", \r")]))
        return "remove the comma after the last item";
    return "each line must be one whole JSON object, with its keys and strings in double quotes";
}

static bool parse(text_line *line, const char *text)
{
    const char *end = text;
    line->json = cJSON_ParseWithOpts(text, &end, true);
    if (cJSON_IsObject(line->json))
        return true;
    if (line->json)
        return TEXT_FAIL(line, "this is not an object; each line must be one whole JSON object");
    return TEXT_FAIL(line, "not valid JSON at column %td; %s", end - text + 1,
                     advice_for(text, end));
}

static void give_back(cJSON *parent)
{
    for (cJSON *member = parent->child; member; member = member->next) {
        member->type &= ~TAKEN;
        if (member->child)
            give_back(member);
    }
}

static bool reuse(text_line *line, const text_kept_line *place)
{
    if (!place->json || place->size != line->text.size ||
        memcmp(place->text, line->text.data, place->size) != 0)
        return false;
    give_back(place->json);
    line->json = place->json;
    line->json_is_kept = true;
    return true;
}

/* A line's JSON is kept only the second time that it comes. Most come once, and freeing those at
 * once keeps the allocator's memory in the cache. */
static void keep(text_line *line, text_kept_line *place)
{
    cJSON_Delete(place->json);
    place->json = line->json;
    place->size = line->text.size;
    memcpy(place->text, line->text.data, place->size);
    line->json_is_kept = true;
}

static void drop_json(text_line *line)
{
    if (!line->json_is_kept)
        cJSON_Delete(line->json);
    line->json = NULL;
    line->json_is_kept = false;
}

bool text_line_next(text_line *line)
{
    static const char order_mark[] = "\xef\xbb\xbf";
    drop_json(line);
    if (!line->kept && !(line->kept = calloc(TEXT_KEPT_LINES, sizeof *line->kept)))
        return EVR_FAIL_MEMORY(line->error);
    while (line->block_used < line->block.size || !feof(line->in)) {
        if (!read_text(line))
            return false;
        const char *text = evr_buffer_text(&line->text);
        const uint64_t hash = evr_hash_bytes(0, text, line->text.size);
        text_kept_line *place = &line->kept[hash % TEXT_KEPT_LINES];
        if (reuse(line, place))
            return true;
        if (!is_safe_to_parse(line, text))
            return false;
        if (strncmp(text, order_mark, strlen(order_mark)) == 0)
            text += strlen(order_mark);
        if (!text[strspn(text, " \t\r")])
            continue;
        if (!parse(line, text))
            return false;
        if (place->last_hash == hash && line->text.size <= TEXT_KEPT_LINE_MAX)
            keep(line, place);
        place->last_hash = hash;
        return true;
    }
    return true;
}

void text_line_free(text_line *line)
{
    drop_json(line);
    for (size_t i = 0; line->kept && i < TEXT_KEPT_LINES; i++)
        cJSON_Delete(line->kept[i].json);
    free(line->kept);
    evr_buffer_free(&line->block);
    evr_buffer_free(&line->text);
    evr_buffer_free(&line->bytes);
}

cJSON *text_take(cJSON *object, const char *key)
{
    cJSON *member = text_find(object, key);
    if (member)
        member->type |= TAKEN;
    return member;
}

bool text_all_taken(const text_line *line, const cJSON *object)
{
    const cJSON *member;
    cJSON_ArrayForEach (member, object) {
        if (member->type & TAKEN)
            continue;
        if (text_find(object, member->string) != member)
            return TEXT_FAIL(line, "\"%s\" is given twice", member->string);
        const bool is_input = text_find(object, "input");
        return TEXT_FAIL(line, "\"%s\" means nothing here%s", member->string,
                         is_input ? "; an input's fields go inside \"with\":{...}" : "");
    }
    return true;
}
