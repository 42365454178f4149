/* Reading the text a line at a time, and taking a line's members one by one. */
#ifndef EVR_FORMATS_TEXT_LINE_H
#define EVR_FORMATS_TEXT_LINE_H

#include "base/buffer.h"

#include <cJSON.h>
#include <stdio.h>

enum {
    TEXT_LINE_MAX = 32 << 20, /* the largest payload fits, even as an array of bools */
    TEXT_NESTING_MAX = 40
};

typedef struct text_line {
    FILE *in;
    const char *file;
    evr_error *error;
    uint64_t number;
    cJSON *json; /* an object, or NULL after the last line */
    evr_buffer text;
    evr_buffer bytes; /* the last {"hex":...} that was decoded */
} text_line;

/* Moves to the next line that is not blank, and frees the last one's JSON. Every function that
 * takes a line returns false, or NULL, after setting its error. */
bool text_line_next(text_line *line);
void text_line_free(text_line *line);

/* Sets the error, with the file and line in front. */
void text_line_blame(const text_line *line, const char *format, ...) EVR_PRINTF(2, 3);
#define TEXT_FAIL(...) evr_false_((text_line_blame(__VA_ARGS__), 0))

/* A member that the reader understands, or NULL. Once all are taken, text_all_taken rejects any
 * other key, and any key given twice. */
cJSON *text_take(cJSON *object, const char *key);
bool text_all_taken(const text_line *line, const cJSON *object);

#endif
