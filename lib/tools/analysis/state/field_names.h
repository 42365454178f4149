/* What people call a field of the state.
 *
 * Its full name is that of its check or read, and then its path: `state.ball.dy`, `score`. A field
 * of a struct may also be given by its path alone, as a divergence report prints it. */
#ifndef EVR_ANALYSIS_STATE_FIELD_NAMES_H
#define EVR_ANALYSIS_STATE_FIELD_NAMES_H

#include "tools/analysis/state/samples.h"
#include "tools/analysis/suggestion.h"

/* The full name, not escaped. */
void evr_add_field_name(evr_buffer *out, evr_recording *recording, evr_state_key key,
                        const char *path);

/* " (thread ai)", escaped, or nothing for the logic thread. */
void evr_say_key_thread(evr_buffer *out, evr_recording *recording, evr_state_key key);

/* The rest of a glob whose start matches the name of a check or read; NULL if none does. */
const char *evr_path_after_name(const char *glob, const char *name);

/* Visits each value of a check or read that a glob names, or that lies in what it names, as
 * evr_part_each_value does. `path` starts empty. */
bool evr_select_values(const char *glob, const char *name, const evr_part *now,
                       const evr_part *before, evr_buffer *path, evr_part_visitor visit,
                       void *context);

/* Offers the names of checks and reads, and the paths of checked structs. */
void evr_offer_field_names(evr_recording *recording, evr_suggestion *suggestion);

/* NULL unless the type is that of a checked struct. */
const evr_layout *evr_checked_layout(evr_recording *recording, evr_type_id id);

#endif
