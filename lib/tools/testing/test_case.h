/* A recording together with the command that replays it. Every testing tool starts from one. */
#ifndef EVR_TESTING_TEST_CASE_H
#define EVR_TESTING_TEST_CASE_H

#include "tools/control/launch.h"
#include "tools/files/replayable.h"

/* What the testing tools all take from their caller. They print nothing themselves. */
typedef struct evr_test_options {
    char *const *program; /* ends with NULL */
    /* Add the recording's own arguments to `program`: the lines of NAME.args beside it, or else
     * those that it was recorded with. */
    bool own_arguments;
    bool loose;
    evr_gap_set allowed;
    const char *ignore;    /* stream/ignore.h; may be NULL */
    double hang_timeout_s; /* as in evr_request */

    /* Both are required, and are called many times a second. Once `interrupted` returns non-zero it
     * must go on doing so. The tool then kills the program and returns. */
    int (*interrupted)(void);
    void (*show_progress)(const char *format, ...) EVR_PRINTF(1, 2);
} evr_test_options;

/* A list that owns its strings. Zero is empty, and any other has a NULL after its last. */
typedef EVR_ARRAY(char *) evr_strings;

/* Adds a copy of at most `size` bytes of `text`. False when memory runs out. */
bool evr_strings_add(evr_strings *strings, const char *text, size_t size);
void evr_strings_free(evr_strings *strings);

typedef struct evr_test_case {
    const evr_test_options *options;
    evr_replayable recording;
    evr_strings command;    /* empty if the options have no program */
    bool wants_only_stderr; /* of the runs that program_run.h makes */
} evr_test_case;

/* Borrows `options` and `path`. Fails if the recording or its arguments cannot be read. */
bool evr_test_case_open(evr_test_case *test, const evr_test_options *options, const char *path,
                        evr_error *error);

/* Does nothing to one that is zero, failed to open or is closed. */
void evr_test_case_close(evr_test_case *test);

/* The options for a plain replay, which the caller may adjust. They borrow from `test`. */
evr_launch_options evr_test_case_launch_options(const evr_test_case *test);

#endif
