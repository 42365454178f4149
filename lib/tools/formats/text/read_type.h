/* Type declarations, and payloads of those types. Whoever gets a layout destroys it. */
#ifndef EVR_FORMATS_TEXT_READ_TYPE_H
#define EVR_FORMATS_TEXT_READ_TYPE_H

#include "tools/formats/text/read_value.h"

/* From a "type" line's "fields", which may be NULL. */
evr_layout *text_read_layout(text_line *line, const char *name, bool partial, cJSON *fields);

/* For an input whose type is not declared: a leaf for each value in `with`, which may be NULL. */
evr_layout *text_guess_layout(text_line *line, const char *name, const cJSON *with);

/* Fills `wire`. A field that is left out is zero. */
bool text_read_payload(text_line *line, const evr_layout *layout, const cJSON *with,
                       evr_buffer *wire);

/* Sets one leaf of a payload that evr_compose_begin has started. */
bool text_read_leaf(text_line *line, const evr_layout *layout, const evr_leaf *leaf,
                    const cJSON *json, evr_buffer *wire);

#endif
