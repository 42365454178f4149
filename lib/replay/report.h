/* Putting a finding into words. */
#ifndef EVR_REPLAY_REPORT_H
#define EVR_REPLAY_REPORT_H

#include "replay/channel.h"
#include "store/recording.h"
#include "types/compare.h"

/* Sets an array of text, escaped and cut to fit. The arguments may point into it. */
#define EVR_SET_TEXT(array, ...) evr_text_set(array, sizeof(array), __VA_ARGS__)
void evr_text_set(char *text, size_t capacity, const char *format, ...) EVR_PRINTF(3, 4);

/* Adds a name to a list such as "a, b", unless it is there. */
#define EVR_LIST_NAME(array, name) evr_text_list(array, sizeof(array), name)

/* Adds the fields that are paired in that way to such a list, each as Type.field. */
void evr_list_fields(char list[EVR_FINDING_TEXT], const char *type, const evr_plan *plan,
                     evr_pairing pairing);
void evr_text_list(char *list, size_t capacity, const char *name);

/* "a call to on_hit", "event Hit", "the end of the frame" */
void evr_record_describe(evr_buffer *out, evr_record_kind kind, evr_span span, const char *subject);

/* What to try when a program takes another path than it did when recorded. */
extern const char evr_hint_path[];

/* Starts a finding at the place where the replay is. */
void evr_finding_begin(evr_finding *finding, evr_finding_kind kind, const evr_channel *channel);

/* Fills in the verdict from the rest. Without a recording, the report has no history. */
void evr_report_write(evr_finding *finding, const evr_channel *channel, evr_recording *recording);

/* A whole finding for a replay that could not begin. */
void evr_finding_refuse(evr_finding *finding, const char *reason);

#endif
