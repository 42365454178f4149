#include "tools/testing/junit.h"

#include "base/escape.h"
#include "replay/finding.h"
#include "tools/formats/finding_json.h"

/* XML cannot hold most control characters, even as references. */
static bool is_xml_character(uint32_t code)
{
    return code == '\n' || (code >= ' ' && code != 0xfffe && code != 0xffff);
}

static void add_xml(evr_buffer *out, evr_bytes text, bool in_attribute)
{
    for (size_t at = 0; at < text.size;) {
        const evr_bytes rest = {text.data + at, text.size - at};
        uint32_t code;
        size_t size = evr_utf8_decode(rest, &code);
        if (!size || !is_xml_character(code)) {
            evr_buffer_printf(out, "\\x%02x", rest.data[0]);
            size = 1;
        } else if (size == 1 && strchr(in_attribute ? "<>&\"\n" : "<>&", (int)code)) {
            evr_buffer_printf(out, "&#%u;", (unsigned)code);
        } else {
            evr_buffer_add(out, rest.data, size);
        }
        at += size;
    }
}

/* A flaky test is a plain failure. Readers that know <flakyFailure> take that for a pass. */
static void add_problem(evr_buffer *cases, const char *path, const evr_test_result *result)
{
    const evr_finding *finding = &result->run.finding;
    const char *element = finding->verdict.result == EVR_DIVERGED ? "failure" : "error";
    evr_buffer_printf(cases, "      <%s type=\"%s\" message=\"%s", element,
                      result->is_flaky ? "flaky" : evr_finding_kind_word(finding->kind),
                      result->is_flaky ? "flaky: " : "");
    const char *report = finding->verdict.report;
    add_xml(cases, (evr_bytes){(const uint8_t *)report, strcspn(report, "\n")}, true);
    evr_buffer_add_text(cases, "\">");
    add_xml(cases, evr_text_bytes(report), false);
    evr_buffer rest = {0};
    evr_going_on_describe(&result->rest, &rest);
    if (result->is_flaky)
        evr_test_result_describe_retries(result, path, &rest);
    add_xml(cases, evr_buffer_bytes(&rest), false);
    evr_buffer_free(&rest);
    evr_buffer_printf(cases, "</%s>\n", element);
}

static void add_gaps(evr_buffer *cases, const evr_verdict *verdict)
{
    evr_buffer_add_text(cases, "      <properties>\n");
    for (const evr_gap *gap = verdict->gaps; gap < verdict->gaps + verdict->gap_count; gap++) {
        evr_buffer_add_text(cases, "        <property name=\"gap.");
        add_xml(cases, evr_text_bytes(gap->name), true);
        evr_buffer_add_text(cases, "\" value=\"");
        add_xml(cases, evr_text_bytes(gap->text), true);
        evr_buffer_add_text(cases, "\"/>\n");
    }
    evr_buffer_add_text(cases, "      </properties>\n");
}

void evr_junit_add_case(evr_buffer *cases, const char *path, const evr_test_result *result)
{
    const evr_program_run *run = &result->run;
    const bool passed = run->finding.verdict.result == EVR_MATCHED;
    evr_buffer_add_text(cases, "    <testcase classname=\"evr\" name=\"");
    add_xml(cases, evr_text_bytes(path), true);
    /* A test that passes shows its report only for a gap or a failure that it names. */
    const evr_verdict *verdict = &run->finding.verdict;
    const bool is_plain = passed && !verdict->gap_count && !evr_finding_names_ending(&run->finding);
    evr_buffer_printf(cases, "\" time=\"%.3f\"%s>\n", (double)run->duration_ns / 1e9,
                      is_plain ? "/" : "");
    if (is_plain)
        return;
    if (passed && verdict->gap_count)
        add_gaps(cases, verdict);
    if (!passed)
        add_problem(cases, path, result);
    if (passed || run->output.size) {
        evr_buffer_add_text(cases, "      <system-out>");
        add_xml(cases, passed ? evr_text_bytes(verdict->report) : evr_buffer_bytes(&run->output),
                false);
        evr_buffer_add_text(cases, "</system-out>\n");
    }
    evr_buffer_add_text(cases, "    </testcase>\n");
}

void evr_junit_write(FILE *out, const char *cases, const size_t *counts, uint64_t duration_ns)
{
    const size_t failures = counts[EVR_DIVERGED], errors = counts[EVR_CANNOT_VERIFY];
    char totals[256];
    snprintf(totals, sizeof totals, "tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" time=\"%.3f\"",
             counts[EVR_MATCHED] + failures + errors, failures, errors, (double)duration_ns / 1e9);
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<testsuites %s>\n"
            "  <testsuite name=\"evr\" %s>\n"
            "%s"
            "  </testsuite>\n"
            "</testsuites>\n",
            totals, totals, cases);
}
