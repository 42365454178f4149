/* Cutting a failing recording down to the inputs that matter. Open a shrinker, start it, search,
 * and save the result. */
#ifndef EVR_TESTING_SHRINK_H
#define EVR_TESTING_SHRINK_H

#include "tools/testing/input_set.h"
#include "tools/testing/last_words.h"
#include "tools/testing/prefixes.h"

typedef enum evr_shrink_outcome {
    EVR_SHRINK_DONE,
    EVR_SHRINK_STOPPED, /* the result fails, but the search ended early */
    /* With these nothing is written. */
    EVR_SHRINK_NOT_REPEATABLE, /* a replay of the result, in `latest`, did not fail in the same way
                                */
    EVR_SHRINK_ABANDONED       /* those replays were interrupted */
} evr_shrink_outcome;

/* The caller may read it, but changes nothing. */
typedef struct evr_shrinker {
    evr_test_case test;
    const char *output_path;
    evr_input_set inputs;
    evr_program_run best; /* a fresh run of `inputs` as they stand; it may be unrecorded */
    evr_program_run latest;
    evr_prefixes prefixes;
    evr_last_words last_words; /* of a failing exit or an abort */
    evr_map hung_at;           /* the places of the first run's hang */
    bool has_sides;
    evr_buffer crashed_at; /* if so, the places that all runs with the crash have had in common */
    evr_buffer stuck_at;   /* the places of the side streams that are part of a hang */
    uint64_t runs, resumed_runs;
    double short_timeout_s; /* for the runs after a first that hung */
    bool gave_up;           /* the search ended early: interrupted, or for the reason in `latest` */
    evr_shrink_outcome outcome;
} evr_shrinker;

/* Borrows its arguments. Fails if the recording cannot be read. Close it either way. */
bool evr_shrinker_open(evr_shrinker *self, const evr_test_options *options, const char *path,
                       const char *output_path, evr_error *error);
void evr_shrinker_close(evr_shrinker *self);

/* Runs all the inputs, into `best`. False unless that crashes, hangs or exits with a failure. If
 * the recording has a failure, such an exit must be that one. */
bool evr_shrinker_start(evr_shrinker *self);

/* Goes on until no single input or poll can be left out, or it is interrupted. */
void evr_shrinker_search(evr_shrinker *self);

/* Replays the best recording several times, as the file that it is to be, to decide `outcome`. It
 * writes that file only if every replay fails in the same way. `abandoned` takes the place of the
 * options' `interrupted`, so that a search that was interrupted can still have its result. Fails
 * only if the file cannot be written. */
bool evr_shrinker_save(evr_shrinker *self, bool force, int (*abandoned)(void), evr_error *error);

/* How `best` failed, safe for a terminal: "hung in on_key handling KeyPress". */
void evr_shrinker_describe_failure(const evr_shrinker *self, evr_buffer *out);

/* The lines of stderr that are part of that failure, likewise. There may be none. */
void evr_shrinker_quote_last_words(const evr_shrinker *self, evr_buffer *out);

#endif
