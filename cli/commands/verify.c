#include "base/escape.h"
#include "cli/messages.h"
#include "cli/progress.h"
#include "cli/running/diagnosis.h"
#include "cli/running/replaying.h"
#include "cli/signals.h"
#include "tools/formats/finding_json.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    RUNS,
    LOOSE,
    HANG_TIMEOUT,
    JSON
};

enum {
    RUNS_MIN = 3,
    RUNS_MAX = 1000,
    CONFIRMING_RUNS = 8,
    PADDING_MAX = 4096
};

static const evr_option options[] = {[RUNS] = {.name = "runs",
                                               .letter = 'n',
                                               .kind = EVR_OPTION_COUNT,
                                               .argument = "N",
                                               .preset = "6",
                                               .help = "replay N times, from 3 to 1000"},
                                     [LOOSE] = EVR_LOOSE_OPTION,
                                     [HANG_TIMEOUT] = EVR_HANG_TIMEOUT_OPTION,
                                     [JSON] = EVR_JSON_OPTION,
                                     {0}};

typedef struct series {
    const evr_invocation *call;
    evr_replayable recording;
    evr_finding *findings;
    size_t wanted, count;
} series;

static evr_launch *start_trial(const series *self, evr_error *error)
{
    const evr_option_value *given = self->call->options;
    evr_launch_options wanted = evr_replay_launch_options(&self->recording, self->call->program,
                                                          given[LOOSE].given, &given[HANG_TIMEOUT]);
    wanted.streams = EVR_STREAMS_DISCARDED;
    /* A longer environment moves the stack, even where addresses are not randomised. */
    char padding[PADDING_MAX + 32];
    snprintf(padding, sizeof padding, "EVR_PADDING=%*s", (int)(self->count * 1201 % PADDING_MAX),
             "");
    char *const environment[] = {padding, NULL};
    if (evr_trial_is_disturbed(self->count, self->wanted)) {
        wanted.request.heap_seed = self->count;
        wanted.environment = environment;
    } else {
        wanted.fixed_addresses = true;
    }
    return evr_launch_start(&wanted, error);
}

/* Returns whether another is worth running. */
static bool run_trial(series *self)
{
    evr_finding *finding = &self->findings[self->count];
    evr_error error;
    evr_launch *launch = start_trial(self, &error);
    self->count++;
    if (!launch) {
        evr_finding_refuse(finding, error.message);
        return false;
    }
    while (!evr_launch_poll(launch) && !evr_interrupted()) {
        evr_progress_show("replay %zu, frame %" PRIu64, self->count,
                          evr_channel_position(evr_launch_channel(launch)).frame);
        evr_launch_wait(&launch, 1);
    }
    *finding = evr_launch_finish(launch)->finding;
    evr_launch_destroy(launch);
    return finding->verdict.result != EVR_CANNOT_VERIFY;
}

static bool needs_another_trial(const series *self)
{
    return self->count < self->wanted ||
           (self->count < self->wanted + CONFIRMING_RUNS &&
            evr_diagnose(self->findings, self->count, self->wanted).rests_on_agreement);
}

static void print_trials(const series *self)
{
    for (size_t i = 0; i < self->count; i++) {
        const evr_finding *finding = &self->findings[i];
        printf("replay %zu, %-10s ", i + 1,
               evr_trial_is_disturbed(i, self->wanted) ? "disturbed:" : "steady:");
        if (finding->verdict.result == EVR_MATCHED)
            puts("matched");
        else
            printf("%s in frame %" PRIu64 "%s%s\n", evr_finding_kind_word(finding->kind),
                   finding->frame, *finding->actual ? ", got " : "", finding->actual);
    }
}

static void print_report(const series *self, const evr_diagnosis *diagnosis)
{
    const evr_finding *earliest = &self->findings[diagnosis->earliest];
    if (diagnosis->result == EVR_CANNOT_VERIFY) {
        fputs(earliest->verdict.report, stderr);
        return;
    }
    print_trials(self);
    printf("\n%s\n", earliest->verdict.report);
    printf("%s: %s\n", diagnosis->result == EVR_MATCHED ? "repeatable" : "finding",
           diagnosis->explanation);
    if (diagnosis->fix)
        printf("likely fix: %s\n", diagnosis->fix);
}

static void write_report(const series *self, const evr_diagnosis *diagnosis)
{
    evr_json json = EVR_JSON_REPORT(stdout);
    evr_json_object(&json, NULL);
    evr_json_string(&json, "recording", self->call->operands[0]);
    evr_json_string(&json, "result", evr_result_word(diagnosis->result));
    evr_json_string(&json, "diagnosis", diagnosis->name);
    evr_json_string(&json, "explanation", diagnosis->explanation);
    if (diagnosis->fix)
        evr_json_string(&json, "fix", diagnosis->fix);
    if (diagnosis->result != EVR_MATCHED)
        evr_json_uint(&json, "earliest", diagnosis->earliest);
    evr_json_array(&json, "replays");
    for (size_t i = 0; i < self->count; i++) {
        evr_json_object(&json, NULL);
        evr_json_bool(&json, "disturbed", evr_trial_is_disturbed(i, self->wanted));
        evr_finding_write_json(&self->findings[i], &json);
        evr_json_end(&json);
    }
    evr_json_end(&json);
    evr_json_end(&json);
}

static int verify(series *self)
{
    evr_error error;
    if (evr_replayable_open(&self->recording, self->call->operands[0], &error)) {
        evr_interrupt_defer();
        while (needs_another_trial(self) && run_trial(self))
            continue;
        evr_replayable_close(&self->recording);
    } else {
        evr_finding_refuse(&self->findings[self->count++], error.message);
    }
    evr_progress_clear();
    if (evr_interrupted())
        return EVR_EXIT_TROUBLE;
    const evr_diagnosis diagnosis = evr_diagnose(self->findings, self->count, self->wanted);
    if (self->call->options[JSON].given)
        write_report(self, &diagnosis);
    else
        print_report(self, &diagnosis);
    return (int)diagnosis.result;
}

static int run(const evr_invocation *call)
{
    series self = {.call = call, .wanted = call->options[RUNS].number};
    if (self.wanted < RUNS_MIN || self.wanted > RUNS_MAX)
        return evr_usage_error(call->command, "--runs must be from %d to %d", RUNS_MIN, RUNS_MAX);
    self.findings = calloc(self.wanted + CONFIRMING_RUNS, sizeof *self.findings);
    const int status = self.findings ? verify(&self) : evr_trouble("out of memory");
    free(self.findings);
    return status;
}

const evr_command evr_verify_command = {
    .name = "verify",
    .summary = "find what keeps a program from repeating itself",
    .usage = "FILE [OPTION...] -- PROGRAM...",
    .description = "Replays the recording several times. The first and last replays are steady: "
                   "they have the same addresses and heap. The rest are disturbed: addresses move, "
                   "and fresh and freed memory is filled with junk. It reports the first place at "
                   "which any replay differs, and from how the replays differ among themselves, "
                   "the likely cause. The program's output is discarded.",
    .exits = {[EVR_EXIT_OK] = "every replay matched",
              [EVR_EXIT_FAILED] = "some replay did not match",
              [EVR_EXIT_TROUBLE] = "cannot verify"},
    .options = options,
    .examples = (const evr_example[]){{"evr verify run.evr -- ./game --headless",
                                       "Check a newly ported game for unrecorded reads."},
                                      {"evr verify run.evr --runs 50 -- ./server",
                                       "Look harder for a rare difference."},
                                      {0}},
    .min_operands = 1,
    .max_operands = 1,
    .program = EVR_PROGRAM_REQUIRED,
    .run = run};
