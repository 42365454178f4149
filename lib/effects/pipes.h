/* Named pipes that were there before the replay. */
#ifndef EVR_EFFECTS_PIPES_H
#define EVR_EFFECTS_PIPES_H

#include "effects/place.h"

/* The program is about to open those ends of it. True if the replay has both, so that it needs a
 * pipe of its own. With `may_wait`, another thread or process of the replay gets a second to open
 * the other. */
bool evr_pipe_has_both_ends(const evr_place *place, bool reads, bool writes, bool may_wait);

#endif
