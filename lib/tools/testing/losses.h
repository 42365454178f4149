/* The ways in which a new recording would test less than the one that it replaces. */
#ifndef EVR_TESTING_LOSSES_H
#define EVR_TESTING_LOSSES_H

#include "replay/channel.h"
#include "tools/analysis/changes/changes.h"

/* Whether it ended in a crash, a hang or a failing status. */
bool evr_run_has_failure(const evr_run *run, evr_gap_set allowed);

/* `replayed` is the verdict on the old recording, and `rerun` is how the new run ended. Adds
 * indented lines that are safe for a terminal, or nothing. */
void evr_losses_describe(evr_buffer *out, const evr_changes *changes, const evr_finding *replayed,
                         const evr_finding *rerun, evr_gap_set allowed);

#endif
