/* Many recordings as regression tests: finding them, and replaying them side by side. */
#ifndef EVR_TESTING_SUITE_H
#define EVR_TESTING_SUITE_H

#include "tools/testing/suite_coverage.h"
#include "tools/testing/test_result.h"

/* Adds the recordings that these files and folders stand for, in turn. A folder stands for the .evr
 * and .jsonl files anywhere under it, in byte order, apart from hidden ones. Fails if one cannot be
 * read or yields no recording. Free `paths` either way. */
bool evr_suite_find(char *const *roots, size_t count, evr_strings *paths, evr_error *error);

/* Keeps every `step`th path, starting with the one at index `first`. */
void evr_suite_keep_shard(evr_strings *paths, uint64_t first, uint64_t step);

typedef struct evr_suite_options {
    evr_test_options test;
    uint64_t jobs;    /* how many replays may run at once; at least 1 */
    double timeout_s; /* for each whole replay, or 0 */
    bool keeps_going;
    uint64_t retries;             /* how often a failure may be run again */
    evr_suite_coverage *coverage; /* if not NULL, each test's first replay is added to it */
    /* Called in the order of the paths, whichever replay ends first. A recording that cannot be
     * read has an unverifiable finding, and one that matched has no output. */
    void (*report)(void *context, const char *path, const evr_test_result *result);
    void *context;
} evr_suite_options;

/* Fails if the program cannot be started or memory runs out. That, or an interruption, leaves the
 * remaining recordings unreported. */
bool evr_suite_run(const evr_strings *paths, const evr_suite_options *options, evr_error *error);

#endif
