#ifndef EVR_TESTING_SHRINK_INTERNAL_H
#define EVR_TESTING_SHRINK_INTERNAL_H

#include "tools/testing/shrink.h"

bool evr_shrink_exits_with_failure(const evr_finding *finding);

/* A crash, a hang, or an exit with a failure. */
bool evr_shrink_fails(const evr_finding *finding);

/* Each has a place on every line. `places` keeps only those that `seen` has too. */
void evr_shrink_narrow_places(evr_buffer *places, const evr_buffer *seen);

/* The same signal in the same place, a hang in the same place, or the same failing status from the
 * same handler. */
bool evr_shrinker_ends_like_best(const evr_shrinker *self, const evr_program_run *run);

/* Whether the last lines on stderr are a part of such a failure. */
bool evr_shrink_has_last_words(const evr_finding *finding);

/* It ends like the best, and with the same last words. */
bool evr_shrinker_fails_like_best(const evr_shrinker *self, const evr_program_run *run);

/* Runs the program on the inputs that are kept now. */
void evr_shrinker_rerun(evr_shrinker *self, evr_program_run *run, bool recorded,
                        bool short_timeout);

void evr_shrinker_show_progress(const evr_shrinker *self);

/* Whether the program still fails in the same way with the flags as they are. If so, that run
 * becomes the best, and whatever comes after its failure is dropped too. */
bool evr_shrinker_still_fails(evr_shrinker *self);

/* Opens `prefixes`, if checkpoints can help. */
void evr_shrinker_take_first_checkpoint(evr_shrinker *self);

#endif
