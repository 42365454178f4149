/* Runs the rules. The trace is read once, and each record goes to the rules that want its kind. A
 * rule reports as it goes, or from its state once the trace has ended. */
#include "tools/analysis/lint/lint.h"

#include "tools/analysis/lint/lint_internal.h"
#include "tools/analysis/monitor.h"

#include <stdlib.h>
#include <string.h>

const char *const evr_lint_rule_names[EVR_LINT_RULES + 1] = {
    "loop",       "storm",       "unheard",   "never-called",   "growing-queue",
    "slow-frame", "failed-call", "no-checks", "unnamed-thread", "shared-name"};

static const struct {
    const evr_lint_detector *detector;
    const char *advice;
} rules[EVR_LINT_RULES] = {
    [EVR_LINT_LOOP] = {&evr_lint_loops,
                       "Publish only when something changed, or use a timer for what repeats."},
    [EVR_LINT_STORM] = {&evr_lint_storms,
                        "Send one event for a batch, or find what multiplies them."},
    [EVR_LINT_UNHEARD] = {&evr_lint_unheard,
                          "Subscribe earlier or on that bus, or stop publishing it."},
    [EVR_LINT_NEVER_CALLED] = {&evr_lint_never_called,
                               "Check its type, bus and priority, or remove it."},
    [EVR_LINT_GROWING_QUEUE] = {&evr_lint_growing_queues,
                                "Enqueue less, dispatch more often, or raise the budget."},
    [EVR_LINT_SLOW_FRAME] = {&evr_lint_slow_frames,
                             "Spread the work over frames, or move it to another thread."},
    [EVR_LINT_FAILED_CALL] =
        {&evr_lint_failed_calls,
         "The call did nothing, and returned an error that is worth checking."},
    [EVR_LINT_NO_CHECKS] = {&evr_lint_no_checks,
                            "Add an EVR_CHECK of the program's state to each frame."},
    [EVR_LINT_UNNAMED_THREAD] =
        {&evr_lint_unnamed_threads,
         "Call evr_thread_name on that thread, or put each piece of its work in an EVR_JOB."},
    [EVR_LINT_SHARED_NAME] = {
        &evr_lint_shared_names,
        "Give each its own name with evr_thread_name, or use EVR_JOB for the work of a pool."}};

const char *evr_lint_rule_name(evr_lint_rule rule)
{
    return rule < EVR_LINT_RULES ? evr_lint_rule_names[rule] : "";
}

const char *evr_lint_rule_advice(evr_lint_rule rule)
{
    return rule < EVR_LINT_RULES ? rules[rule].advice : "";
}

static evr_lint_options with_defaults(evr_lint_options options)
{
    options.loop_hops = options.loop_hops ? options.loop_hops : 100;
    options.storm_events = options.storm_events ? options.storm_events : 2000;
    options.queue_depth = options.queue_depth ? options.queue_depth : 100;
    if (!options.busy_budget_ns)
        options.busy_budget_ns = options.frame_budget_ns ? options.frame_budget_ns : 50000000;
    return options;
}

static unsigned rules_without_data(const evr_run *run, const evr_lint_options *options)
{
    const evr_setup *setup = &run->setup;
    /* A handler may have been called before the last stretch. */
    unsigned lacking = run->stretch.history ? 1u << EVR_LINT_NEVER_CALLED : 0;
    if (!evr_run_is_traced(run))
        lacking |= 1u << EVR_LINT_UNHEARD | 1u << EVR_LINT_NEVER_CALLED |
                   1u << EVR_LINT_GROWING_QUEUE | 1u << EVR_LINT_LOOP;
    if (setup->untimed || (setup->lean && !options->frame_budget_ns))
        lacking |= 1u << EVR_LINT_SLOW_FRAME;
    return lacking & ~options->skipped;
}

static bool follow_streams(evr_linter *linter, const evr_record *edge)
{
    const uint64_t open = evr_map_get(&linter->open_streams, edge->thread);
    if (edge->edge == EVR_EDGE_CUT)
        return true;
    if (edge->edge == EVR_EDGE_BEGIN || open > 1)
        return evr_map_put(&linter->open_streams, edge->thread,
                           edge->edge == EVR_EDGE_BEGIN ? open + 1 : open - 1);
    evr_map_remove(&linter->open_streams, edge->thread);
    return true;
}

/* A rule that is left out has no state, and no bit in these. */
typedef struct dispatch {
    void *const *states;
    unsigned rules_by_kind[EVR_RECORD_KINDS];
    bool has_zones;
} dispatch;

static dispatch dispatch_to(void *const *states)
{
    dispatch to = {.states = states};
    for (size_t i = 0; i < EVR_LINT_RULES; i++)
        for (evr_record_kind kind = 0; states[i] && kind < EVR_RECORD_KINDS; kind++)
            to.rules_by_kind[kind] |= (rules[i].detector->kinds >> kind & 1) << i;
    return to;
}

static bool visit_calls(const dispatch *to, evr_trace *trace, const evr_stored_event *event)
{
    evr_trace_skip_calls(trace);
    for (unsigned left = to->rules_by_kind[EVR_RECORD_CALL]; left; left &= left - 1) {
        const int i = __builtin_ctz(left);
        if (!rules[i].detector->visit_calls(to->states[i], event))
            return false;
    }
    return true;
}

static bool visit_record(evr_linter *linter, dispatch *to, evr_trace *trace,
                         const evr_record *record)
{
    if (record->kind == EVR_RECORD_EVENT)
        linter->newest_event = record->event->id;
    to->has_zones |= record->kind == EVR_RECORD_ZONE;
    /* The events that wait at the start of the last stretch were not published there. */
    if (record->kind == EVR_RECORD_EVENT && !record->span &&
        evr_event_is_carried_over(linter->run, record->event))
        return true;
    if ((record->kind == EVR_RECORD_THREAD || record->kind == EVR_RECORD_JOB) &&
        !follow_streams(linter, record))
        return false;
    for (unsigned left = to->rules_by_kind[record->kind]; left; left &= left - 1) {
        const int i = __builtin_ctz(left);
        if (!rules[i].detector->visit(linter, to->states[i], record))
            return false;
    }
    return evr_record_opens(record) != EVR_SPAN_DELIVERY || record->thread || to->has_zones ||
           !evr_trace_has_only_calls(trace, record->event) || visit_calls(to, trace, record->event);
}

static bool apply_rules(evr_linter *linter, void *const *states, evr_operation *operation)
{
    evr_trace *trace = evr_trace_open(linter->recording, 0);
    if (!trace)
        return false;
    linter->trace = trace;
    dispatch to = dispatch_to(states);
    bool ok = true;
    for (const evr_record *record; ok && (record = evr_trace_next(trace));)
        ok = evr_operation_tick(operation, linter->newest_event, linter->run->events) &&
             visit_record(linter, &to, trace, record);
    evr_trace_close(trace);
    for (size_t i = 0; ok && i < EVR_LINT_RULES; i++)
        if (states[i] && rules[i].detector->finish)
            ok = rules[i].detector->finish(linter, states[i]);
    return ok;
}

static int compare_findings(const void *left, const void *right)
{
    const evr_lint_finding *a = left, *b = right;
    if (a->event != b->event)
        return a->event < b->event ? -1 : 1;
    if (a->rule != b->rule)
        return a->rule < b->rule ? -1 : 1;
    return strcmp(a->message, b->message);
}

bool evr_lint(evr_recording *recording, const evr_lint_options *options,
              evr_lint_findings *findings, evr_error *error)
{
    evr_linter linter = {.recording = recording,
                         .run = evr_recording_run(recording),
                         .options = with_defaults(*options),
                         .findings = findings};
    *findings = (evr_lint_findings){.unchecked = rules_without_data(linter.run, options)};
    linter.options.skipped |= findings->unchecked;

    void *states[EVR_LINT_RULES] = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < EVR_LINT_RULES; i++) {
        if (linter.options.skipped >> i & 1)
            continue;
        states[i] = calloc(1, rules[i].detector->state_size + 1);
        ok = states[i];
    }
    evr_operation operation = {.recording = recording, .monitor = options->monitor};
    ok = ok && apply_rules(&linter, states, &operation) && evr_lint_list_unrecorded(&linter);

    for (size_t i = 0; i < EVR_LINT_RULES; i++) {
        if (states[i] && rules[i].detector->free_state)
            rules[i].detector->free_state(states[i]);
        free(states[i]);
        evr_map_free(&linter.finding_by_subject[i]);
    }
    evr_buffer_free(&linter.message);
    evr_map_free(&linter.open_streams);
    if (findings->list.count)
        qsort(findings->list.items, findings->list.count, sizeof(evr_lint_finding),
              compare_findings);
    return evr_operation_end(&operation, ok, error);
}
