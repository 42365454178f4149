/* The logic waiting for the side streams to do what they had done by this point of the recorded
 * run.
 */
#ifndef EVR_REPLAY_CATCH_UP_H
#define EVR_REPLAY_CATCH_UP_H

#include "replay/replay_internal.h"

/* At the end of one of its frames, softly. The FRAME is the expected record. */
void evr_catch_up_at_frame(evr_replay *replay);

/* Softly, as it comes to the end of the recording. What it does next, such as setting a flag that
 * stops a thread, may be unseen. */
void evr_catch_up_near_end(evr_replay *replay);

/* The same before the program's exit handlers, and then briefly for threads that are still running
 * though they had nothing to do by then. */
void evr_catch_up_before_exit(evr_replay *replay);

/* For a recorded crash of another thread, which may be slow to come to that place. */
void evr_catch_up_before_crash(evr_replay *logic);

/* Firmly, before a verdict that would have the whole recording behind it. Any thread may call it
 * with the logic's replay. False if some stream has not done all that it must, and then `finding`
 * says which. */
bool evr_catch_up_at_end(evr_replay *logic, evr_finding *finding);

/* Firmly, before a take-over, for what the streams had done in the frames so far. The channel names
 * one that stays behind. That is no divergence, since it may be waiting for the logic to go on. */
void evr_catch_up_at_take_over(evr_replay *logic);

#endif
