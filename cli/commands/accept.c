#include "tools/testing/accept.h"
#include "base/escape.h"
#include "cli/launching.h"
#include "cli/messages.h"
#include "cli/progress.h"
#include "cli/signals.h"
#include "tools/formats/finding_json.h"
#include "tools/testing/suite.h"

enum {
    FORCE,
    LIVE_READS,
    EXTRA_FRAMES,
    OWN_ARGS,
    ALLOW,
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
    [ALLOW] = EVR_ALLOW_OPTION,
    [HANG_TIMEOUT] = EVR_HANG_TIMEOUT_OPTION,
    [JSON] = EVR_JSON_OPTION,
    {0}};

static const evr_example examples[] = {
    {"evr accept tests/ -- ./game --headless", "Update every test after an intended change."},
    {"evr accept jump.jsonl --live-reads -- ./game --headless",
     "Fill in a scenario that lists only inputs."},
    {0}};

static const struct {
    const char *word;
    int status;
} outcomes[] = {[EVR_ACCEPT_UNCHANGED] = {"unchanged", EVR_EXIT_OK},
                [EVR_ACCEPT_REPLACED] = {"accepted", EVR_EXIT_OK},
                [EVR_ACCEPT_REFUSED] = {"refused", EVR_EXIT_FAILED},
                [EVR_ACCEPT_ERROR] = {"refused", EVR_EXIT_TROUBLE}};

static void print_result(const char *path, evr_accept_result *result)
{
    evr_buffer name = {0};
    evr_escape_text(&name, path);
    printf("%-9s %s\n%s", outcomes[result->outcome].word, evr_buffer_text(&name),
           evr_buffer_text(&result->details));
    evr_buffer_free(&name);
}

static void write_result(evr_json *json, const char *path, evr_accept_result *result)
{
    evr_json_object(json, NULL);
    evr_json_string(json, "recording", path);
    evr_json_string(json, "result", outcomes[result->outcome].word);
    evr_json_string(json, "report", evr_buffer_text(&result->details));
    if (result->replayed.kind == EVR_FOUND_DIVERGENCE) {
        evr_json_object(json, "first_change");
        evr_finding_write_json(&result->replayed, json);
        evr_json_end(json);
    }
    evr_json_end(json);
}

/* `json` is NULL for text. */
static int accept_one(const char *path, const evr_accept_options *wanted, evr_json *json)
{
    evr_accept_result result;
    evr_accept(path, wanted, &result);
    if (result.write_error.status != EVR_OK)
        evr_tell("%s", result.write_error.message);
    const int status = outcomes[result.outcome].status;
    const bool is_judged = status == EVR_EXIT_OK || !evr_interrupted();
    evr_progress_clear();
    if (is_judged && json)
        write_result(json, path, &result);
    else if (is_judged)
        print_result(path, &result);
    fflush(stdout);
    evr_buffer_free(&result.details);
    return status;
}

static int accept_all(const evr_invocation *call, const evr_strings *paths)
{
    const evr_option_value *given = call->options;
    evr_accept_options wanted = {.test = evr_test_options_for(call, &given[HANG_TIMEOUT]),
                                 .force = given[FORCE].given,
                                 .live_reads = given[LIVE_READS].given,
                                 .extra_frames = given[EXTRA_FRAMES].number};
    wanted.test.own_arguments = given[OWN_ARGS].given;
    wanted.test.allowed = (evr_gap_set)given[ALLOW].number;
    evr_json report = EVR_JSON_REPORT(stdout), *json = given[JSON].given ? &report : NULL;
    if (json) {
        evr_json_object(json, NULL);
        evr_json_array(json, "tests");
    }
    int worst = EVR_EXIT_OK;
    evr_interrupt_defer();
    for (size_t i = 0; i < paths->count && !evr_interrupted(); i++) {
        evr_progress_show("accepting %zu of %zu: %s", i + 1, paths->count, paths->items[i]);
        const int status = accept_one(paths->items[i], &wanted, json);
        worst = status > worst ? status : worst;
    }
    if (json) {
        evr_json_end(json);
        evr_json_end(json);
    }
    return worst;
}

static int run(const evr_invocation *call)
{
    evr_strings paths = {0};
    evr_error error;
    const bool found = evr_suite_find(call->operands, call->operand_count, &paths, &error);
    const int status = found ? accept_all(call, &paths) : evr_trouble("%s", error.message);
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
