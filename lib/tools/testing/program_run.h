/* One run of a test case's program with its output captured, and saving the recording it made. */
#ifndef EVR_TESTING_PROGRAM_RUN_H
#define EVR_TESTING_PROGRAM_RUN_H

#include "base/map.h"
#include "tools/files/output.h"
#include "tools/testing/test_case.h"

/* Zero is empty. */
typedef struct evr_program_run {
    evr_finding finding;
    uint64_t duration_ns;
    const char *recording; /* a temporary file that it owns, or NULL if none was made */
    evr_buffer place;      /* the last evr call and the handler around it, in words */
    /* If the run had side streams, nothing says which of them crashed. This has such words for each
     * that was at work, a line each. */
    evr_buffer places;
    bool had_sides;
    evr_buffer output;   /* the program's last lines, escaped */
    evr_buffer errors;   /* its stderr as it came, if the test case wants only that */
    evr_map hung_at;     /* a hash of each place where it was seen once it had hung */
    evr_buffer stuck_at; /* as `places`, for the side streams that were at work then */
} evr_program_run;

/* Runs the program to its end, and replaces the contents of `run`. Unless `beside` is NULL, the run
 * is recorded next to that path. Whatever goes wrong, an interruption included, gives a finding of
 * EVR_FOUND_UNVERIFIABLE. */
void evr_run_program(evr_program_run *run, const evr_test_case *test, evr_launch_options launch,
                     const char *beside);

/* Finishes a launch that the caller started with EVR_STREAMS_CAPTURED, into an empty `run`. */
void evr_program_run_collect(evr_program_run *run, evr_launch *launch);

/* The part of that which is neither the finding nor the duration. */
void evr_program_run_describe(evr_program_run *run, const evr_channel *channel,
                              const evr_buffer *output);

/* Leaves it empty. */
void evr_program_run_free(evr_program_run *run);

/* Starts `output` with the run's recording, as text if `path` ends in .jsonl. The caller then
 * commits or discards it. */
bool evr_program_run_stage(const evr_program_run *run, const char *path, bool force,
                           evr_output *output, evr_error *error);

/* As evr_run_program, but replays the very file that has been staged in `output`. */
void evr_replay_staged(evr_program_run *run, const evr_test_case *test, const evr_output *output);

#endif
