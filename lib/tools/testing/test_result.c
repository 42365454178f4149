#include "tools/testing/test_result.h"

#include "base/escape.h"
#include "base/quote.h"
#include "tools/testing/verify.h"

#include <stdlib.h>

void evr_test_result_free(evr_test_result *self)
{
    evr_program_run_free(&self->run);
    evr_going_on_free(&self->rest);
    free(self->retries.items);
}

bool evr_test_result_wants_retry(const evr_test_result *self, uint64_t allowed)
{
    const evr_finding *first = &self->run.finding;
    /* Each retry of a hang costs the whole timeout. */
    if (first->kind == EVR_FOUND_HANG && self->retries.count)
        return false;
    return first->verdict.result == EVR_DIVERGED && !self->is_flaky &&
           self->retries.count < allowed;
}

static evr_retry_outcome judge_retry(const evr_test_result *self, evr_launch *launch)
{
    const evr_finding *finding = evr_first_finding(launch);
    if (evr_found_no_fault(finding->kind))
        return EVR_RETRY_PASSED;
    if (!evr_found_failure(finding->kind))
        return EVR_RETRY_NO_VERDICT;
    /* Where the time runs out depends on the machine. */
    if (self->timed_out && evr_launch_finish(launch)->timed_out)
        return EVR_RETRY_SAME;
    return evr_findings_agree(&self->run.finding, finding) ? EVR_RETRY_SAME : EVR_RETRY_DIFFERENT;
}

bool evr_test_result_add_retry(evr_test_result *self, evr_launch *launch)
{
    evr_retry *retry = EVR_ARRAY_PUSH(&self->retries);
    if (!retry)
        return false;
    const char *report = evr_first_finding(launch)->verdict.report;
    retry->outcome = judge_retry(self, launch);
    snprintf(retry->summary, sizeof retry->summary, "%.*s", (int)strcspn(report, "\n"), report);
    self->is_flaky = retry->outcome == EVR_RETRY_PASSED || retry->outcome == EVR_RETRY_DIFFERENT;
    return true;
}

void evr_test_result_describe_retries(const evr_test_result *self, const char *path,
                                      evr_buffer *out)
{
    for (size_t i = 0; i < self->retries.count; i++) {
        const evr_retry *retry = &self->retries.items[i];
        evr_buffer_printf(out, "retry %zu %s", i + 1,
                          EVR_WORD_FOR(retry->outcome, "failed in the same way", "did not fail",
                                       "failed differently", "gave no verdict"));
        if (retry->outcome != EVR_RETRY_SAME)
            evr_buffer_printf(out, " (%s)", retry->summary);
        evr_buffer_add_text(out, "\n");
    }
    evr_buffer_add_text(out, "to find what does not repeat: evr verify ");
    evr_quote_word(out, evr_text_bytes(path));
    evr_buffer_add_text(out, " -- PROGRAM...\n");
}
