#include "tools/analysis/lint/lint.h"
#include "cli/command.h"
#include "cli/input.h"
#include "cli/progress.h"
#include "cli/report/page.h"
#include "tools/analysis/wording/wording.h"
#include "tools/formats/record_json.h"

#include <inttypes.h>
#include <string.h>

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

static void print_finding(evr_page *page, evr_recording *recording, const evr_lint_finding *finding)
{
    evr_buffer *line = &page->line;
    evr_page_emphasise(page, EVR_EMPHASIS_ALARM);
    evr_buffer_add_text(line, evr_lint_rule_name(finding->rule));
    evr_page_emphasise(page, EVR_EMPHASIS_NONE);
    evr_buffer_printf(line, ": %s", finding->message);
    evr_page_end_line(page);

    evr_page_indent(page, 2);
    if (finding->count > 1) {
        evr_say_count(line, finding->count);
        evr_buffer_add_text(line, " times, first ");
    }
    if (finding->event)
        evr_buffer_printf(line, "at event #%" PRIu64 ", ", finding->event);
    evr_buffer_printf(line, "in frame %" PRIu64, finding->frame);
    if (finding->site) {
        evr_buffer_add_text(line, ", ");
        evr_say_name(line, recording, finding->site);
    }
    evr_page_end_line(page);
}

static void print_advice(evr_page *page, evr_lint_rule rule)
{
    evr_page_indent(page, 2);
    evr_page_emphasise(page, EVR_EMPHASIS_FAINT);
    evr_buffer_add_text(&page->line, evr_lint_rule_advice(rule));
    evr_page_end_line(page);
}

static void say_unchecked(evr_buffer *out, evr_recording *recording, unsigned unchecked)
{
    evr_buffer_printf(out, "Not checked, since the recording %s",
                      evr_recording_run(recording)->origin.lean ? "is lean" : "has no timings");
    const char *separator = ": ";
    for (evr_lint_rule rule = 0; rule < EVR_LINT_RULES; rule++) {
        if (unchecked >> rule & 1) {
            evr_buffer_printf(out, "%s%s", separator, evr_lint_rule_name(rule));
            separator = ", ";
        }
    }
}

static int print_text(evr_recording *recording, const evr_lint_findings *findings, int status)
{
    evr_page page = evr_page_open();
    unsigned advised = 0;
    for (size_t i = 0; i < findings->list.count; i++) {
        const evr_lint_finding *finding = &findings->list.items[i];
        print_finding(&page, recording, finding);
        if (!(advised >> finding->rule & 1))
            print_advice(&page, finding->rule);
        advised |= 1u << finding->rule;
        evr_page_end_line(&page);
    }
    evr_escape_text(&page.line, evr_recording_path(recording));
    evr_buffer_add_text(&page.line, ": ");
    if (findings->list.count)
        evr_say_counted(&page.line, findings->list.count, "finding");
    else
        evr_buffer_add_text(&page.line, "no findings");
    evr_page_end_line(&page);
    if (findings->unchecked) {
        say_unchecked(&page.line, recording, findings->unchecked);
        evr_page_end_line(&page);
    }
    return evr_page_close(&page, status);
}

static void write_finding(evr_json *json, evr_recording *recording, const evr_lint_finding *finding)
{
    evr_json_object(json, NULL);
    evr_json_string(json, "rule", evr_lint_rule_name(finding->rule));
    evr_json_id(json, "event", finding->event);
    evr_json_uint(json, "frame", finding->frame);
    evr_json_name(json, "site", recording, finding->site);
    evr_json_uint(json, "count", finding->count);
    evr_json_string(json, "message", finding->message);
    evr_json_end(json);
}

static void print_json(evr_recording *recording, const evr_lint_findings *findings)
{
    evr_json json = EVR_JSON_REPORT(stdout);
    evr_json_object(&json, NULL);
    evr_json_array(&json, "findings");
    for (size_t i = 0; i < findings->list.count; i++)
        write_finding(&json, recording, &findings->list.items[i]);
    evr_json_end(&json);
    evr_json_array(&json, "unchecked");
    for (evr_lint_rule rule = 0; rule < EVR_LINT_RULES; rule++)
        if (findings->unchecked >> rule & 1)
            evr_json_string(&json, NULL, evr_lint_rule_name(rule));
    evr_json_end(&json);
    evr_json_end(&json);
}

static int print(evr_recording *recording, const evr_lint_findings *findings, bool as_json)
{
    const int status = findings->list.count ? EVR_EXIT_FAILED : EVR_EXIT_OK;
    if (!as_json)
        return print_text(recording, findings, status);
    evr_progress_clear();
    print_json(recording, findings);
    return status;
}

static int run(const evr_invocation *call)
{
    evr_recording *recording = evr_input_open(call->operands[0]);
    if (!recording)
        return EVR_EXIT_TROUBLE;
    const evr_lint_options wanted = read_options(call->options);
    evr_lint_findings findings;
    evr_error error;
    const int status = evr_lint(recording, &wanted, &findings, &error)
                           ? print(recording, &findings, call->options[JSON].given)
                           : evr_input_trouble(recording, &error);
    evr_lint_findings_free(&findings);
    return evr_input_close(recording, status);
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
                   "  no-checks      a recording with no EVR_CHECK",
    .exits = {[EVR_EXIT_OK] = "there are no findings",
              [EVR_EXIT_FAILED] = "there are findings",
              [EVR_EXIT_TROUBLE] = "the recording cannot be read"},
    .options = options,
    .examples = examples,
    .min_operands = 1,
    .max_operands = 1,
    .run = run};
