/* For comparing ASCII text whatever its case and the locale. */
#ifndef EVR_BASE_LOWER_CASE_H
#define EVR_BASE_LOWER_CASE_H

#include <stddef.h>

/* Copies as much as fits before a terminator, and returns its length. */
static inline size_t evr_copy_lower_case(char *out, size_t capacity, const char *text)
{
    size_t length = 0;
    for (; *text && length + 1 < capacity; text++)
        out[length++] = (char)(*text >= 'A' && *text <= 'Z' ? *text - 'A' + 'a' : *text);
    out[length] = '\0';
    return length;
}

#endif
