/* Writes JSON as it goes. Every value takes a key, which is NULL in an array and at the top.
 *
 * Any bytes give valid JSON: a byte that is not UTF-8 is spelt as the four characters \xNN. Write
 * errors are left in the stream. */
#ifndef EVR_FORMATS_JSON_H
#define EVR_FORMATS_JSON_H

#include "base/buffer.h"

#include <stdio.h>

/* Start with {.out = stdout}. A newline follows each top-level value. */
typedef struct evr_json {
    FILE *out;
    unsigned indented_depth; /* this many levels get a line per member; 0 gives one line in all */
    unsigned depth;          /* at most 64 */
    uint64_t arrays;         /* a bit per open level */
    bool has_members;
} evr_json;

/* What --json uses. */
#define EVR_JSON_REPORT(stream) ((evr_json){.out = (stream), .indented_depth = 2})

void evr_json_object(evr_json *json, const char *key);
void evr_json_array(evr_json *json, const char *key);
void evr_json_end(evr_json *json);

void evr_json_null(evr_json *json, const char *key);
void evr_json_bool(evr_json *json, const char *key, bool value);

/* Every digit, as a bare number. */
void evr_json_int(evr_json *json, const char *key, int64_t value);
void evr_json_uint(evr_json *json, const char *key, uint64_t value);

/* Digits that read back to the same bits, or "NaN", "Infinity" or "-Infinity" as a string. */
void evr_json_double(evr_json *json, const char *key, double value);
void evr_json_float(evr_json *json, const char *key, float value);

/* NULL gives null. */
void evr_json_string(evr_json *json, const char *key, const char *text);
void evr_json_text(evr_json *json, const char *key, evr_bytes text);
void evr_json_hex(evr_json *json, const char *key, evr_bytes bytes);

/* A value that the caller formats, and vouches for. */
void evr_json_raw(evr_json *json, const char *key, const char *format, ...) EVR_PRINTF(3, 4);

#endif
