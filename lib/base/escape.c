#include "base/escape.h"

size_t evr_utf8_decode(evr_bytes text, uint32_t *code_point)
{
    static const uint32_t SMALLEST[] = {0, 0, 0x80, 0x800, 0x10000};
    /* By the first byte's high four bits. A continuation byte starts nothing. */
    static const uint8_t LENGTHS[] = {1, 1, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0, 2, 2, 3, 4};
    if (!text.size)
        return 0;
    const uint8_t lead = text.data[0];
    const size_t length = LENGTHS[lead >> 4];
    if (!length || length > text.size || lead > 0xf4)
        return 0;

    uint32_t point = length == 1 ? lead : lead & (0x7fu >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text.data[i] & 0xc0) != 0x80)
            return 0;
        point = point << 6 | (text.data[i] & 0x3fu);
    }
    if (point < SMALLEST[length] || point > 0x10ffff || (point >= 0xd800 && point <= 0xdfff))
        return 0;
    *code_point = point;
    return length;
}

bool evr_utf8_is_valid(evr_bytes text)
{
    for (uint64_t word; text.size >= sizeof word;
         text.data += sizeof word, text.size -= sizeof word) {
        memcpy(&word, text.data, sizeof word);
        if (word & 0x8080808080808080u) /* not all ASCII */
            break;
    }
    while (text.size && text.data[0] < 0x80)
        text = (evr_bytes){text.data + 1, text.size - 1};
    uint32_t point;
    for (size_t length; (length = evr_utf8_decode(text, &point)) != 0;)
        text = (evr_bytes){text.data + length, text.size - length};
    return text.size == 0;
}

bool evr_needs_escape(uint32_t point)
{
    static const struct {
        uint32_t first, last;
    } RANGES[] = {
        {0x00, 0x1f},       /* C0 controls */
        {0x7f, 0x9f},       /* delete and C1 controls */
        {0x61c, 0x61c},     /* Arabic letter mark */
        {0x200b, 0x200b},   /* zero-width space */
        {0x200e, 0x200f},   /* direction marks */
        {0x2028, 0x202e},   /* line separators, embeddings and overrides */
        {0x2060, 0x206f},   /* invisible operators and isolates */
        {0xfeff, 0xfeff},   /* byte order mark */
        {0xfff9, 0xfffb},   /* annotations */
        {0xfffe, 0xffff},   /* not characters, and refused by XML */
        {0xe0000, 0xe007f}, /* tags */
    };
    for (size_t i = 0; i < EVR_COUNT_OF(RANGES) && point >= RANGES[i].first; i++) {
        if (point <= RANGES[i].last)
            return true;
    }
    return false;
}

static void add_escaped_byte(evr_buffer *out, uint8_t byte)
{
    static const char PLAIN[] = "\n\r\t\"\\", SPELT[] = "nrt\"\\";
    const char *known = byte ? strchr(PLAIN, byte) : NULL;
    if (known)
        evr_buffer_printf(out, "\\%c", SPELT[known - PLAIN]);
    else
        evr_buffer_printf(out, "\\x%02x", byte);
}

static void escape(evr_buffer *out, evr_bytes text, bool quoted)
{
    size_t kept = 0;
    for (size_t at = quoted ? 0 : evr_printable_prefix(text); at < text.size;) {
        uint32_t point = 0;
        const size_t length = evr_utf8_decode((evr_bytes){text.data + at, text.size - at}, &point);
        if (length && !evr_needs_escape(point) && !(quoted && (point == '"' || point == '\\'))) {
            at += length;
            continue;
        }
        evr_buffer_add(out, text.data + kept, at - kept);
        if (length > 1)
            evr_buffer_printf(out, "\\u{%x}", point);
        else
            add_escaped_byte(out, text.data[at]);
        kept = at += length ? length : 1;
    }
    if (kept < text.size)
        evr_buffer_add(out, text.data + kept, text.size - kept);
}

void evr_escape(evr_buffer *out, evr_bytes text)
{
    escape(out, text, false);
}

void evr_escape_text(evr_buffer *out, const char *text)
{
    escape(out, evr_text_bytes(text), false);
}

void evr_escape_quoted(evr_buffer *out, evr_bytes text)
{
    evr_buffer_add_text(out, "\"");
    escape(out, text, true);
    evr_buffer_add_text(out, "\"");
}

void evr_escape_hex(evr_buffer *out, evr_bytes bytes)
{
    static const char DIGITS[] = "0123456789abcdef";
    for (size_t i = 0; i < bytes.size && !out->failed; i++)
        evr_buffer_add(out, (char[]){DIGITS[bytes.data[i] >> 4], DIGITS[bytes.data[i] & 15]}, 2);
}

void evr_add_lines(evr_buffer *out, const char *prefix, evr_bytes text)
{
    for (size_t at = 0; at < text.size;) {
        const uint8_t *line = text.data + at, *end = memchr(line, '\n', text.size - at);
        const size_t size = end ? (size_t)(end - line) : text.size - at;
        evr_buffer_add_text(out, size ? prefix : "");
        evr_escape(out, (evr_bytes){line, size});
        evr_buffer_add_text(out, "\n");
        at += size + 1;
    }
}
