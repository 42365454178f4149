/* Accepting takes up to four steps, and the file is replaced only if all of them pass:
 * 1. Replay the old recording. If it matches, there is nothing to do. If not, the comparator's
 *    finding is reported as the first change.
 * 2. Rerun the program on the old inputs and reads, and record that.
 * 3. Refuse a new recording that would test less than the old one, unless forced.
 * 4. Write the new file under a temporary name, and prove that it replays. */
#include "tools/testing/accept.h"

#include "base/assertion.h"
#include "base/escape.h"
#include "tools/analysis/wording/wording.h"
#include "tools/testing/changes.h"
#include "tools/testing/program_run.h"

#include <inttypes.h>

/* The work on one recording. */
typedef struct acceptance {
    const evr_accept_options *options;
    evr_accept_result *result;
    evr_test_case test;
    evr_changes changes;
    evr_program_run rerun;
    evr_program_run replay; /* of the old recording, and later of the new */
    evr_output output;
} acceptance;

/* Each step returns whether to go on. The outcome is EVR_ACCEPT_ERROR until one sets another. */
static bool stop(acceptance *work, evr_accept_outcome outcome)
{
    work->result->outcome = outcome;
    return false;
}

static bool refuse_run(acceptance *work, const evr_program_run *run, const char *why)
{
    if (work->options->test.interrupted())
        return false;
    evr_buffer_printf(&work->result->details, "  %s: %s\n", why, run->finding.summary);
    evr_add_lines(&work->result->details, "    | ", evr_buffer_bytes(&run->output));
    return stop(work, run->finding.kind == EVR_FOUND_UNVERIFIABLE ? EVR_ACCEPT_ERROR
                                                                  : EVR_ACCEPT_REFUSED);
}

static bool cannot_read(acceptance *work, const evr_error *error)
{
    evr_add_lines(&work->result->details, "  ", evr_text_bytes(error->message));
    return false;
}

static bool cannot_write(acceptance *work, const evr_error *error)
{
    work->result->write_error = *error;
    return false;
}

static bool replay_old(acceptance *work, const char *path)
{
    evr_error error;
    if (!evr_test_case_open(&work->test, &work->options->test, path, &error) ||
        !evr_changes_add(&work->changes, work->test.recording.path, &error))
        return cannot_read(work, &error);
    if (evr_changes_old_is_scenario(&work->changes))
        return true;
    evr_run_program(&work->replay, &work->test, evr_test_case_launch_options(&work->test), NULL);
    work->result->replayed = work->replay.finding;
    if (work->replay.finding.kind == EVR_FOUND_MATCH && !work->options->extra_frames)
        return stop(work, EVR_ACCEPT_UNCHANGED);
    return true;
}

static bool record_rerun(acceptance *work)
{
    evr_launch_options launch = evr_test_case_launch_options(&work->test);
    launch.request.mode = EVR_MODE_RERUN;
    launch.request.record.lean = work->changes.runs[EVR_OLD].setup.lean;
    launch.request.reads_missing_live = work->options->live_reads;
    launch.request.extra_frames = work->options->extra_frames;
    evr_run_program(&work->rerun, &work->test, launch, work->test.recording.name);

    const evr_finding *finding = &work->rerun.finding;
    if (finding->kind == EVR_FOUND_MISSING_VALUE) {
        evr_buffer_printf(&work->result->details,
                          "  the program reads \"%s\", which the recording lacks; --live-reads "
                          "lets it make that read for real\n",
                          finding->subject);
        return stop(work, EVR_ACCEPT_REFUSED);
    }
    if (finding->kind != EVR_FOUND_RERUN_ENDED)
        return refuse_run(work, &work->rerun, "with the old inputs");
    EVR_ASSERT(work->rerun.recording);
    evr_error error;
    return evr_changes_add(&work->changes, work->rerun.recording, &error) ||
           cannot_read(work, &error);
}

static void say_first_unused(acceptance *work)
{
    evr_buffer *out = &work->result->details;
    evr_recording *old = evr_recording_open(work->test.recording.path, NULL);
    evr_stored_event input;
    if (old && evr_recording_event(old, work->rerun.finding.first_unused_input, &input)) {
        evr_buffer_add_text(out, ", from ");
        evr_escape_text(out, input.type->layout->name);
        evr_buffer_printf(out, " in frame %" PRIu64, input.frame);
        if (evr_changes_old_is_scenario(&work->changes)) {
            evr_buffer_add_text(out, " at ");
            evr_say_name(out, old, input.site);
            evr_buffer_add_text(out, "; does the program have that type, on that bus?");
        }
    }
    evr_recording_close(old);
}

/* The rerun did not fail, but neither did the replay, and that showed nothing. */
static void say_unproven_fix(const evr_verdict *verdict, evr_buffer *out)
{
    for (const evr_gap *gap = verdict->gaps; gap < verdict->gaps + verdict->gap_count; gap++)
        if (!gap->passes && (strcmp(gap->name, evr_gap_name(EVR_GAP_CRASH)) == 0 ||
                             strcmp(gap->name, evr_gap_name(EVR_GAP_HANG)) == 0))
            evr_buffer_printf(out, "  it would erase the failure, and nothing shows %s\n",
                              gap->text);
}

static bool check_losses(acceptance *work)
{
    evr_buffer *out = &work->result->details;
    const evr_finding *finding = &work->rerun.finding;
    if (finding->unused_inputs) {
        evr_say_counted_after(out, "  ", finding->unused_inputs, "input");
        evr_buffer_add_text(out, " went unused");
        say_first_unused(work);
        evr_buffer_add_text(out, "\n");
    }
    if (*finding->lost_fields)
        evr_buffer_printf(out, "  the inputs would lose what they hold in %s\n",
                          finding->lost_fields);
    say_unproven_fix(&work->result->replayed.verdict, out);
    evr_changes_describe_losses(&work->changes, out);
    if (!out->size || work->options->force)
        return true;
    evr_buffer_add_text(out, "  if that is intended, add --force\n");
    return stop(work, EVR_ACCEPT_REFUSED);
}

static bool replace_file(acceptance *work)
{
    evr_accept_result *result = work->result;
    evr_error error;
    if (!evr_program_run_stage(&work->rerun, work->test.recording.name, true, &work->output,
                               &error))
        return cannot_write(work, &error);
    evr_replay_staged(&work->replay, &work->test, &work->output);
    if (work->replay.finding.kind == EVR_FOUND_MATCH)
        return evr_output_commit(&work->output, &error) || cannot_write(work, &error);
    refuse_run(work, &work->replay, "the new recording does not replay");
    if (result->outcome == EVR_ACCEPT_REFUSED)
        evr_buffer_add_text(&result->details, "  \"evr verify\" finds what is not repeatable\n");
    return false;
}

static void say_changes(acceptance *work)
{
    evr_buffer *out = &work->result->details;
    const evr_finding *before = &work->result->replayed, *rerun = &work->rerun.finding;
    evr_buffer_clear(out);
    if (before->kind == EVR_FOUND_DIVERGENCE)
        evr_buffer_printf(out, "  first change, in frame %" PRIu64 ": %s\n", before->frame,
                          before->summary);
    if (before->kind == EVR_FOUND_DIVERGENCE && *before->field && *before->expected)
        evr_buffer_printf(out, "  %s: %s -> %s\n", before->field, before->expected, before->actual);
    evr_changes_describe(&work->changes, out);
    if (rerun->unused_inputs) {
        evr_say_counted_after(out, "  dropped: ", rerun->unused_inputs, "unused input");
        evr_buffer_add_text(out, "\n");
    }
    if (*rerun->live_reads)
        evr_buffer_printf(out, "  read live: %s\n", rerun->live_reads);
}

void evr_accept(const char *path, const evr_accept_options *options, evr_accept_result *result)
{
    static bool (*const later_steps[])(acceptance *) = {record_rerun, check_losses, replace_file};
    *result = (evr_accept_result){.outcome = EVR_ACCEPT_ERROR};
    acceptance work = {.options = options, .result = result};
    bool passed = replay_old(&work, path);
    for (size_t i = 0; passed && i < EVR_COUNT_OF(later_steps); i++)
        passed = !options->test.interrupted() && later_steps[i](&work);
    if (passed) {
        result->outcome = EVR_ACCEPT_REPLACED;
        say_changes(&work);
    }
    evr_output_discard(&work.output);
    evr_program_run_free(&work.rerun);
    evr_program_run_free(&work.replay);
    evr_changes_free(&work.changes);
    evr_test_case_close(&work.test);
}
