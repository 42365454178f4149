/* Untrusted bytes as text that is safe on a terminal.
 *
 * Valid UTF-8 is kept. Newline, return and tab become \n, \r and \t; other ASCII controls and
 * invalid bytes \xNN; C1 controls, line separators, and marks that reorder or hide text \u{N}. */
#ifndef EVR_BASE_ESCAPE_H
#define EVR_BASE_ESCAPE_H

#include "base/buffer.h"

#include <string.h>

/* The text without its terminator. NULL gives no bytes. */
static inline evr_bytes evr_text_bytes(const char *text)
{
    return (evr_bytes){(const uint8_t *)text, text ? strlen(text) : 0};
}

/* How many bytes at the start are ASCII with no controls. Most text is nothing else. */
static inline size_t evr_printable_prefix(evr_bytes text)
{
    size_t size = 0;
    while (size < text.size && text.data[size] >= ' ' && text.data[size] < 0x7f)
        size++;
    return size;
}

/* The length of the character that starts `text`, or 0 when it is empty or not valid UTF-8. */
size_t evr_utf8_decode(evr_bytes text, uint32_t *code_point);
bool evr_utf8_is_valid(evr_bytes text);

bool evr_needs_escape(uint32_t point);

/* For names and paths: quotes and backslashes stay as they are, so escaping twice is harmless. */
void evr_escape(evr_buffer *out, evr_bytes text);
void evr_escape_text(evr_buffer *out, const char *text);

/* For values: in double quotes, with \" and \\ too, so different bytes never look the same. */
void evr_escape_quoted(evr_buffer *out, evr_bytes text);

/* Two lower-case digits for each byte. */
void evr_escape_hex(evr_buffer *out, evr_bytes bytes);

/* Adds each line of untrusted text, escaped, with `prefix` before it unless it is empty. */
void evr_add_lines(evr_buffer *out, const char *prefix, evr_bytes text);

#endif
