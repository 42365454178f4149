#include "cli/input.h"
#include "cli/progress.h"
#include "cli/report.h"
#include "tools/reports/reports.h"

enum {
    BUDGET,
    BUSY,
    STORM,
    LOOP,
    QUEUE,
    SKIP,
    JSON
};

static const evr_option options[] = {
    [BUDGET] = {.name = "budget",
                .kind = EVR_OPTION_DURATION,
                .argument = "TIME",
                .help = "the longest that a frame may last, its sleep included",
                .positive = true},
    [BUSY] = {.name = "busy",
              .kind = EVR_OPTION_DURATION,
              .argument = "TIME",
              .help = "the longest that one frame's handlers may run: 50ms, or else --budget",
              .positive = true},
    [STORM] = {.name = "storm",
               .kind = EVR_OPTION_COUNT,
               .argument = "N",
               .help = "the most events in one frame",
               .preset = "2000",
               .positive = true},
    [LOOP] = {.name = "loop",
              .kind = EVR_OPTION_COUNT,
              .argument = "N",
              .help = "the most hops in a chain of causes that repeats itself",
              .preset = "100",
              .positive = true},
    [QUEUE] = {.name = "queue",
               .kind = EVR_OPTION_COUNT,
               .argument = "N",
               .help = "the deepest that a growing queue may get",
               .preset = "100",
               .positive = true},
    [SKIP] = {.name = "skip",
              .kind = EVR_OPTION_CHOICE,
              .argument = "RULE",
              .help = "a rule to leave out; may be repeated",
              .choices = evr_lint_rule_names},
    [JSON] = EVR_JSON_OPTION,
    {0}};

static evr_lint_options read_options(const evr_option_value *given)
{
    evr_lint_options wanted = {.loop_hops = given[LOOP].number,
                               .storm_events = given[STORM].number,
                               .queue_depth = given[QUEUE].number,
                               .busy_budget_ns = (int64_t)given[BUSY].number,
                               .frame_budget_ns = (int64_t)given[BUDGET].number,
                               .monitor = evr_progress_monitor("checking")};
    for (size_t i = 0; i < given[SKIP].all.count; i++)
        for (evr_lint_rule rule = 0; rule < EVR_LINT_RULES; rule++)
            if (strcmp(given[SKIP].all.items[i], evr_lint_rule_name(rule)) == 0)
                wanted.skipped |= 1u << rule;
    return wanted;
}

static int report(const evr_invocation *call, evr_recording *recording, evr_page *page)
{
    const evr_lint_options wanted = read_options(call->options);
    evr_lint_findings findings;
    evr_error error;
    int status;
    if (evr_lint(recording, &wanted, &findings, &error)) {
        evr_report_lint(page, recording, &findings, call->options[JSON].given);
        status = findings.list.count ? EVR_EXIT_FAILED : EVR_EXIT_OK;
    } else {
        status = evr_input_trouble(recording, &error);
    }
    evr_lint_findings_free(&findings);
    return status;
}

static int run(const evr_invocation *call)
{
    return evr_run_report(call, report);
}

static const evr_example examples[] = {
    {"evr lint run.evr", "Look for the usual mistakes."},
    {"evr lint run.evr --budget 20ms", "Also report each frame that lasted longer than that."},
    {"evr lint run.evr --skip never-called", "Allow listeners that this run did not need."},
    {0}};

const evr_command evr_lint_command = {
    .name = "lint",
    .summary = "find loops, storms, unheard events and other mistakes",
    .usage = "FILE [OPTION...]",
    .description = "Reports each mistake once, with how often it happened and an event to give to "
                   "\"evr why\".\n"
                   "  loop           events that keep causing themselves\n"
                   "  storm          too many events in one frame\n"
                   "  unheard        events that no handler was called for\n"
                   "  never-called   listeners that no event reached\n"
                   "  growing-queue  a queue that fills faster than it empties\n"
                   "  slow-frame     frames over a budget\n"
                   "  failed-call    bus calls that returned an error\n"
                   "  no-checks      a recording with no EVR_CHECK\n"
                   "It also lists the outside calls that nothing recorded, such as time(), and the "
                   "files that have changed since. Those are not findings.",
    .exits = {[EVR_EXIT_OK] = "there are no findings",
              [EVR_EXIT_FAILED] = "there are findings",
              [EVR_EXIT_TROUBLE] = "the recording cannot be read"},
    .options = options,
    .examples = examples,
    .min_operands = 1,
    .max_operands = 1,
    .run = run};
