/* Making a finding: its place, its hint, its gaps, and the result that follows from them. */
#ifndef EVR_REPLAY_FINDING_H
#define EVR_REPLAY_FINDING_H

#include "replay/channel.h"
#include "replay/text.h"
#include "types/compare.h"

/* Adds the fields that are paired in that way to a list such as "a, b", each as Type.field. */
void evr_list_fields(char *list, size_t capacity, const char *type, const evr_plan *plan,
                     evr_pairing pairing);

/* "a call to on_hit", "event Hit", "the end of the frame" */
void evr_record_describe(evr_buffer *out, evr_record_kind kind, evr_span span, const char *subject);

/* Starts a finding at the place where the replay is. */
void evr_finding_begin(evr_finding *finding, evr_finding_kind kind, const evr_channel *channel,
                       uint32_t stream);

/* Adds the stack that the program left for that signal, or with 0 for a hang, and places the
 * finding there. */
void evr_finding_add_stack(evr_finding *finding, const evr_channel *channel, int signal_number);

/* A whole finding for a replay that could not begin. */
void evr_finding_refuse(evr_finding *finding, const char *reason);

typedef enum evr_difference_kind {
    EVR_DIFFERS_IN_VALUE,
    EVR_DIFFERS_IN_PATH, /* it made other events, checks or reads */
    EVR_DIFFERS_IN_CALLS /* in what only a strict replay compares */
} evr_difference_kind;

/* Sets the hint that fits the difference, and whether the executable is the recorded one. */
void evr_finding_hint(evr_finding *finding, evr_difference_kind kind);

/* Adds the counts and the gaps, and decides the result. `run` may be NULL. A finding with no fault
 * may be settled again, once more is known. */
void evr_finding_settle(evr_finding *finding, const evr_channel *channel, const evr_run *run);

/* Whether a match's summary says that the recorded run failed in some way. */
bool evr_finding_names_ending(const evr_finding *finding);

/* "matched", "diverged" */
const char *evr_finding_heading(evr_finding_kind kind);

/* For a posted event that nothing but its own call can have computed. `site` may be empty. */
void evr_finding_hint_at_post(evr_finding *finding, const char *site);

#endif
