/* Values, payloads and type declarations as JSON that reads back to the same bits. */
#ifndef EVR_FORMATS_TEXT_WRITE_VALUE_H
#define EVR_FORMATS_TEXT_WRITE_VALUE_H

#include "store/rows.h"

/* A string, or {"hex":"..."} for what is not readable text. */
void text_write_bytes(evr_buffer *out, evr_bytes bytes);
void text_write_name(evr_buffer *out, const char *name);

/* `,"key":name` */
void text_write_member(evr_buffer *out, const char *key, const char *name);

/* `bits` are as evr_wire_bits gives them. `names` may be NULL. */
void text_write_number(evr_buffer *out, evr_kind kind, const evr_enum *names, uint64_t bits);
void text_write_leaf(evr_buffer *out, const evr_layout *layout, const evr_leaf *leaf,
                     evr_bytes wire);

/* `,"key":{...}` with the stored leaves that have none of the `omitted` flags, if there are any. */
void text_write_fields(evr_buffer *out, const char *key, const evr_layout *layout, evr_bytes wire,
                       unsigned omitted);

/* A whole line. Fails for a name that cannot be a JSON key. */
bool text_write_type(evr_buffer *out, const evr_type_info *type, evr_error *error);

#endif
