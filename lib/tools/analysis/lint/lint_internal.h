/* What lint.c and the rules share. */
#ifndef EVR_ANALYSIS_LINT_LINT_INTERNAL_H
#define EVR_ANALYSIS_LINT_LINT_INTERNAL_H

#include "base/map.h"
#include "store/trace.h"
#include "tools/analysis/lint/lint.h"

typedef struct evr_linter {
    evr_recording *recording;
    const evr_trace *trace; /* while records are being visited */
    const evr_run *run;
    evr_lint_options options; /* with the defaults filled in */
    evr_lint_findings *findings;
    uint64_t newest_event;
    evr_map open_streams;                       /* by thread, how many it is in */
    evr_buffer message;                         /* for the rule that is reporting to write */
    evr_map finding_by_subject[EVR_LINT_RULES]; /* an index in `findings`, plus 1 */
} evr_linter;

/* The code of one rule. `state` is `state_size` bytes that start as zero. Any function may be NULL,
 * and the ones with a result return false when memory runs out. */
typedef struct evr_lint_detector {
    unsigned kinds; /* the records that `visit` wants: 1u << evr_record_kind for each */
    size_t state_size;
    bool (*visit)(evr_linter *linter, void *state, const evr_record *record);
    /* A rule that wants CALLs must have this. It may get it in place of the CALLs and the END of a
     * delivery that holds nothing else, on the logic thread and before any zone. */
    bool (*visit_calls)(void *state, const evr_stored_event *event);
    bool (*finish)(evr_linter *linter, void *state);
    void (*free_state)(void *state);
} evr_lint_detector;

extern const evr_lint_detector evr_lint_loops, evr_lint_storms, evr_lint_unheard,
    evr_lint_never_called, evr_lint_growing_queues, evr_lint_slow_frames, evr_lint_failed_calls,
    evr_lint_no_checks, evr_lint_unnamed_threads, evr_lint_shared_names;

/* Whether a replay compares what the thread does at the record that is being visited. */
static inline bool evr_linter_is_in_stream(const evr_linter *linter, uint32_t thread)
{
    return !thread || evr_map_get(&linter->open_streams, thread);
}

static inline evr_lint_finding evr_lint_at_event(evr_lint_rule rule, const evr_stored_event *event)
{
    return (evr_lint_finding){
        .rule = rule, .event = event->id, .frame = event->frame, .site = event->site};
}

static inline evr_lint_finding evr_lint_at_mark(evr_lint_rule rule, const evr_record *mark)
{
    return (evr_lint_finding){
        .rule = rule, .event = mark->cause.event, .frame = mark->frame, .site = mark->site};
}

/* A subject is any number by which a rule tells its findings apart, such as a type or a bus. If the
 * rule has already reported this one, this counts it again and returns true. */
bool evr_linter_repeats(evr_linter *linter, evr_lint_rule rule, uint64_t subject);

/* Adds a finding with `linter->message`, which it empties. An event of 0 becomes the nearest. */
bool evr_linter_report(evr_linter *linter, uint64_t subject, evr_lint_finding finding);

/* Fills in the findings' `unrecorded`. */
bool evr_lint_list_unrecorded(evr_linter *linter);

/* Appends a type's name to the message. */
void evr_linter_say_type(evr_linter *linter, evr_type_id type);

#endif
