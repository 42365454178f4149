/* Running the shrinker's candidates from checkpoints. A candidate begins as the best run does, so
 * it can be resumed from there at any frame up to its first change. */
#ifndef EVR_TESTING_PREFIXES_H
#define EVR_TESTING_PREFIXES_H

#include "tools/control/checkpoints.h"
#include "tools/testing/input_set.h"
#include "tools/testing/program_run.h"

/* Zero runs nothing. */
typedef struct evr_prefixes {
    evr_launch *host; /* its supervisor has the checkpoints, whose `screen` is their stderr */
    evr_checkpoints kept;
    bool *best_flags; /* the frames', and then the items' */
    unsigned failures;
} evr_prefixes;

/* The usual limits, for a program whose best run takes so long. */
evr_checkpoint_limits evr_prefixes_limits(uint64_t duration_ns);

/* Starts the program once, with `launch`, which names the best run's candidate. If the program
 * cannot be copied, it stays as zero. */
void evr_prefixes_open(evr_prefixes *self, const evr_test_case *test, evr_launch_options launch,
                       const evr_input_set *set, const evr_checkpoint_limits *limits);

/* Leaves it as zero. */
void evr_prefixes_close(evr_prefixes *self);

/* The flags as they are now are those of the best run. */
void evr_prefixes_follow(evr_prefixes *self, const evr_input_set *set);

/* As evr_run_program, for the candidate at that path, which `set` describes. False if that must be
 * run afresh instead. A resumed run is only a good guess at how a fresh one would end. */
bool evr_prefixes_run(evr_prefixes *self, const evr_test_case *test, const char *path,
                      const evr_input_set *set, evr_program_run *run);

/* A fresh run has ended otherwise than a resumed one. After a few of those it closes. */
void evr_prefixes_count_failure(evr_prefixes *self);

#endif
