#include "base/escape.h"
#include "cli/feeding/shrinker.h"
#include "cli/messages.h"
#include "cli/progress.h"
#include "cli/running/replaying.h"
#include "cli/signals.h"
#include "tools/analysis/wording/wording.h"
#include "tools/formats/json.h"

#include <stdlib.h>

enum {
    OUTPUT,
    FORCE,
    HANG_TIMEOUT,
    JSON
};

static const evr_option options[] = {
    [OUTPUT] = {.name = "output",
                .letter = 'o',
                .kind = EVR_OPTION_PATH,
                .argument = "OUT",
                .help = "the recording to write; text if its name ends in .jsonl",
                .required = true},
    [FORCE] = EVR_FORCE_OPTION,
    [HANG_TIMEOUT] = EVR_HANG_TIMEOUT_OPTION,
    [JSON] = EVR_JSON_OPTION,
    {0}};

static const evr_example examples[] = {
    {"evr shrink crash.evr -o tests/crash.jsonl -- ./game --headless",
     "Turn a long run that crashed into a small test."},
    {0}};

static evr_json begin_json(const evr_invocation *call, const char *result)
{
    evr_json json = EVR_JSON_REPORT(stdout);
    evr_progress_clear();
    evr_json_object(&json, NULL);
    evr_json_string(&json, "recording", call->operands[0]);
    evr_json_string(&json, "result", result);
    return json;
}

static int explain_no_failure(const evr_invocation *call, evr_trial *first)
{
    const char *name = call->operands[0];
    if (evr_interrupted())
        return EVR_EXIT_TROUBLE;
    evr_progress_clear();
    fputs(evr_buffer_text(&first->output), stderr);
    if (first->finding.kind != EVR_FOUND_RERUN_ENDED)
        return evr_trouble("%s: %s", name, first->finding.summary);
    if (call->options[JSON].given) {
        evr_json json = begin_json(call, "no_failure");
        evr_json_end(&json);
    }
    evr_tell(
        "%s: the program does not crash, hang or exit with a failure on these inputs, so there "
        "is nothing to shrink; to see where it diverges, use \"evr replay\"",
        name);
    return EVR_EXIT_FAILED;
}

static void say_failure(evr_buffer *out, evr_trial *trial)
{
    const evr_finding *finding = &trial->finding;
    if (finding->kind == EVR_FOUND_HANG)
        evr_buffer_add_text(out, "hung");
    else
        evr_ending_describe(finding->ending, out);
    if (finding->kind == EVR_FOUND_RERUN_ENDED)
        return;
    evr_buffer_add_text(out, " ");
    evr_escape(out, evr_buffer_bytes(&trial->place));
}

static void report(evr_shrinker *shrinker, evr_tape_size before, const char *path)
{
    evr_buffer out = {0};
    evr_buffer_add_text(&out, "failure  ");
    say_failure(&out, &shrinker->best);
    evr_buffer_add_text(&out, "\nbefore   ");
    evr_say_tape_size(&out, before);
    evr_buffer_add_text(&out, "\nafter    ");
    evr_say_tape_size(&out, evr_shrinker_size(shrinker));
    evr_buffer_add_text(&out, shrinker->gave_up ? ", when the search was stopped" : "");
    evr_buffer_add_text(&out, "\nwrote    ");
    evr_escape_text(&out, path);
    evr_say_counted_after(&out, ", after ", shrinker->runs, "run");
    evr_progress_clear();
    puts(evr_buffer_text(&out));
    evr_buffer_free(&out);
}

static void write_size(evr_json *json, const char *key, evr_tape_size size)
{
    evr_json_object(json, key);
    evr_json_uint(json, "inputs", size.inputs);
    evr_json_uint(json, "active_polls", size.polls);
    evr_json_uint(json, "frames", evr_tape_ended_frames(size));
    evr_json_end(json);
}

static void report_as_json(const evr_invocation *call, evr_shrinker *shrinker, evr_tape_size before,
                           int status)
{
    static const char *const results[] = {[EVR_EXIT_OK] = "shrunk",
                                          [EVR_EXIT_FAILED] = "not_repeatable",
                                          [EVR_EXIT_TROUBLE] = "stopped"};
    evr_json json = begin_json(call, results[status]);
    evr_buffer failure = {0};
    say_failure(&failure, &shrinker->best);
    evr_json_string(&json, "failure", evr_buffer_text(&failure));
    evr_buffer_free(&failure);
    write_size(&json, "before", before);
    write_size(&json, "after", evr_shrinker_size(shrinker));
    evr_json_string(&json, "output", call->options[OUTPUT].text);
    evr_json_uint(&json, "runs", shrinker->runs);
    evr_json_end(&json);
}

/* The result is kept even so, since it is the best there is. */
static int confirm(evr_shrinker *shrinker, const evr_output *output)
{
    if (evr_interrupted())
        return EVR_EXIT_TROUBLE;
    if (shrinker->gave_up)
        return evr_trouble("the search stopped early: %s", shrinker->latest.finding.summary);
    evr_progress_show("shrinking: replaying the result");
    evr_trial_replay_staged(&shrinker->latest, shrinker->launch, output);
    if (evr_interrupted() || evr_trials_fail_alike(&shrinker->best, &shrinker->latest))
        return EVR_EXIT_OK;
    evr_tell("the result does not fail in the same way when it is replayed (%s); \"evr verify\" "
             "finds what is not repeatable",
             shrinker->latest.finding.summary);
    return EVR_EXIT_FAILED;
}

static int shrink(const evr_invocation *call, evr_shrinker *shrinker)
{
    const evr_tape_size before = evr_shrinker_size(shrinker);
    evr_interrupt_defer();
    if (!evr_shrinker_start(shrinker))
        return explain_no_failure(call, &shrinker->best);
    evr_shrinker_search(shrinker);

    evr_output output;
    const char *path = call->options[OUTPUT].text;
    evr_error error;
    if (shrinker->best.finding.kind == EVR_FOUND_RERUN_ENDED &&
        !evr_trial_forget_status(&shrinker->best, path, &error))
        return evr_trouble("%s", error.message);
    if (!evr_trial_stage(&shrinker->best, path, call->options[FORCE].given, &output))
        return EVR_EXIT_TROUBLE;
    const int status = confirm(shrinker, &output);
    if (!evr_output_commit(&output, &error))
        return evr_trouble("%s", error.message);
    if (call->options[JSON].given)
        report_as_json(call, shrinker, before, status);
    else
        report(shrinker, before, path);
    return status;
}

static int run(const evr_invocation *call)
{
    /* Finds out now, and not after the search, whether the result can be written. */
    evr_error error = {EVR_ERROR_MEMORY, "out of memory"};
    if (!evr_output_check(call->options[OUTPUT].text, call->options[FORCE].given, &error))
        return evr_trouble("%s", error.message);

    evr_replayable source = {0};
    evr_recording *recording = NULL;
    evr_shrinker *shrinker = calloc(1, sizeof *shrinker);
    int status;
    if (shrinker && evr_replayable_open(&source, call->operands[0], &error) &&
        (recording = evr_recording_open(source.path, &error)) &&
        evr_input_set_load(&shrinker->tape, recording, &error)) {
        shrinker->beside = call->options[OUTPUT].text;
        shrinker->launch =
            evr_replay_launch_options(&source, call->program, false, &call->options[HANG_TIMEOUT]);
        status = shrink(call, shrinker);
    } else {
        status = evr_trouble("%s", error.message);
    }
    if (shrinker)
        evr_shrinker_free(shrinker);
    free(shrinker);
    evr_recording_close(recording);
    evr_replayable_close(&source);
    return status;
}

const evr_command evr_shrink_command = {
    .name = "shrink",
    .summary = "cut a failing recording down to the inputs that matter",
    .usage = "FILE -o OUT [OPTION...] -- PROGRAM...",
    .description = "Runs the program again and again with fewer inputs, fewer frames and more "
                   "polls idle, and keeps each cut after which it still fails in the same way: the "
                   "same signal in the same handler after the same evr call, a hang there, or the "
                   "same failing exit status. No single input can be removed from the result.\n"
                   "Ctrl-C stops the search and writes the smallest recording so far.",
    .exits = {[EVR_EXIT_OK] = "OUT reproduces the failure",
              [EVR_EXIT_FAILED] = "the program does not fail, or not repeatably",
              [EVR_EXIT_TROUBLE] = "the program cannot be run, or the search stopped early"},
    .options = options,
    .examples = examples,
    .min_operands = 1,
    .max_operands = 1,
    .program = EVR_PROGRAM_REQUIRED,
    .run = run};
