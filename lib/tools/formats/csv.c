#include "tools/formats/csv.h"

#include "base/escape.h"

static bool is_verbatim(uint8_t byte)
{
    return byte == '"' || byte == '\n' || byte == '\r' || byte == '\t';
}

/* Some locales' spreadsheets part cells at semicolons, which would expose a formula after one. */
static bool needs_quotes(evr_bytes text)
{
    for (size_t i = 0; i < text.size; i++)
        if (is_verbatim(text.data[i]) || text.data[i] == ',' || text.data[i] == ';')
            return true;
    return !text.size;
}

/* Most cells are names, which need neither quotes nor escapes. */
static bool is_plain(evr_bytes text)
{
    for (size_t i = 0; i < text.size; i++) {
        const uint8_t byte = text.data[i];
        if (byte < ' ' || byte >= 0x7f || byte == '"' || byte == ',' || byte == ';')
            return false;
    }
    return text.size;
}

static bool starts_formula(uint8_t byte)
{
    return byte == '=' || byte == '+' || byte == '-' || byte == '@' || byte == '\t' || byte == '\r';
}

void evr_csv_add_text(evr_buffer *out, evr_bytes text)
{
    if (!text.data)
        return;
    if (is_plain(text) && !starts_formula(text.data[0])) {
        evr_buffer_add(out, text.data, text.size);
        return;
    }
    const bool quoted = needs_quotes(text);
    if (quoted)
        evr_buffer_add_text(out, "\"");
    if (text.size && starts_formula(text.data[0]))
        evr_buffer_add_text(out, "'");
    size_t start = 0;
    for (size_t at = 0; quoted && at < text.size; at++) {
        if (!is_verbatim(text.data[at]))
            continue;
        evr_escape(out, (evr_bytes){text.data + start, at - start});
        evr_buffer_add(out, &text.data[at], 1);
        if (text.data[at] == '"')
            evr_buffer_add_text(out, "\"");
        start = at + 1;
    }
    evr_escape(out, (evr_bytes){text.data + start, text.size - start});
    if (quoted)
        evr_buffer_add_text(out, "\"");
}
