#include "cli/feeding/feed.h"

#include "cli/messages.h"
#include "cli/running/excerpt.h"
#include "cli/running/replaying.h"
#include "cli/signals.h"
#include "tools/files/temporary.h"
#include "tools/formats/text/text.h"

#include <errno.h>
#include <string.h>

void evr_trial_free(evr_trial *trial)
{
    evr_temporary_remove(trial->recording);
    evr_buffer_free(&trial->place);
    evr_buffer_free(&trial->output);
    memset(trial, 0, sizeof *trial);
}

static void describe_place(evr_buffer *out, evr_position position)
{
    if (*position.handler)
        evr_buffer_printf(out, "in %s handling %s", position.handler, position.type);
    if (position.kind == EVR_RECORD_CALL)
        return;
    evr_buffer_printf(out, "%safter %s", out->size ? ", " : "",
                      evr_record_activity(position.kind, position.span));
    if (*position.site)
        evr_buffer_printf(out, " at %s", position.site);
}

static bool launch(evr_trial *trial, const evr_launch_options *options, evr_error *error)
{
    evr_launch *running = evr_launch_start(options, error);
    if (!running)
        return false;
    const evr_outcome *outcome = evr_launch_await(running, evr_interrupted);
    trial->finding = outcome->finding;
    trial->duration_ns = outcome->duration_ns;
    describe_place(&trial->place, evr_channel_position(evr_launch_channel(running)));
    evr_add_lines(&trial->output, "    | ", evr_output_tail(running));
    *error = outcome->recovery;
    if (!*outcome->recorded_path) {
        evr_temporary_remove(trial->recording);
        trial->recording = NULL;
    }
    evr_launch_destroy(running);
    if (error->status != EVR_OK || trial->finding.kind == EVR_FOUND_UNVERIFIABLE)
        return error->status == EVR_OK;
    return trial->recording || !options->record_path ||
           EVR_FAIL(error, EVR_ERROR_IO, "the run could not be recorded");
}

void evr_trial_run(evr_trial *trial, evr_launch_options options, const char *beside)
{
    evr_error error;
    evr_trial_free(trial);
    options.streams = EVR_STREAMS_CAPTURED;
    options.record_path = trial->recording = beside ? evr_temporary_create(beside, &error) : NULL;
    if ((beside && !trial->recording) || !launch(trial, &options, &error))
        evr_finding_refuse(&trial->finding, error.message);
}

static bool write_text(const char *recording_path, bool as_stopped, FILE *out, evr_error *error)
{
    evr_recording *recording = evr_recording_open(recording_path, error);
    if (!recording)
        return false;
    const evr_ending ending =
        as_stopped ? (evr_ending){EVR_END_STOP, 0} : evr_recording_run(recording)->ending;
    const bool written = evr_text_export_ending(recording, ending, out, error) &&
                         (!fflush(out) || EVR_FAIL(error, EVR_ERROR_IO, "%s", strerror(errno)));
    evr_recording_close(recording);
    return written;
}

bool evr_trial_forget_status(evr_trial *trial, const char *beside, evr_error *error)
{
    FILE *text = tmpfile();
    if (!text)
        return EVR_FAIL(error, EVR_ERROR_IO, "cannot make a temporary file: %s", strerror(errno));
    const char *copy = evr_temporary_create(beside, error);
    bool copied = copy && write_text(trial->recording, true, text, error);
    fseek(text, 0, SEEK_SET);
    copied = copied && evr_text_import_stream(text, beside, copy, error);
    fclose(text);
    evr_temporary_remove(copied ? trial->recording : copy);
    if (copied)
        trial->recording = copy;
    return copied;
}

bool evr_trial_stage(const evr_trial *trial, const char *path, bool force, evr_output *output)
{
    evr_error error;
    const bool as_text = evr_path_is_text(path);
    if (!(as_text ? evr_output_open : evr_output_reserve)(output, path, force, &error)) {
        evr_tell("%s", error.message);
        return false;
    }
    if (as_text ? write_text(trial->recording, false, output->stream, &error)
                : !rename(trial->recording, output->temporary) ||
                      EVR_FAIL(&error, EVR_ERROR_IO, "%s", strerror(errno)))
        return true;
    evr_tell("%s: cannot be written: %s", path, error.message);
    evr_output_discard(output);
    return false;
}

void evr_trial_replay_staged(evr_trial *trial, evr_launch_options options, const evr_output *output)
{
    evr_error error;
    const char *imported = output->stream ? evr_temporary_create(NULL, &error) : NULL;
    if (output->stream && !(imported && evr_text_import(output->temporary, imported, &error))) {
        evr_trial_free(trial);
        evr_finding_refuse(&trial->finding, error.message);
    } else {
        options.request.mode = EVR_MODE_REPLAY;
        options.replay_path = imported ? imported : output->temporary;
        options.shown_path = output->path;
        evr_trial_run(trial, options, NULL);
    }
    evr_temporary_remove(imported);
}
