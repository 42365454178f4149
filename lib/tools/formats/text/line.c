#include "tools/formats/text/line.h"

#include "base/escape.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>

/* In a member's `type`, of which cJSON uses the ten lowest bits. */
enum {
    TAKEN = 1 << 16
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

/* What cJSON would accept and then misread, or would recurse into too far. */
static bool is_safe_to_parse(const text_line *line, const char *text)
{
    if (line->number == 1 && !strcmp(text, "SQLite format 3"))
        return TEXT_FAIL(line, "this is a SQLite file, not the text form; under a name that ends "
                               "in .evr, every command reads it as it is");
    if (strlen(text) != line->text.size || !evr_utf8_is_valid(evr_buffer_bytes(&line->text)))
        return TEXT_FAIL(line, "this is not UTF-8 text; save the file as UTF-8, and write other "
                               "bytes as {\"hex\":\"00ff\"}");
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

static bool read_text(text_line *line)
{
    evr_buffer_clear(&line->text);
    line->number++;
    for (int c; (c = getc_unlocked(line->in)) != EOF && c != '\n' && !line->text.failed;) {
        if (line->text.size == TEXT_LINE_MAX)
            return TEXT_FAIL(line, "the line is longer than %d MiB", TEXT_LINE_MAX >> 20);
        evr_buffer_add(&line->text, &(char){(char)c}, 1);
    }
    if (ferror(line->in))
        return EVR_FAIL(line->error, EVR_ERROR_IO, "%s: %s", line->file, strerror(errno));
    evr_buffer_text(&line->text);
    return !line->text.failed || EVR_FAIL_MEMORY(line->error);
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

bool text_line_next(text_line *line)
{
    static const char order_mark[] = "\xef\xbb\xbf";
    cJSON_Delete(line->json);
    line->json = NULL;
    while (!feof(line->in)) {
        if (!read_text(line))
            return false;
        const char *text = evr_buffer_text(&line->text);
        if (!is_safe_to_parse(line, text))
            return false;
        if (strncmp(text, order_mark, strlen(order_mark)) == 0)
            text += strlen(order_mark);
        if (text[strspn(text, " \t\r")])
            return parse(line, text);
    }
    return true;
}

void text_line_free(text_line *line)
{
    cJSON_Delete(line->json);
    evr_buffer_free(&line->text);
    evr_buffer_free(&line->bytes);
}

cJSON *text_take(cJSON *object, const char *key)
{
    cJSON *member = cJSON_GetObjectItemCaseSensitive(object, key);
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
        if (cJSON_GetObjectItemCaseSensitive(object, member->string) != member)
            return TEXT_FAIL(line, "\"%s\" is given twice", member->string);
        const bool is_input = cJSON_GetObjectItemCaseSensitive(object, "input");
        return TEXT_FAIL(line, "\"%s\" means nothing here%s", member->string,
                         is_input ? "; an input's fields go inside \"with\":{...}" : "");
    }
    return true;
}
