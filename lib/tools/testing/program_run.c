#include "tools/testing/program_run.h"

#include "base/assertion.h"
#include "base/escape.h"
#include "replay/finding.h"
#include "store/streams.h"
#include "stream/site.h"
#include "tools/files/temporary.h"
#include "tools/formats/text/text.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum {
    TAIL_LINES = 20,
    TAIL_BYTES = 2000,
    HANG_SAMPLES = 200,
    HANG_SAMPLE_US = 100
};

static evr_bytes output_tail(const evr_buffer *output)
{
    const evr_bytes all = evr_buffer_bytes(output);
    size_t start = all.size, lines = 0;
    while (start && all.size - start < TAIL_BYTES &&
           (all.data[start - 1] != '\n' || lines++ < TAIL_LINES))
        start--;
    return start ? (evr_bytes){all.data + start, all.size - start} : all;
}

static void describe_place(evr_buffer *out, evr_position position)
{
    const size_t start = out->size;
    if (*position.handler)
        evr_buffer_printf(out, "in %s handling %s", position.handler, position.type);
    if (position.kind == EVR_RECORD_CALL)
        return;
    evr_buffer_printf(out, "%safter %s", out->size > start ? ", " : "",
                      evr_record_activity(position.kind, position.span));
    evr_buffer_add_text(out, *position.site ? " at " : "");
    evr_site_say(out, evr_text_bytes(position.site));
}

static bool is_at_work(const evr_channel *channel, uint32_t place)
{
    const evr_progress *progress = evr_channel_progress(channel, place);
    return !progress->waiting &&
           (!place || progress->holder == EVR_SENT_BY_JOB ||
            (progress->holder && *evr_channel_position_of(channel, place).handler));
}

/* Jobs go without their keys, which may change as a run shrinks. */
static void add_place(evr_buffer *out, const evr_channel *channel, uint32_t place)
{
    const bool is_job = evr_channel_progress(channel, place)->holder == EVR_SENT_BY_JOB;
    evr_buffer words = {0};
    if (place) {
        evr_buffer_add_text(&words, is_job ? "in " : "on ");
        evr_channel_describe_stream(channel, place, &words);
        while (is_job && words.size && words.data[--words.size] != ' ')
            continue;
        evr_buffer_add_text(&words, ", ");
    }
    describe_place(&words, evr_channel_position_of(channel, place));
    evr_escape(out, evr_buffer_bytes(&words));
    evr_buffer_add_text(out, "\n");
    evr_buffer_free(&words);
}

static void list_places(evr_buffer *out, const evr_channel *channel)
{
    for (uint32_t place = 0; place < evr_channel_places(channel); place++)
        if (is_at_work(channel, place))
            add_place(out, channel, place);
}

void evr_program_run_describe(evr_program_run *run, const evr_channel *channel,
                              const evr_buffer *output)
{
    EVR_ASSERT(!run->place.size && !run->output.size);
    describe_place(&run->place, evr_channel_position(channel));
    run->had_sides = channel->sides_used;
    if (run->had_sides)
        list_places(&run->places, channel);
    evr_add_lines(&run->output, "", output_tail(output));
}

void evr_program_run_collect(evr_program_run *run, evr_launch *launch)
{
    const evr_outcome *outcome = evr_launch_finish(launch);
    run->finding = outcome->finding;
    run->duration_ns = outcome->duration_ns;
    evr_program_run_describe(run, evr_launch_channel(launch), evr_launch_output(launch));
}

void evr_program_run_free(evr_program_run *run)
{
    evr_temporary_remove(run->recording);
    evr_buffer_free(&run->place);
    evr_buffer_free(&run->places);
    evr_buffer_free(&run->stuck_at);
    evr_buffer_free(&run->output);
    evr_buffer_free(&run->errors);
    evr_map_free(&run->hung_at);
    memset(run, 0, sizeof *run);
}

static void sample_sides(evr_program_run *run, const evr_channel *channel, evr_map *seen)
{
    evr_buffer line = {0};
    for (uint32_t place = 1; place < evr_channel_places(channel); place++) {
        if (!is_at_work(channel, place))
            continue;
        evr_buffer_clear(&line);
        add_place(&line, channel, place);
        const uint64_t hash = evr_hash_text(evr_buffer_text(&line));
        if (!evr_map_get(seen, hash) && evr_map_put(seen, hash, true))
            evr_buffer_add(&run->stuck_at, line.data, line.size);
    }
    evr_buffer_free(&line);
}

/* An endless loop that polls or publishes has no one place, so it is looked at many times. */
static void sample_hang(evr_program_run *run, const evr_channel *channel)
{
    evr_buffer place = {0};
    evr_map seen = {0};
    for (int i = 0; i < HANG_SAMPLES; i++) {
        evr_buffer_clear(&place);
        describe_place(&place, evr_channel_position(channel));
        evr_map_put(&run->hung_at, evr_hash_text(evr_buffer_text(&place)), true);
        sample_sides(run, channel, &seen);
        usleep(HANG_SAMPLE_US);
    }
    evr_map_free(&seen);
    evr_buffer_free(&place);
}

static bool run_to_end(evr_program_run *run, const evr_test_case *test,
                       const evr_launch_options *options, evr_error *error)
{
    evr_launch *launch = evr_launch_start(options, error);
    if (!launch)
        return false;
    while (!evr_launch_poll(launch) && !test->options->interrupted())
        evr_launch_wait(&launch, 1);
    if (evr_launch_is_hung(launch))
        sample_hang(run, evr_launch_channel(launch));
    const evr_outcome *outcome = evr_launch_finish(launch);
    evr_program_run_collect(run, launch);
    const evr_buffer *output = evr_launch_output(launch);
    if (test->wants_only_stderr)
        evr_buffer_add(&run->errors, output->data, output->size);
    *error = outcome->recovery;
    if (!*outcome->recorded_path) {
        evr_temporary_remove(run->recording);
        run->recording = NULL;
    }
    evr_launch_destroy(launch);
    if (error->status != EVR_OK)
        return false;
    /* A finding that is unverifiable already has a better reason than the missing recording. */
    if (options->record_path && !run->recording && run->finding.kind != EVR_FOUND_UNVERIFIABLE)
        return EVR_FAIL(error, EVR_ERROR_IO, "the run could not be recorded");
    return true;
}

void evr_run_program(evr_program_run *run, const evr_test_case *test, evr_launch_options launch,
                     const char *beside)
{
    evr_error error;
    evr_program_run_free(run);
    launch.streams = test->wants_only_stderr ? EVR_STREAMS_ERRORS : EVR_STREAMS_CAPTURED;
    launch.record_path = run->recording = beside ? evr_temporary_create(beside, &error) : NULL;
    if ((beside && !run->recording) || !run_to_end(run, test, &launch, &error))
        evr_finding_refuse(&run->finding, error.message);
}

static bool write_text(const char *recording_path, FILE *out, evr_error *error)
{
    evr_recording *recording = evr_recording_open(recording_path, error);
    if (!recording)
        return false;
    const bool written = evr_text_export(recording, out, error) &&
                         (!fflush(out) || EVR_FAIL(error, EVR_ERROR_IO, "%s", strerror(errno)));
    evr_recording_close(recording);
    return written;
}

bool evr_program_run_stage(const evr_program_run *run, const char *path, bool force,
                           evr_output *output, evr_error *error)
{
    EVR_ASSERT(run->recording);
    if (evr_path_is_text(path)) {
        if (!evr_output_open(output, path, force, error))
            return false;
        if (write_text(run->recording, output->stream, error))
            return true;
    } else {
        if (!evr_output_reserve(output, path, force, error))
            return false;
        if (!rename(run->recording, output->temporary))
            return true;
        evr_error_set(error, EVR_ERROR_IO, "%s", strerror(errno));
    }
    evr_output_discard(output);
    return EVR_FAIL(error, EVR_ERROR_IO, "%s: cannot be written: %s", path, error->message);
}

void evr_replay_staged(evr_program_run *run, const evr_test_case *test, const evr_output *output)
{
    evr_error error;
    const char *imported = output->stream ? evr_temporary_create(NULL, &error) : NULL;
    if (output->stream && !(imported && evr_text_import(output->temporary, imported, &error))) {
        evr_program_run_free(run);
        evr_finding_refuse(&run->finding, error.message);
    } else {
        evr_launch_options launch = evr_test_case_launch_options(test);
        launch.replay_path = imported ? imported : output->temporary;
        launch.shown_path = output->path;
        evr_run_program(run, test, launch, NULL);
    }
    evr_temporary_remove(imported);
}
