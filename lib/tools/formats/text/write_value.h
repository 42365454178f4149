/* The parts of a line of the text form: values, payloads and type declarations, as JSON that reads
 * back to the same bits. `json` comes from text_json, and keys are as for tools/formats/json.h. */
#ifndef EVR_FORMATS_TEXT_WRITE_VALUE_H
#define EVR_FORMATS_TEXT_WRITE_VALUE_H

#include "tools/formats/record_json.h"

static inline evr_json text_json(evr_buffer *out)
{
    return (evr_json){.buffer = out, .is_text_form = true};
}

/* These open and close the object of a line at that depth. */
void text_begin_line(evr_json *json, uint32_t depth);
void text_end_line(evr_json *json, uint32_t depth);

/* A string, or {"hex":"..."} for what is not readable text. */
void text_write_bytes(evr_json *json, const char *key, evr_bytes bytes);
void text_write_name(evr_json *json, const char *key, const char *name);

/* A string for what JSON cannot hold exactly: an infinity, a NaN, or an integer from 2^53 on. */
void text_write_number(evr_json *json, const char *key, evr_kind kind, uint64_t bits);

/* Writes nothing if the count is the one that a reader assumes. */
void text_write_count(evr_json *json, const char *key, uint64_t count, uint64_t assumed);

/* Those spellings, for evr_json_leaf. */
extern const evr_json_spelling text_spelling;

/* "with": the stored leaves that have none of the `omitted` flags, if there are any. */
void text_write_fields(evr_json *json, const evr_layout *layout, evr_bytes wire, unsigned omitted);

/* A whole line. Fails for a name that cannot be a JSON key. */
bool text_write_type(evr_json *json, const evr_type_info *type, evr_error *error);

#endif
