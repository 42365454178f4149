/* What the two reports of `evr state` share. */
#ifndef EVR_REPORTS_STATE_PARTS_H
#define EVR_REPORTS_STATE_PARTS_H

#include "tools/analysis/state/field_names.h"
#include "tools/formats/json.h"

/* Null for a part that is not there. */
void evr_json_part(evr_json *json, const char *key, const evr_part *part);

/* Adds "field", "name", "path", "kind" and "thread" to an object. */
void evr_json_field_members(evr_json *json, evr_recording *recording, evr_state_key key,
                            const char *path);

/* The full name and the thread, escaped. */
void evr_say_field(evr_buffer *out, evr_recording *recording, evr_state_key key, const char *path);

/* Fails with why nothing up to that frame has the field. */
bool evr_refuse_field(evr_recording *recording, const char *field, uint64_t frame,
                      evr_error *error);

#endif
