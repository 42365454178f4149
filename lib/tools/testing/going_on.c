#include "tools/testing/going_on.h"

#include "base/escape.h"
#include "tools/files/temporary.h"
#include "tools/formats/changes_json.h"
#include "tools/formats/finding_json.h"

#include <string.h>

bool evr_going_on_prepare(const evr_test_case *test, evr_launch_options *launch,
                          const char **scratch, evr_error *error)
{
    launch->request.keeps_going = true;
    if (launch->record_path || launch->request.takes_over)
        return true;
    evr_recording *recording = evr_recording_open(test->recording.path, error);
    if (!recording)
        return false;
    /* Digests can be held only to digests. */
    launch->request.record.lean = evr_recording_run(recording)->setup.lean;
    evr_recording_close(recording);
    launch->record_path = *scratch = evr_temporary_create(NULL, error);
    return *scratch;
}

const evr_finding *evr_first_finding(evr_launch *launch)
{
    const evr_outcome *outcome = evr_launch_finish(launch);
    const evr_channel *channel = evr_launch_channel(launch);
    return channel->has_gone_on ? &channel->divergence : &outcome->finding;
}

void evr_going_on_collect(evr_going_on *self, const evr_test_case *test, evr_launch *launch)
{
    const evr_outcome *outcome = evr_launch_finish(launch);
    self->went_on = evr_launch_channel(launch)->has_gone_on;
    self->ending = outcome->finding;
    /* What follows a take-over has nothing to be compared with. */
    if (!evr_found_failure(evr_first_finding(launch)->kind) || outcome->stopped ||
        evr_launch_channel(launch)->request.takes_over)
        return;
    const evr_changes_options options = {.loose = test->options->loose,
                                         .ignore = test->options->ignore};
    self->error = outcome->recovery;
    if (self->error.status == EVR_OK && !*outcome->recorded_path)
        evr_error_set(&self->error, EVR_ERROR_IO, "the run could not be recorded");
    self->has_changes = self->error.status == EVR_OK &&
                        evr_changes_find_in_files(&self->changes, test->recording.path,
                                                  outcome->recorded_path, &options, &self->error);
}

void evr_going_on_free(evr_going_on *self)
{
    evr_changes_free(&self->changes);
    memset(self, 0, sizeof *self);
}

void evr_going_on_describe(const evr_going_on *self, evr_buffer *out)
{
    if (self->went_on && self->ending.kind != EVR_FOUND_RERUN_ENDED)
        evr_buffer_printf(out, "\nGoing on from there:\n%s", self->ending.verdict.report);
    if (self->has_changes) {
        evr_buffer_add_text(out, "\nAll that differs from the recording:\n");
        evr_changes_describe(out, &self->changes);
    } else if (self->error.status != EVR_OK) {
        evr_buffer_add_text(out, "\nThe differences cannot be summed up: ");
        evr_escape_text(out, self->error.message);
        evr_buffer_add_text(out, "\n");
    }
}

void evr_going_on_write_json(const evr_going_on *self, evr_json *json)
{
    if (self->went_on && self->ending.kind != EVR_FOUND_RERUN_ENDED) {
        evr_json_object(json, "then");
        evr_finding_write_json(&self->ending, json);
        evr_json_end(json);
    }
    if (self->has_changes)
        evr_changes_write_json(&self->changes, json);
}
