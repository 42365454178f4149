/* Finds what is probably a mistake in how a program uses its events. */
#ifndef EVR_ANALYSIS_LINT_LINT_H
#define EVR_ANALYSIS_LINT_LINT_H

#include "store/recording.h"
#include "tools/analysis/monitor.h"

typedef enum evr_lint_rule {
    EVR_LINT_LOOP,
    EVR_LINT_STORM,
    EVR_LINT_UNHEARD,
    EVR_LINT_NEVER_CALLED,
    EVR_LINT_GROWING_QUEUE,
    EVR_LINT_SLOW_FRAME,
    EVR_LINT_FAILED_CALL,
    EVR_LINT_NO_CHECKS,
    EVR_LINT_UNNAMED_THREAD,
    EVR_LINT_SHARED_NAME,
    EVR_LINT_RULES
} evr_lint_rule;

/* "loop", "storm" and so on, and then NULL. */
extern const char *const evr_lint_rule_names[EVR_LINT_RULES + 1];

/* A rule's name, and one sentence on what to do about it. */
const char *evr_lint_rule_name(evr_lint_rule rule);
const char *evr_lint_rule_advice(evr_lint_rule rule);

/* Zero means the default, for each member. */
typedef struct evr_lint_options {
    uint64_t loop_hops;      /* a longer chain of causes in which a type repeats is a loop: 100 */
    uint64_t storm_events;   /* more in one frame are a storm: 2,000 */
    uint64_t queue_depth;    /* a queue that keeps growing is reported past it: 100 */
    int64_t busy_budget_ns;  /* for the handlers of one frame: the frame budget, or else 50 ms */
    int64_t frame_budget_ns; /* for a whole frame, its sleep included: none */
    unsigned skipped;        /* a bit for each rule to leave out, 1u << rule */
    evr_monitor monitor;
} evr_lint_options;

/* One mistake, however often it happened. The place and the message are those of the first time. */
typedef struct evr_lint_finding {
    evr_lint_rule rule;
    uint64_t event; /* the nearest, if it is not about one; 0 only in a recording with none */
    uint64_t frame;
    evr_name_id site;
    uint64_t count;
    char *message; /* one line, safe for a terminal */
} evr_lint_finding;

/* Zero is empty. */
typedef struct evr_lint_findings {
    EVR_ARRAY(evr_lint_finding) list; /* by event id */
    unsigned unchecked; /* rules for which a lean or untimed recording lacks the data */
    /* These are no findings, since a recording cannot show whether anything depends on them. */
    evr_unrecorded_list unrecorded;
} evr_lint_findings;

/* Reads the whole recording once. The caller frees `findings` either way. Being cancelled is the
 * error EVR_ERROR_STATE. */
bool evr_lint(evr_recording *recording, const evr_lint_options *options,
              evr_lint_findings *findings, evr_error *error);
void evr_lint_findings_free(evr_lint_findings *findings);

#endif
