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

void evr_csv_add_text(evr_buffer *out, evr_bytes text)
{
    static const char formula_starts[] = "=+-@\t\r";
    if (!text.data)
        return;
    const bool quoted = needs_quotes(text);
    if (quoted)
        evr_buffer_add_text(out, "\"");
    if (text.size && memchr(formula_starts, text.data[0], sizeof formula_starts - 1))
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
