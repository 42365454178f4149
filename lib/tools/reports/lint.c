/* `evr lint`: each finding, and each rule's advice under its first finding. */
#include "tools/reports/reports.h"

#include "tools/analysis/wording/wording.h"
#include "tools/formats/finding_json.h"
#include "tools/formats/record_json.h"

#include <inttypes.h>

static void print_finding(evr_page *page, evr_recording *recording, const evr_lint_finding *finding)
{
    evr_buffer *line = &page->line;
    evr_page_emphasise(page, EVR_EMPHASIS_ALARM);
    evr_buffer_add_text(line, evr_lint_rule_name(finding->rule));
    evr_page_line(page, EVR_EMPHASIS_NONE, ": %s", finding->message);

    evr_page_indent(page, 2);
    if (finding->count > 1) {
        evr_say_count(line, finding->count);
        evr_buffer_add_text(line, " times, first ");
    }
    if (finding->event)
        evr_buffer_printf(line, "at event #%" PRIu64 ", ", finding->event);
    evr_buffer_printf(line, "in frame %" PRIu64, finding->frame);
    evr_say_named(line, ", ", recording, finding->site);
    evr_page_end_line(page);
}

static void print_advice(evr_page *page, evr_lint_rule rule)
{
    evr_page_indent(page, 2);
    evr_page_line(page, EVR_EMPHASIS_FAINT, "%s", evr_lint_rule_advice(rule));
}

static void say_unchecked(evr_buffer *out, evr_recording *recording, unsigned unchecked)
{
    const evr_run *run = evr_recording_run(recording);
    const char *reason = run->setup.lean ? "is lean" : "has no timings";
    evr_buffer_printf(out, "Not checked, since the recording %s",
                      run->stretch.history ? "has detail only of its last stretch" : reason);
    const char *separator = ": ";
    for (evr_lint_rule rule = 0; rule < EVR_LINT_RULES; rule++) {
        if (unchecked >> rule & 1) {
            evr_buffer_printf(out, "%s%s", separator, evr_lint_rule_name(rule));
            separator = ", ";
        }
    }
}

static void print_unrecorded(evr_page *page, const evr_unrecorded_list *list)
{
    if (!list->calls.count)
        return;
    evr_page_line(page, EVR_EMPHASIS_NONE, "Outside calls:");
    evr_unrecorded_say_list(&page->line, list);
    evr_page_line(page, EVR_EMPHASIS_FAINT,
                  "  Wrap any that the logic depends on. evr verify tests clocks and randomness.");
    evr_page_end_line(page);
}

static void print_text(evr_page *page, evr_recording *recording, const evr_lint_findings *findings)
{
    unsigned advised = 0;
    for (size_t i = 0; i < findings->list.count; i++) {
        const evr_lint_finding *finding = &findings->list.items[i];
        print_finding(page, recording, finding);
        if (!(advised >> finding->rule & 1))
            print_advice(page, finding->rule);
        advised |= 1u << finding->rule;
        evr_page_end_line(page);
    }
    print_unrecorded(page, &findings->unrecorded);
    evr_escape_text(&page->line, evr_recording_path(recording));
    evr_buffer_add_text(&page->line, ": ");
    if (findings->list.count)
        evr_say_counted(&page->line, findings->list.count, "finding");
    else
        evr_buffer_add_text(&page->line, "no findings");
    evr_page_end_line(page);
    if (findings->unchecked) {
        say_unchecked(&page->line, recording, findings->unchecked);
        evr_page_end_line(page);
    }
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

static void write_json(const evr_page *page, evr_recording *recording,
                       const evr_lint_findings *findings)
{
    evr_json json = evr_page_json(page);
    evr_json_object(&json, NULL);
    evr_json_array(&json, "findings");
    for (size_t i = 0; i < findings->list.count; i++)
        write_finding(&json, recording, &findings->list.items[i]);
    evr_json_end(&json);
    evr_unrecorded_write_json(findings->unrecorded.calls.items, findings->unrecorded.calls.count,
                              "unrecorded", &json);
    evr_json_array(&json, "unchecked");
    for (evr_lint_rule rule = 0; rule < EVR_LINT_RULES; rule++)
        if (findings->unchecked >> rule & 1)
            evr_json_string(&json, NULL, evr_lint_rule_name(rule));
    evr_json_end(&json);
    evr_json_end(&json);
}

void evr_report_lint(evr_page *page, evr_recording *recording, const evr_lint_findings *findings,
                     bool as_json)
{
    if (as_json)
        write_json(page, recording, findings);
    else
        print_text(page, recording, findings);
}
