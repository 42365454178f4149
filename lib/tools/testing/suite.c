/* Replays start in order, each in the first free job slot. One that ends early keeps its result
 * until all before it have been reported, so the report is the same for any number of jobs. A
 * failure's retries follow it in the same slot. */
#include "tools/testing/suite.h"

#include "base/assertion.h"
#include "replay/finding.h"
#include "tools/files/temporary.h"

#include <errno.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>

enum {
    JOBS_MAX = 256
};

static int compare_names(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

/* Returns 0 or an errno. */
static int visit(FTS *walk, FTSENT *entry, evr_strings *paths)
{
    const bool is_root = entry->fts_level == FTS_ROOTLEVEL;
    if (!is_root && entry->fts_name[0] == '.')
        return fts_set(walk, entry, FTS_SKIP);
    switch (entry->fts_info) {
    case FTS_D:
    case FTS_DC:
    case FTS_DP:
        return 0;
    case FTS_DNR:
    case FTS_ERR:
    case FTS_NS:
        return entry->fts_errno;
    default:
        if (!is_root && !evr_path_is_recording(entry->fts_name))
            return 0;
        return evr_strings_add(paths, entry->fts_path, entry->fts_pathlen) ? 0 : ENOMEM;
    }
}

static bool add_root(char *root, evr_strings *paths, evr_error *error)
{
    const size_t before = paths->count;
    FTS *walk = fts_open((char *[]){root, NULL}, FTS_LOGICAL, compare_names);
    if (!walk)
        return EVR_FAIL(error, EVR_ERROR_IO, "%s: %s", root, strerror(errno));
    int failure = 0;
    for (FTSENT *entry; !failure && (entry = fts_read(walk));) {
        failure = visit(walk, entry, paths);
        if (failure)
            evr_error_set(error, EVR_ERROR_IO, "%s: %s", entry->fts_path, strerror(failure));
    }
    fts_close(walk);
    if (!failure && paths->count == before)
        return EVR_FAIL(error, EVR_ERROR_NOT_FOUND,
                        "%s: there is no recording (.evr or .jsonl) in this folder", root);
    return !failure;
}

bool evr_suite_find(char *const *roots, size_t count, evr_strings *paths, evr_error *error)
{
    for (size_t i = 0; i < count; i++)
        if (!add_root(roots[i], paths, error))
            return false;
    return true;
}

void evr_suite_keep_shard(evr_strings *paths, uint64_t first, uint64_t step)
{
    EVR_ASSERT(first < step);
    size_t kept = 0;
    for (size_t i = 0; i < paths->count; i++) {
        char *path = paths->items[i];
        paths->items[i] = NULL;
        if (i % step == first)
            paths->items[kept++] = path;
        else
            free(path);
    }
    paths->count = kept;
}

typedef struct suite_entry {
    evr_test_case test;      /* open while it runs */
    evr_test_result *result; /* from when it starts until it is reported */
    const char *scratch;     /* the recording of a replay that keeps going */
    bool is_retrying, has_ended;
} suite_entry;

typedef struct runner {
    const evr_suite_options *options;
    const evr_strings *paths;
    suite_entry *entries; /* one for each path */
    size_t started, ended, reported;
    size_t jobs;
    evr_launch *launches[JOBS_MAX]; /* NULL in a free slot */
    suite_entry *running[JOBS_MAX];
    evr_error *error; /* what stopped the whole suite */
} runner;

static bool can_go_on(const runner *self)
{
    return self->error->status == EVR_OK && !self->options->test.interrupted();
}

static void end_test(runner *self, suite_entry *entry)
{
    evr_test_case_close(&entry->test);
    entry->has_ended = true;
    self->ended++;
}

static void start_replay(runner *self, size_t job)
{
    suite_entry *entry = self->running[job];
    evr_launch_options launch = evr_test_case_launch_options(&entry->test);
    launch.writes_picture = true;
    launch.streams = EVR_STREAMS_CAPTURED;
    launch.timeout_s = self->options->timeout_s;
    launch.request.wants_coverage = self->options->coverage != NULL;
    if (!self->options->keeps_going ||
        evr_going_on_prepare(&entry->test, &launch, &entry->scratch, self->error))
        self->launches[job] = evr_launch_start(&launch, self->error);
}

static void start_test(runner *self, size_t job)
{
    const char *path = self->paths->items[self->started];
    suite_entry *entry = self->running[job] = &self->entries[self->started++];
    evr_error unreadable;
    entry->result = calloc(1, sizeof *entry->result);
    if (!entry->result) {
        (void)EVR_FAIL_MEMORY(self->error);
    } else if (evr_test_case_open(&entry->test, &self->options->test, path, &unreadable)) {
        start_replay(self, job);
    } else {
        evr_finding_refuse(&entry->result->run.finding, unreadable.message);
        end_test(self, entry);
    }
}

/* False when memory runs out. */
static bool collect_first_replay(runner *self, suite_entry *entry, evr_launch *launch)
{
    evr_test_result *result = entry->result;
    evr_suite_coverage *coverage = self->options->coverage;
    evr_program_run_collect(&result->run, launch);
    result->run.finding = *evr_first_finding(launch);
    if (self->options->keeps_going)
        evr_going_on_collect(&result->rest, &entry->test, launch);
    result->timed_out = evr_launch_finish(launch)->timed_out;
    if (result->run.finding.verdict.result == EVR_MATCHED)
        evr_buffer_clear(&result->run.output);
    return !coverage ||
           evr_suite_coverage_add(coverage, evr_launch_channel(launch), &result->run.finding);
}

static void collect_replay(runner *self, size_t job)
{
    evr_launch *launch = self->launches[job];
    suite_entry *entry = self->running[job];
    const bool collected = entry->is_retrying ? evr_test_result_add_retry(entry->result, launch)
                                              : collect_first_replay(self, entry, launch);
    if (!collected)
        (void)EVR_FAIL_MEMORY(self->error);
    evr_launch_destroy(launch);
    self->launches[job] = NULL;
    evr_temporary_remove(entry->scratch);
    entry->scratch = NULL;
    entry->is_retrying = evr_test_result_wants_retry(entry->result, self->options->retries);
    if (!entry->is_retrying)
        end_test(self, entry);
    else if (can_go_on(self))
        start_replay(self, job);
}

static void free_entry(suite_entry *entry)
{
    evr_test_case_close(&entry->test);
    evr_temporary_remove(entry->scratch);
    if (entry->result)
        evr_test_result_free(entry->result);
    free(entry->result);
}

/* Does all that can be done without waiting. */
static void advance(runner *self)
{
    for (size_t job = 0; job < self->jobs; job++) {
        if (self->launches[job] && evr_launch_poll(self->launches[job]))
            collect_replay(self, job);
        while (!self->launches[job] && self->started < self->paths->count && can_go_on(self))
            start_test(self, job);
    }
    for (; self->reported < self->started && self->entries[self->reported].has_ended;
         self->reported++) {
        suite_entry *entry = &self->entries[self->reported];
        self->options->report(self->options->context, self->paths->items[self->reported],
                              entry->result);
        free_entry(entry);
    }
    EVR_ASSERT(self->reported <= self->ended && self->ended <= self->started);
}

bool evr_suite_run(const evr_strings *paths, const evr_suite_options *options, evr_error *error)
{
    EVR_ASSERT(options->jobs > 0);
    runner self = {.options = options,
                   .paths = paths,
                   .entries = calloc(paths->count + 1, sizeof *self.entries),
                   .jobs = options->jobs < JOBS_MAX ? options->jobs : JOBS_MAX,
                   .error = error};
    if (!self.entries)
        return EVR_FAIL_MEMORY(error);
    error->status = EVR_OK;
    for (advance(&self); self.reported < paths->count && can_go_on(&self); advance(&self)) {
        options->test.show_progress("%zu of %zu done; replaying %s", self.ended, paths->count,
                                    paths->items[self.reported]);
        evr_launch_wait(self.launches, self.jobs);
    }
    for (size_t job = 0; job < self.jobs; job++)
        evr_launch_destroy(self.launches[job]);
    for (size_t i = self.reported; i < self.started; i++)
        free_entry(&self.entries[i]);
    free(self.entries);
    return error->status == EVR_OK;
}
