/* A recording's rows as JSON, in one form for every command. */
#ifndef EVR_FORMATS_RECORD_JSON_H
#define EVR_FORMATS_RECORD_JSON_H

#include "store/recording.h"
#include "tools/formats/json.h"

/* An enum is its enumerator if it has one, a blob is hex, and what is not stored is null. */
void evr_json_leaf(evr_json *json, const char *key, const evr_layout *layout, const evr_leaf *leaf,
                   evr_bytes wire);
void evr_json_number(evr_json *json, const char *key, evr_kind kind, uint64_t bits);

/* An object with a member for each leaf, such as "at.x". */
void evr_json_payload(evr_json *json, const char *key, const evr_layout *layout, evr_bytes wire);

/* Name 0 and id 0 are null. */
void evr_json_name(evr_json *json, const char *key, evr_recording *recording, evr_name_id name);
void evr_json_id(evr_json *json, const char *key, uint64_t id);

/* Null unless it is known and the recording has timings. */
void evr_json_time(evr_json *json, const char *key, const evr_recording *recording, bool is_known,
                   int64_t time_ns);

/* These add members to an object that the caller has opened. An event's are the columns of the
 * events view, "fields" and "calls". */
void evr_json_event_members(evr_json *json, evr_recording *recording,
                            const evr_stored_event *event);
void evr_json_call_members(evr_json *json, evr_recording *recording, const evr_stored_call *call);

#endif
