/* The fast path for parsing a line. Most are ASCII with no escapes, and have short numbers. Such a
 * line gets the tree that cJSON would give it, with no allocation for each value. */
#ifndef EVR_FORMATS_TEXT_PLAIN_JSON_H
#define EVR_FORMATS_TEXT_PLAIN_JSON_H

#include "base/buffer.h"

#include <cJSON.h>

enum {
    TEXT_NESTING_MAX = 40
};

/* Zero is empty. */
typedef struct text_plain_json {
    EVR_ARRAY(cJSON) values;
    evr_buffer text; /* a copy, in which the strings are terminated */
} text_plain_json;

/* An object that lasts until the next call; or NULL if the line is anything else, or is not plain,
 * or memory has run out. The tree has no `prev` or `valueint`. */
cJSON *text_plain_json_parse(text_plain_json *room, evr_bytes line);
void text_plain_json_free(text_plain_json *room);

#endif
