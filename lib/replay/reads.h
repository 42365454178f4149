/* Serving the program's reads from the recording. */
#ifndef EVR_REPLAY_READS_H
#define EVR_REPLAY_READS_H

#include "replay/state.h"

/* False: the read is to be made live. */
bool evr_reads_serve(evr_replay *replay, evr_seen_read *read);

/* Drops every result whose moment has passed. */
void evr_reads_sweep(evr_replay *replay);

#endif
