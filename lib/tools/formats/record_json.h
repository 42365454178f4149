/* A recording's records and their parts as JSON, in one form for every command. */
#ifndef EVR_FORMATS_RECORD_JSON_H
#define EVR_FORMATS_RECORD_JSON_H

#include "store/recording.h"
#include "tools/formats/json.h"

/* How each sort of value is written. The text form has a spelling of its own. */
typedef struct evr_json_spelling {
    void (*number)(evr_json *json, const char *key, evr_kind kind, uint64_t bits);
    void (*text)(evr_json *json, const char *key, evr_bytes text);
    void (*blob)(evr_json *json, const char *key, evr_bytes bytes);
    bool omits_unstored;
    unsigned omitted_flags; /* fields with any of these are left out */
} evr_json_spelling;

/* As json.h writes them, with a blob in hex. */
extern const evr_json_spelling evr_report_spelling;

/* An enum is its enumerator if it has one, and what is not stored is null. */
void evr_json_leaf(evr_json *json, const char *key, const evr_layout *layout, const evr_leaf *leaf,
                   evr_bytes wire, const evr_json_spelling *spelling);

/* An object with a member, such as "at.x", for each leaf that evr_json_has_leaf accepts. */
void evr_json_fields(evr_json *json, const char *key, const evr_layout *layout, evr_bytes wire,
                     const evr_json_spelling *spelling);
bool evr_json_has_leaf(const evr_layout *layout, const evr_leaf *leaf, evr_bytes wire,
                       const evr_json_spelling *spelling);

/* A list is an array. An optional or a case is null or its element, which stands in an array too if
 * it could itself be null. */
bool evr_json_brackets_element(const evr_leaf *container);

/* Name 0 and id 0 are null. */
void evr_json_name(evr_json *json, const char *key, evr_recording *recording, evr_name_id name);
void evr_json_id(evr_json *json, const char *key, uint64_t id);

/* Null unless it is known and the recording has timings. */
void evr_json_time(evr_json *json, const char *key, const evr_recording *recording, bool is_known,
                   int64_t time_ns);

/* Each writes one object, as `evr dump --json` lists them. The record is not an END or a FRAME. */
void evr_json_record(evr_json *json, evr_recording *recording, const evr_record *record);
void evr_json_frame(evr_json *json, evr_recording *recording, const evr_stored_frame *frame);

/* The rest add members to an object that the caller has opened. */

/* The columns of the events view, its threads' names and its job, "fields" and "calls". */
void evr_json_event_members(evr_json *json, evr_recording *recording,
                            const evr_stored_event *event);

/* "site", "cause_event" and "cause_handler" */
void evr_json_site_and_cause(evr_json *json, evr_recording *recording, evr_name_id site,
                             evr_cause cause);

/* "live", "complete", "incomplete_because" and "ending" */
void evr_json_ending_members(evr_json *json, evr_recording *recording);

/* The member "stretch", if the run has one. */
void evr_json_stretch(evr_json *json, const evr_run *run);

#endif
