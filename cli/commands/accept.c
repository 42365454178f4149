#include "base/escape.h"
#include "cli/feeding/changes.h"
#include "cli/feeding/feed.h"
#include "cli/messages.h"
#include "cli/progress.h"
#include "cli/running/excerpt.h"
#include "cli/running/replaying.h"
#include "cli/running/suite.h"
#include "cli/signals.h"
#include "tools/analysis/wording/wording.h"
#include "tools/formats/finding_json.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    FORCE,
    LIVE_READS,
    EXTRA_FRAMES,
    OWN_ARGS,
    HANG_TIMEOUT,
    JSON
};

static const evr_option options[] = {
    [FORCE] = {.name = "force",
               .letter = 'f',
               .help = "accept a run that tests less than the old one did"},
    [LIVE_READS] = {.name = "live-reads",
                    .help = "let the program make for real the reads that a recording lacks"},
    [EXTRA_FRAMES] = {.name = "extra-frames",
                      .kind = EVR_OPTION_COUNT,
                      .argument = "N",
                      .help = "run on for this many frames after the recording's last"},
    [OWN_ARGS] = EVR_OWN_ARGS_OPTION,
    [HANG_TIMEOUT] = EVR_HANG_TIMEOUT_OPTION,
    [JSON] = EVR_JSON_OPTION,
    {0}};

static const evr_example examples[] = {
    {"evr accept tests/ -- ./game --headless", "Update every test after an intended change."},
    {"evr accept jump.jsonl --live-reads -- ./game --headless",
     "Fill in a scenario that lists only inputs."},
    {0}};

/* The work on one recording. */
typedef struct acceptance {
    const evr_invocation *call;
    evr_replayable old;
    evr_strings command;
    evr_launch_options launch;
    evr_changes changes;
    evr_trial replay, feed;
    evr_output output;
    evr_buffer details; /* indented lines, for under the verdict */
} acceptance;

/* Each step returns an exit status, and the first that is not EVR_EXIT_OK ends the work. */
static int refuse(acceptance *work, evr_trial *trial, const char *why)
{
    if (evr_interrupted())
        return EVR_EXIT_TROUBLE;
    evr_buffer_printf(&work->details, "  %s: %s\n", why, trial->finding.summary);
    evr_buffer_add(&work->details, trial->output.data, trial->output.size);
    return trial->finding.kind == EVR_FOUND_UNVERIFIABLE ? EVR_EXIT_TROUBLE : EVR_EXIT_FAILED;
}

static int give_up(acceptance *work, const evr_error *error)
{
    evr_add_lines(&work->details, "  ", evr_text_bytes(error->message));
    return EVR_EXIT_TROUBLE;
}

static int prepare(acceptance *work, const char *path)
{
    const evr_invocation *call = work->call;
    evr_error error;
    if (!evr_replayable_open(&work->old, path, &error) ||
        !evr_suite_command(call->program, call->options[OWN_ARGS].given ? &work->old : NULL,
                           &work->command, &error) ||
        !evr_changes_add(&work->changes, work->old.path, &error))
        return give_up(work, &error);
    work->launch = evr_replay_launch_options(&work->old, work->command.items, false,
                                             &call->options[HANG_TIMEOUT]);
    return EVR_EXIT_OK;
}

static bool is_unchanged(acceptance *work)
{
    if (evr_changes_begin_with_scenario(&work->changes))
        return false;
    evr_trial_run(&work->replay, work->launch, NULL);
    return work->replay.finding.kind == EVR_FOUND_MATCH &&
           !work->call->options[EXTRA_FRAMES].number;
}

static int feed(acceptance *work)
{
    const evr_changes *changes = &work->changes;
    evr_launch_options launch = work->launch;
    launch.request.mode = EVR_MODE_RERUN;
    launch.request.record.lean = changes->runs[0].origin.lean;
    launch.request.reads_missing_live = work->call->options[LIVE_READS].given;
    launch.request.extra_frames = work->call->options[EXTRA_FRAMES].number;
    evr_trial_run(&work->feed, launch, work->old.name);

    const evr_finding *finding = &work->feed.finding;
    if (finding->kind == EVR_FOUND_MISSING_VALUE) {
        evr_buffer_printf(&work->details,
                          "  the program reads \"%s\", which the recording lacks; --live-reads "
                          "lets it make that read for real\n",
                          finding->subject);
        return EVR_EXIT_FAILED;
    }
    if (finding->kind != EVR_FOUND_RERUN_ENDED)
        return refuse(work, &work->feed, "with the old inputs");
    evr_error error;
    return evr_changes_add(&work->changes, work->feed.recording, &error) ? EVR_EXIT_OK
                                                                         : give_up(work, &error);
}

static void say_first_unused(acceptance *work)
{
    evr_buffer *out = &work->details;
    evr_recording *old = evr_recording_open(work->old.path, NULL);
    evr_stored_event input;
    if (old && evr_recording_event(old, work->feed.finding.first_unused_input, &input)) {
        evr_buffer_add_text(out, ", from ");
        evr_escape_text(out, input.type->layout->name);
        evr_buffer_printf(out, " in frame %" PRIu64, input.frame);
        if (evr_changes_begin_with_scenario(&work->changes)) {
            evr_buffer_add_text(out, " at ");
            evr_say_name(out, old, input.site);
            evr_buffer_add_text(out, "; does the program have that type, on that bus?");
        }
    }
    evr_recording_close(old);
}

static int weigh_losses(acceptance *work)
{
    evr_buffer *out = &work->details;
    const evr_finding *finding = &work->feed.finding;
    if (finding->unused_inputs) {
        evr_say_counted_after(out, "  ", finding->unused_inputs, "input");
        evr_buffer_add_text(out, " went unused");
        say_first_unused(work);
        evr_buffer_add_text(out, "\n");
    }
    if (*finding->lost_fields)
        evr_buffer_printf(out, "  the inputs would lose what they hold in %s\n",
                          finding->lost_fields);
    evr_changes_describe_losses(&work->changes, out);
    if (out->size && !work->call->options[FORCE].given) {
        evr_buffer_add_text(out, "  if that is intended, add --force\n");
        return EVR_EXIT_FAILED;
    }
    return EVR_EXIT_OK;
}

static int replace(acceptance *work)
{
    if (!evr_trial_stage(&work->feed, work->old.name, true, &work->output))
        return EVR_EXIT_TROUBLE;
    evr_trial *proof = calloc(1, sizeof *proof);
    if (!proof)
        return evr_trouble("out of memory");
    evr_trial_replay_staged(proof, work->launch, &work->output);
    int status = EVR_EXIT_OK;
    evr_error error;
    if (proof->finding.kind != EVR_FOUND_MATCH)
        status = refuse(work, proof, "the new recording does not replay");
    else if (!evr_output_commit(&work->output, &error))
        status = evr_trouble("%s", error.message);
    if (status == EVR_EXIT_FAILED)
        evr_buffer_add_text(&work->details, "  \"evr verify\" finds what is not repeatable\n");
    evr_trial_free(proof);
    free(proof);
    return status;
}

static void say_changes(acceptance *work)
{
    evr_buffer *out = &work->details;
    const evr_finding *before = &work->replay.finding, *fed = &work->feed.finding;
    evr_buffer_clear(out);
    if (before->kind == EVR_FOUND_DIVERGENCE)
        evr_buffer_printf(out, "  first change, in frame %" PRIu64 ": %s\n", before->frame,
                          before->summary);
    if (before->kind == EVR_FOUND_DIVERGENCE && *before->field && *before->expected)
        evr_buffer_printf(out, "  %s: %s -> %s\n", before->field, before->expected, before->actual);
    evr_changes_describe(&work->changes, out);
    if (fed->unused_inputs) {
        evr_say_counted_after(out, "  dropped: ", fed->unused_inputs, "unused input");
        evr_buffer_add_text(out, "\n");
    }
    if (*fed->live_reads)
        evr_buffer_printf(out, "  read live: %s\n", fed->live_reads);
}

static int accept_one(acceptance *work, const char *path, const char **verdict)
{
    int status = prepare(work, path);
    if (status == EVR_EXIT_OK && is_unchanged(work)) {
        *verdict = "unchanged";
        return status;
    }
    static int (*const steps[])(acceptance *) = {feed, weigh_losses, replace};
    for (size_t i = 0; status == EVR_EXIT_OK && i < EVR_COUNT_OF(steps); i++)
        status = evr_interrupted() ? EVR_EXIT_TROUBLE : steps[i](work);
    if (status == EVR_EXIT_OK)
        say_changes(work);
    *verdict = status == EVR_EXIT_OK ? "accepted" : "refused";
    return status;
}

static void print_result(acceptance *work, const char *path, const char *verdict)
{
    evr_buffer name = {0};
    evr_escape_text(&name, path);
    printf("%-9s %s\n%s", verdict, evr_buffer_text(&name), evr_buffer_text(&work->details));
    evr_buffer_free(&name);
}

static void write_result(evr_json *json, acceptance *work, const char *path, const char *verdict)
{
    evr_json_object(json, NULL);
    evr_json_string(json, "recording", path);
    evr_json_string(json, "result", verdict);
    evr_json_string(json, "report", evr_buffer_text(&work->details));
    if (work->replay.finding.kind == EVR_FOUND_DIVERGENCE) {
        evr_json_object(json, "first_change");
        evr_finding_write_json(&work->replay.finding, json);
        evr_json_end(json);
    }
    evr_json_end(json);
}

static int accept_and_report(const evr_invocation *call, const char *path, evr_json *json)
{
    acceptance *work = calloc(1, sizeof *work);
    if (!work)
        return evr_trouble("out of memory");
    work->call = call;
    const char *verdict;
    const int status = accept_one(work, path, &verdict);
    const bool is_judged = status == EVR_EXIT_OK || !evr_interrupted();
    evr_progress_clear();
    if (is_judged && json)
        write_result(json, work, path, verdict);
    else if (is_judged)
        print_result(work, path, verdict);
    fflush(stdout);

    evr_buffer_free(&work->details);
    evr_output_discard(&work->output);
    evr_trial_free(&work->feed);
    evr_trial_free(&work->replay);
    evr_changes_free(&work->changes);
    evr_strings_free(&work->command);
    evr_replayable_close(&work->old);
    free(work);
    return status;
}

static int accept_all(const evr_invocation *call, const evr_strings *paths, evr_json *json)
{
    int worst = EVR_EXIT_OK;
    evr_interrupt_defer();
    for (size_t i = 0; i < paths->count && !evr_interrupted(); i++) {
        evr_progress_show("accepting %zu of %zu: %s", i + 1, paths->count, paths->items[i]);
        const int status = accept_and_report(call, paths->items[i], json);
        worst = status > worst ? status : worst;
    }
    return worst;
}

static int accept_all_as_json(const evr_invocation *call, const evr_strings *paths)
{
    evr_json json = EVR_JSON_REPORT(stdout);
    evr_json_object(&json, NULL);
    evr_json_array(&json, "tests");
    const int status = accept_all(call, paths, &json);
    evr_json_end(&json);
    evr_json_end(&json);
    return status;
}

static int run(const evr_invocation *call)
{
    evr_strings paths = {0};
    int status = EVR_EXIT_TROUBLE;
    if (evr_suite_find(call, &paths))
        status = call->options[JSON].given ? accept_all_as_json(call, &paths)
                                           : accept_all(call, &paths, NULL);
    evr_strings_free(&paths);
    return status;
}

const evr_command evr_accept_command = {
    .name = "accept",
    .summary = "record a test's expectations again from its inputs",
    .usage = "PATH... [OPTION...] -- PROGRAM...",
    .description =
        "Feeds each recording's inputs and reads to the program, and replaces the file with what "
        "the program does now. A recording that still matches is left alone. A PATH is an .evr or "
        ".jsonl file, or a folder of them.\n"
        "A run that crashes, hangs or does not then replay is refused. So is one in which inputs "
        "go unused, checks vanish, or the program ends early or fails, unless --force is given.",
    .exits = {[EVR_EXIT_OK] = "every recording is accepted or unchanged",
              [EVR_EXIT_FAILED] = "some are refused",
              [EVR_EXIT_TROUBLE] = "some cannot be read or run"},
    .options = options,
    .examples = examples,
    .min_operands = 1,
    .max_operands = EVR_ANY_NUMBER,
    .program = EVR_PROGRAM_REQUIRED,
    .run = run};
