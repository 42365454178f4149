/* Reading the text a line at a time, and taking a line's members one by one. */
#ifndef EVR_FORMATS_TEXT_LINE_H
#define EVR_FORMATS_TEXT_LINE_H

#include "tools/formats/text/plain_json.h"

#include <stdio.h>

enum {
    TEXT_LINE_MAX = 32 << 20 /* the largest payload fits, even as an array of bools */
};

/* In a member's `type`, of which cJSON uses the ten lowest bits. */
enum {
    TEXT_TAKEN = 1 << 16
};

typedef struct text_line {
    FILE *in;
    const char *file;
    evr_error *error;
    uint64_t number;
    cJSON *json;    /* an object, or NULL after the last line */
    bool owns_json; /* otherwise it lies in `plain` */
    text_plain_json plain;
    evr_buffer block; /* of the file */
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
static inline cJSON *text_take(cJSON *object, const char *key)
{
    cJSON *member = text_find(object, key);
    if (member)
        member->type |= TEXT_TAKEN;
    return member;
}

bool text_all_taken(const text_line *line, const cJSON *object);

#endif
