/* Taking a replay over: from some place on, the program runs live, and nothing is compared.
 *
 * The logic thread gives the verdict on the replayed part there, which frees the other streams. The
 * session then replaces the replayer's hooks. That verdict never becomes a match. */
#ifndef EVR_REPLAY_TAKE_OVER_H
#define EVR_REPLAY_TAKE_OVER_H

#include "replay/replay_internal.h"

/* For the logic's stream, once it has its outline. False if that lacks the frame to stop at. */
bool evr_take_over_prepare(evr_replay *replay, evr_error *error);

/* These three are for a stream that `awaits_take_over`. The first follows each of its records. */
void evr_take_over_if_due(evr_replay *replay);
void evr_take_over_before_read(evr_replay *replay, const evr_input_queue *queue,
                               const evr_record *read);
/* The program wants more than the recording has. False if it has not done all of that. */
bool evr_take_over_at_end(evr_replay *replay);

#endif
