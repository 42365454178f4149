#include "base/quantity.h"
#include "cli/messages.h"
#include "cli/progress.h"
#include "cli/running/excerpt.h"
#include "cli/running/scoreboard.h"
#include "cli/running/suite.h"
#include "cli/signals.h"
#include "tools/files/output.h"

#include <stdlib.h>
#include <string.h>

enum {
    JOBS,
    SHARD,
    OWN_ARGS,
    LOOSE,
    TIMEOUT,
    HANG_TIMEOUT,
    JUNIT,
    FORCE,
    JSON
};

enum {
    JOBS_MAX = 256
};

static const evr_option options[] = {
    [JOBS] = {.name = "jobs",
              .letter = 'j',
              .kind = EVR_OPTION_COUNT,
              .argument = "N",
              .preset = "1",
              .positive = true,
              .help = "replay up to N recordings at once"},
    [SHARD] = {.name = "shard",
               .kind = EVR_OPTION_TEXT,
               .argument = "I/N",
               .preset = "1/1",
               .help = "take every Nth recording, starting with the Ith"},
    [OWN_ARGS] = EVR_OWN_ARGS_OPTION,
    [LOOSE] = EVR_LOOSE_OPTION,
    [TIMEOUT] = {.name = "timeout",
                 .kind = EVR_OPTION_DURATION,
                 .argument = "TIME",
                 .help = "fail a replay that takes longer than this in all"},
    [HANG_TIMEOUT] = EVR_HANG_TIMEOUT_OPTION,
    [JUNIT] = {.name = "junit",
               .kind = EVR_OPTION_PATH,
               .argument = "OUT",
               .help = "also write the results as JUnit XML"},
    [FORCE] = EVR_FORCE_OPTION,
    [JSON] = EVR_JSON_OPTION,
    {0}};

typedef struct test {
    const char *path;
    evr_replayable recording;
    evr_test_result *result; /* from when it ends until it is reported */
} test;

/* Tests start and are reported in order, whichever ends first. */
typedef struct runner {
    const evr_invocation *call;
    test *tests;
    size_t count, started, ended, reported;
    size_t jobs;
    evr_launch *launches[JOBS_MAX];
    test *running[JOBS_MAX];
    evr_scoreboard board;
    evr_error error; /* what stopped the whole run */
} runner;

static bool parse_shard(const char *text, uint64_t *index, uint64_t *count)
{
    const char *slash = strchr(text, '/');
    char first[32];
    return slash && snprintf(first, sizeof first, "%.*s", (int)(slash - text), text) < 32 &&
           evr_parse_count(first, index) && evr_parse_count(slash + 1, count) && *index >= 1 &&
           *index <= *count;
}

static evr_test_result *end_test(runner *self, test *ended)
{
    evr_replayable_close(&ended->recording);
    ended->result = calloc(1, sizeof *ended->result);
    if (ended->result)
        ended->result->path = ended->path;
    else
        (void)EVR_FAIL_MEMORY(&self->error);
    self->ended++;
    return ended->result;
}

static evr_launch *launch_test(runner *self, const test *next, char *const *command)
{
    const evr_option_value *given = self->call->options;
    evr_launch_options wanted = evr_replay_launch_options(&next->recording, command,
                                                          given[LOOSE].given, &given[HANG_TIMEOUT]);
    wanted.streams = EVR_STREAMS_CAPTURED;
    wanted.timeout_s = (double)given[TIMEOUT].number / 1e9;
    return evr_launch_start(&wanted, &self->error);
}

static void start_test(runner *self, size_t job)
{
    test *next = self->running[job] = &self->tests[self->started++];
    const bool with_arguments = self->call->options[OWN_ARGS].given;
    evr_strings command = {0};
    evr_error error;
    if (evr_replayable_open(&next->recording, next->path, &error) &&
        evr_suite_command(self->call->program, with_arguments ? &next->recording : NULL, &command,
                          &error))
        self->launches[job] = launch_test(self, next, command.items);
    else if (end_test(self, next))
        evr_finding_refuse(&next->result->finding, error.message);
    evr_strings_free(&command);
}

static void collect_test(runner *self, size_t job)
{
    evr_launch *launch = self->launches[job];
    const evr_outcome *outcome = evr_launch_finish(launch);
    evr_test_result *result = end_test(self, self->running[job]);
    if (result) {
        result->finding = outcome->finding;
        result->duration_ns = outcome->duration_ns;
        if (outcome->finding.verdict.result != EVR_MATCHED)
            evr_add_lines(&result->output, "", evr_output_tail(launch));
    }
    evr_launch_destroy(launch);
    self->launches[job] = NULL;
}

static void forget_test(test *old)
{
    evr_replayable_close(&old->recording);
    if (old->result)
        evr_buffer_free(&old->result->output);
    free(old->result);
    old->result = NULL;
}

static bool can_go_on(const runner *self)
{
    return self->error.status == EVR_OK && !evr_interrupted();
}

static void advance(runner *self)
{
    for (size_t job = 0; job < self->jobs; job++) {
        if (self->launches[job] && evr_launch_poll(self->launches[job]))
            collect_test(self, job);
        while (!self->launches[job] && self->started < self->count && can_go_on(self))
            start_test(self, job);
    }
    for (; self->reported < self->count && self->tests[self->reported].result; self->reported++) {
        evr_scoreboard_add(&self->board, self->tests[self->reported].result);
        forget_test(&self->tests[self->reported]);
    }
}

static int run_tests(runner *self, FILE *junit)
{
    evr_interrupt_defer();
    evr_scoreboard_begin(&self->board, self->call->options[JSON].given);
    for (advance(self); self->reported < self->count && can_go_on(self); advance(self)) {
        evr_progress_show("%zu of %zu done; replaying %s", self->ended, self->count,
                          self->tests[self->reported].path);
        evr_launch_wait(self->launches, self->jobs);
    }
    for (size_t job = 0; job < self->jobs; job++)
        evr_launch_destroy(self->launches[job]);
    for (size_t i = self->reported; i < self->started; i++)
        forget_test(&self->tests[i]);
    const int status = can_go_on(self) ? evr_scoreboard_end(&self->board, junit) : EVR_EXIT_TROUBLE;
    if (self->error.status != EVR_OK)
        evr_tell("%s", self->error.message);
    evr_scoreboard_free(&self->board);
    return status;
}

static int run_and_keep_results(runner *self)
{
    const evr_option_value *given = self->call->options;
    evr_output junit = {0};
    evr_error error;
    if (given[JUNIT].given &&
        !evr_output_open(&junit, given[JUNIT].text, given[FORCE].given, &error))
        return evr_trouble("%s", error.message);
    int status = run_tests(self, junit.stream);
    if (junit.stream && can_go_on(self) && !evr_output_commit(&junit, &error))
        status = evr_trouble("%s", error.message);
    evr_output_discard(&junit);
    return status;
}

static int run_shard(const evr_invocation *call, const evr_strings *paths, uint64_t shard,
                     uint64_t shards)
{
    const uint64_t jobs = call->options[JOBS].number;
    runner self = {.call = call,
                   .tests = calloc(paths->count, sizeof *self.tests),
                   .jobs = jobs < JOBS_MAX ? jobs : JOBS_MAX};
    if (!self.tests)
        return evr_trouble("out of memory");
    for (size_t i = 0; i < paths->count; i++)
        if (i % shards == shard - 1)
            self.tests[self.count++].path = paths->items[i];
    if (!self.count)
        evr_tell("shard %s is empty: the other shards have all %zu recordings",
                 call->options[SHARD].text, paths->count);
    const int status = run_and_keep_results(&self);
    free(self.tests);
    return status;
}

static int run(const evr_invocation *call)
{
    uint64_t shard, shards;
    if (!parse_shard(call->options[SHARD].text, &shard, &shards))
        return evr_usage_error(call->command, "--shard takes I/N with I from 1 to N, not \"%s\"",
                               call->options[SHARD].text);
    evr_strings paths = {0};
    const int status =
        evr_suite_find(call, &paths) ? run_shard(call, &paths, shard, shards) : EVR_EXIT_TROUBLE;
    evr_strings_free(&paths);
    return status;
}

const evr_command evr_test_command = {
    .name = "test",
    .summary = "replay many recordings as regression tests",
    .usage = "PATH... [OPTION...] -- PROGRAM...",
    .description =
        "Replays each recording in a fresh process. A folder stands for all the .evr and .jsonl "
        "files under it. The program has no terminal and no input, its output is shown only when a "
        "test does not pass, and whatever it leaves running is killed.",
    .exits = {[EVR_EXIT_OK] = "every recording matched",
              [EVR_EXIT_FAILED] = "some diverged, crashed, exited differently, hung or timed out",
              [EVR_EXIT_TROUBLE] = "some could not be verified, or a PATH holds no recording"},
    .options = options,
    .examples =
        (const evr_example[]){
            {"evr test tests/recordings -j 4 -- ./game --headless", "Run a folder of tests."},
            {"evr test tests/levels --own-args -- ./game",
             "Give the game each recording's own arguments."},
            {"evr test tests --shard 2/3 --junit results.xml -- ./game",
             "Run the second third of them, for one of three CI runners."},
            {0}},
    .min_operands = 1,
    .max_operands = EVR_ANY_NUMBER,
    .program = EVR_PROGRAM_REQUIRED,
    .run = run};
