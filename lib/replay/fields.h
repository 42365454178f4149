/* Putting into words how two payloads differ. */
#ifndef EVR_REPLAY_FIELDS_H
#define EVR_REPLAY_FIELDS_H

#include "replay/channel.h"
#include "types/difference.h"

enum {
    EVR_VALUE_SHOWN = 200, /* bytes */
    EVR_FIELDS_NAMED = 6
};

/* " in x, y and 3 more". `count` may be more than the EVR_FIELDS_NAMED that are given. */
void evr_fields_list(evr_buffer *out, const evr_difference *differences, size_t count);

/* As evr_print_difference_value. But two long texts look alike when they are cut short, so each is
 * shown from just before they part. */
void evr_fields_print_value(evr_buffer *out, const evr_difference *difference,
                            evr_payload_side side, size_t limit);

/* Sets the finding's field, and both its values. */
void evr_fields_show(evr_finding *finding, const evr_difference *difference);

/* NULL when the values suggest no cause. */
const char *evr_fields_hint(const evr_difference *difference);
void evr_fields_hint_at_change(evr_finding *finding, const evr_plan *plan, const evr_pair *changed);

#endif
