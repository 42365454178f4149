/* Reading the text a line at a time, and taking a line's members one by one. */
#ifndef EVR_FORMATS_TEXT_LINE_H
#define EVR_FORMATS_TEXT_LINE_H

#include "tools/formats/text/words.h"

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
    evr_buffer bytes;
} text_line;

/* Moves to the next line that is not blank. */
bool text_line_next(text_line *line);
void text_line_free(text_line *line);

/* Sets the error, with the file and line in front. */
void text_line_blame(const text_line *line, const char *format, ...) EVR_PRINTF(2, 3);
#define TEXT_FAIL(...) evr_false_((text_line_blame(__VA_ARGS__), 0))

/* A member that the reader understands, or NULL. Once all are taken, text_all_taken rejects any
 * other key, and any key given twice. */
cJSON *text_take(cJSON *object, const char *key);
bool text_all_taken(const text_line *line, const cJSON *object);

/* In the rest, a NULL `json` succeeds and changes nothing, and `what` is for messages. */

/* Gives evr_wire_bits's form. `names` may be NULL. */
bool text_read_number(const text_line *line, const cJSON *json, const char *what, evr_kind kind,
                      const evr_enum *names, uint64_t *bits);

/* The bytes last until the next call of these two. */
bool text_read_bytes(text_line *line, const cJSON *json, const char *what, evr_bytes *bytes);
bool text_read_name(text_line *line, const cJSON *json, const char **name);

/* These take a member, and read it if it is there. */
bool text_take_count(const text_line *line, cJSON *object, const char *key, uint64_t most,
                     uint64_t *count);
bool text_take_flag(const text_line *line, cJSON *object, const char *key, bool *flag);
bool text_take_word(const text_line *line, cJSON *object, const char *key, const text_words *words,
                    int *value);

/* The kind that evr_kind_name spells with these bytes, or 0. */
evr_kind text_find_kind(const char *name, size_t length);

/* The kind that holds a value, when nothing declares one; 0 for an array or a struct. */
evr_kind text_guess_kind(const cJSON *json);

#endif
