/* What divergence.c lends to supply_divergence.c. */
#ifndef EVR_REPLAY_DIVERGENCE_INTERNAL_H
#define EVR_REPLAY_DIVERGENCE_INTERNAL_H

#include "replay/replay_internal.h"

void evr_divergence_begin(evr_replay *replay, evr_finding *finding, const char *subject);

/* Puts one record into words, with whatever tells it from the other. */
void evr_divergence_describe(char text[EVR_FINDING_TEXT], const evr_record *one,
                             const evr_record *other);

void evr_divergence_hint_at_renaming(evr_finding *finding, const char *name, const char *former);

#endif
