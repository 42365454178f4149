/* The list of findings, which the rules add to. */
#include "base/assertion.h"
#include "base/escape.h"
#include "tools/analysis/lint/lint_internal.h"

#include <stdlib.h>

bool evr_linter_repeats(evr_linter *linter, evr_lint_rule rule, uint64_t subject)
{
    const uint64_t place = evr_map_get(&linter->finding_by_subject[rule], subject);
    if (place)
        linter->findings->list.items[place - 1].count++;
    return place;
}

bool evr_linter_report(evr_linter *linter, uint64_t subject, evr_lint_finding finding)
{
    EVR_ASSERT(finding.rule < EVR_LINT_RULES && !(linter->options.skipped >> finding.rule & 1));
    if (!finding.event && linter->run->events)
        finding.event = linter->newest_event ? linter->newest_event : 1;
    finding.count = finding.count ? finding.count : 1;
    finding.message = strdup(evr_buffer_text(&linter->message));
    evr_lint_finding *place =
        finding.message && !linter->message.failed ? EVR_ARRAY_PUSH(&linter->findings->list) : NULL;
    if (!place) {
        free(finding.message);
        return false;
    }
    *place = finding;
    evr_buffer_clear(&linter->message);
    return evr_map_put(&linter->finding_by_subject[finding.rule], subject,
                       linter->findings->list.count);
}

void evr_linter_say_type(evr_linter *linter, evr_type_id type)
{
    const evr_type_info *stored = evr_recording_type(linter->recording, type);
    evr_escape_text(&linter->message, stored ? stored->layout->name : "");
}

void evr_lint_findings_free(evr_lint_findings *findings)
{
    for (size_t i = 0; i < findings->list.count; i++)
        free(findings->list.items[i].message);
    free(findings->list.items);
    evr_unrecorded_free(&findings->unrecorded);
    *findings = (evr_lint_findings){0};
}
