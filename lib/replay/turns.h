/* A side stream's swaps and frames: see stream/sides.h.
 *
 * A swap is the next recorded turn if the stream has done all that came before that turn. It is so
 * as soon as the turn's posts have come, since the thread may not swap again. Otherwise it is idle,
 * as often as in the recording, for the thread may have to get round its loop before anyone posts.
 * After that many, it waits for them. */
#ifndef EVR_REPLAY_TURNS_H
#define EVR_REPLAY_TURNS_H

#include "replay/replay_internal.h"

/* As the hook `skips_swap`. */
bool evr_turns_skip_swap(evr_replay *replay, evr_name *bus, evr_bus_work work);

/* As the supplier's `has_next_swap`. */
bool evr_turns_can_go_on(evr_replay *replay, evr_name *bus);

/* For its SWAP. */
void evr_turns_begin(evr_replay *replay, const evr_record *swap);

/* The job or the thread has ended. */
void evr_turns_end_stream(evr_replay *replay);

/* For a loop that nothing else slows down, and that has nothing to do. */
void evr_turns_nap(evr_replay *replay);

#endif
