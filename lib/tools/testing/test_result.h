/* One test of a suite: its replay, and how the retries of a failure went. */
#ifndef EVR_TESTING_TEST_RESULT_H
#define EVR_TESTING_TEST_RESULT_H

#include "tools/testing/going_on.h"
#include "tools/testing/program_run.h"

typedef enum evr_retry_outcome {
    EVR_RETRY_SAME,
    EVR_RETRY_PASSED, /* or it has only a gap */
    EVR_RETRY_DIFFERENT,
    EVR_RETRY_NO_VERDICT /* which says nothing either way */
} evr_retry_outcome;

typedef struct evr_retry {
    evr_retry_outcome outcome;
    char summary[2 * EVR_FINDING_TEXT]; /* the first line of its report */
} evr_retry;

/* Zero is empty. */
typedef struct evr_test_result {
    evr_program_run run; /* the first, which decides whether the test passes */
    evr_going_on rest;
    bool timed_out;
    EVR_ARRAY(evr_retry) retries;
    bool is_flaky;
} evr_test_result;

void evr_test_result_free(evr_test_result *self);

/* Whether to run it again, given that many retries for a failure. */
bool evr_test_result_wants_retry(const evr_test_result *self, uint64_t allowed);

/* False when memory runs out. */
bool evr_test_result_add_retry(evr_test_result *self, evr_launch *launch);

/* For a flaky test: a line for each retry, and what to do next. */
void evr_test_result_describe_retries(const evr_test_result *self, const char *path,
                                      evr_buffer *out);

#endif
