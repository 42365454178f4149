/* Accepting takes up to four steps, and the file is replaced only if all of them pass:
 * 1. Replay the old recording. If it matches and has nothing to gain, there is nothing to do.
 * 2. Rerun the program on the old inputs and reads, record that, and sum up how the two differ.
 * 3. Refuse a new recording that would test less than the old one, unless forced.
 * 4. Write the new file under a temporary name, and prove by several replays that it repeats. */
#include "tools/testing/accept.h"

#include "base/assertion.h"
#include "base/escape.h"
#include "replay/ending.h"
#include "tools/analysis/wording/wording.h"
#include "tools/testing/losses.h"
#include "tools/testing/program_run.h"

#include <inttypes.h>
#include <string.h>

enum {
    /* A program that differs one time in two then gets through one time in a thousand. */
    PROOFS_MAX = 10,
    PROOFS_MIN = 3,
    PROOFS_TIME_NS = 2000000000 /* after this long, the least will do */
};

/* The work on one recording. */
typedef struct acceptance {
    const evr_accept_options *options;
    evr_accept_result *result;
    evr_test_case test;
    evr_run old;
    evr_program_run rerun;
    evr_program_run replay;       /* of the old recording, and later of the new */
    evr_program_run loose_replay; /* of an old lean one whose events cannot be summed up */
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

static bool read_old(acceptance *work, const char *path, evr_error *error)
{
    if (!evr_test_case_open(&work->test, &work->options->test, path, error))
        return false;
    evr_recording *recording = evr_recording_open(work->test.recording.path, error);
    if (!recording)
        return false;
    /* Its setup's text goes with the recording, and is not used. */
    work->old = *evr_recording_run(recording);
    evr_recording_close(recording);
    return true;
}

static bool replay_old(acceptance *work, const char *path)
{
    evr_error error;
    if (!read_old(work, path, &error))
        return cannot_read(work, &error);
    if (evr_run_is_scenario(&work->old))
        return true;
    evr_run_program(&work->replay, &work->test, evr_test_case_launch_options(&work->test), NULL);
    const evr_finding *finding = &work->replay.finding;
    work->result->replayed = *finding;
    if (finding->kind == EVR_FOUND_MATCH && !finding->is_outdated && !work->options->extra_frames)
        return stop(work, EVR_ACCEPT_UNCHANGED);
    return true;
}

static bool record_rerun(acceptance *work)
{
    const evr_accept_options *options = work->options;
    evr_launch_options launch = evr_test_case_launch_options(&work->test);
    launch.request.mode = EVR_MODE_RERUN;
    launch.request.record.lean = work->old.setup.lean;
    launch.request.reads_missing_live = options->live_reads;
    launch.request.keeps_pace = true;
    /* The old file had the program run on as far as this, so the new one does too. */
    launch.request.follows_failure =
        evr_run_has_failure(&work->old, options->test.allowed) && !options->extra_frames;
    launch.request.extra_frames =
        launch.request.follows_failure ? EVR_FRAMES_TO_SURVIVE : options->extra_frames;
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
    const evr_changes_options wanted = {.ignore = options->test.ignore};
    work->result->has_changes = evr_changes_find_in_files(
        &work->result->changes, work->test.recording.path, work->rerun.recording, &wanted, &error);
    return work->result->has_changes || cannot_read(work, &error);
}

/* If the summary lacks the events, only a replay can show a change to them, and one that stopped at
 * a changed handler has not come to it. */
static bool replay_loosely(acceptance *work)
{
    if (!work->result->changes.not_compared || work->result->replayed.kind != EVR_FOUND_DIVERGENCE)
        return true;
    evr_launch_options launch = evr_test_case_launch_options(&work->test);
    launch.request.loose = true;
    evr_run_program(&work->loose_replay, &work->test, launch, NULL);
    return true;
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
        if (evr_run_is_scenario(&work->old)) {
            evr_buffer_add_text(out, " at ");
            evr_say_name(out, old, input.site);
            evr_buffer_add_text(out, "; does the program have that type, on that bus?");
        }
    }
    evr_recording_close(old);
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
    evr_losses_describe(out, &work->result->changes, &work->result->replayed, finding,
                        work->options->test.allowed);
    if (!out->size || work->options->force)
        return true;
    evr_buffer_add_text(out, "  if that is intended, add --force\n");
    return stop(work, EVR_ACCEPT_REFUSED);
}

static bool prove(acceptance *work)
{
    uint64_t spent_ns = 0;
    for (int proof = 1; proof <= PROOFS_MAX && (proof <= PROOFS_MIN || spent_ns < PROOFS_TIME_NS);
         proof++) {
        evr_replay_staged(&work->replay, &work->test, &work->output);
        spent_ns += work->replay.duration_ns;
        if (work->replay.finding.kind == EVR_FOUND_MATCH)
            continue;
        refuse_run(work, &work->replay,
                   proof == 1 ? "the new recording does not replay"
                              : "the new recording does not replay every time");
        if (evr_found_failure(work->replay.finding.kind))
            evr_buffer_add_text(&work->result->details,
                                "  \"evr verify\" finds what is not repeatable\n");
        else if (work->replay.finding.kind == EVR_FOUND_GAP)
            evr_buffer_printf(&work->result->details, "  %s\n", work->replay.finding.hint);
        return false;
    }
    return true;
}

static bool replace_file(acceptance *work)
{
    evr_error error;
    if (!evr_program_run_stage(&work->rerun, work->test.recording.name, true, &work->output,
                               &error))
        return cannot_write(work, &error);
    return prove(work) && (work->options->is_dry_run || evr_output_commit(&work->output, &error) ||
                           cannot_write(work, &error));
}

/* They come first, and then any reasons for refusing them. */
static void say_changes(acceptance *work)
{
    evr_accept_result *result = work->result;
    const evr_finding *before = &result->replayed, *rerun = &work->rerun.finding;
    evr_buffer out = {0};
    if (before->kind == EVR_FOUND_DIVERGENCE &&
        (result->changes.not_compared || !result->changes.list.count))
        evr_buffer_printf(&out, "  first change, in frame %" PRIu64 ": %s\n", before->frame,
                          before->summary);
    const evr_finding *loose = &work->loose_replay.finding;
    if (loose->kind == EVR_FOUND_DIVERGENCE &&
        (loose->frame != before->frame || strcmp(loose->summary, before->summary) != 0))
        evr_buffer_printf(&out, "  first change under --loose, in frame %" PRIu64 ": %s\n",
                          loose->frame, loose->summary);
    evr_changes_describe(&out, &result->changes);
    if (work->options->test.ignore)
        evr_buffer_add_text(&out,
                            "  not shown, but stored as it is now: what --ignore leaves out\n");
    if (*rerun->live_reads)
        evr_buffer_printf(&out, "  read live: %s\n", rerun->live_reads);
    if (result->details.size)
        evr_buffer_add_text(&out, result->outcome == EVR_ACCEPT_REPLACED ? "  forced, although:\n"
                                                                         : "  refused, because:\n");
    evr_add_lines(&out, "  ", evr_buffer_bytes(&result->details));
    evr_buffer_free(&result->details);
    result->details = out;
}

void evr_accept(const char *path, const evr_accept_options *options, evr_accept_result *result)
{
    static bool (*const later_steps[])(acceptance *) = {record_rerun, replay_loosely, check_losses,
                                                        replace_file};
    *result = (evr_accept_result){.outcome = EVR_ACCEPT_ERROR};
    acceptance work = {.options = options, .result = result};
    bool passed = replay_old(&work, path);
    for (size_t i = 0; passed && i < EVR_COUNT_OF(later_steps); i++)
        passed = !options->test.interrupted() && later_steps[i](&work);
    if (passed)
        result->outcome = EVR_ACCEPT_REPLACED;
    if (result->has_changes)
        say_changes(&work);
    evr_output_discard(&work.output);
    evr_program_run_free(&work.rerun);
    evr_program_run_free(&work.replay);
    evr_program_run_free(&work.loose_replay);
    evr_test_case_close(&work.test);
}

void evr_accept_result_free(evr_accept_result *result)
{
    evr_buffer_free(&result->details);
    evr_changes_free(&result->changes);
}
