/* Turns JSON values into numbers, bytes and words, exactly or not at all.
 *
 * A NULL `json` succeeds and changes nothing, and `what` is for messages. */
#ifndef EVR_FORMATS_TEXT_READ_VALUE_H
#define EVR_FORMATS_TEXT_READ_VALUE_H

#include "tools/formats/text/line.h"
#include "tools/formats/text/words.h"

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

/* The widest kind among a read's results. */
evr_kind text_guess_number_kind(const cJSON *json);

#endif
