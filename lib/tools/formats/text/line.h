/* Reading the text a line at a time, and taking a line's members one by one. */
#ifndef EVR_FORMATS_TEXT_LINE_H
#define EVR_FORMATS_TEXT_LINE_H

#include "base/buffer.h"

#include <cJSON.h>
#include <stdio.h>

enum {
    TEXT_LINE_MAX = 32 << 20, /* the largest payload fits, even as an array of bools */
    TEXT_NESTING_MAX = 40,
    TEXT_KEPT_LINES = 256,
    TEXT_KEPT_LINE_MAX = 248
};

/* Swaps and deliveries repeat the same few lines, so a recent line is not parsed again. */
typedef struct text_kept_line {
    uint64_t last_hash; /* of the last line that was parsed, of those that belong here */
    cJSON *json;
    size_t size;
    char text[TEXT_KEPT_LINE_MAX];
} text_kept_line;

typedef struct text_line {
    FILE *in;
    const char *file;
    evr_error *error;
    uint64_t number;
    cJSON *json; /* an object, or NULL after the last line */
    bool json_is_kept;
    text_kept_line *kept; /* TEXT_KEPT_LINES of them, by hash */
    evr_buffer block;     /* of the file */
    size_t block_used;
    evr_buffer text;
    evr_buffer bytes; /* the last {"hex":...} that was decoded */
} text_line;

/* Moves to the next line that is not blank, which ends the life of the last one's JSON. Every
 * function that takes a line returns false, or NULL, after setting its error. */
bool text_line_next(text_line *line);
void text_line_free(text_line *line);

/* Sets the error, with the file and line in front. */
void text_line_blame(const text_line *line, const char *format, ...) EVR_PRINTF(2, 3);
#define TEXT_FAIL(...) evr_false_((text_line_blame(__VA_ARGS__), 0))

/* An object's first member with that key, or NULL. Most that are looked for are absent, so this
 * compares first letters before it calls anything. */
static inline cJSON *text_find(const cJSON *object, const char *key)
{
    for (cJSON *member = object ? object->child : NULL; member && member->string;
         member = member->next)
        if (*member->string == *key && strcmp(member->string, key) == 0)
            return member;
    return NULL;
}

/* A member that the reader understands, or NULL. Once all are taken, text_all_taken rejects any
 * other key, and any key given twice. */
cJSON *text_take(cJSON *object, const char *key);
bool text_all_taken(const text_line *line, const cJSON *object);

#endif
