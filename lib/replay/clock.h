/* A clock that is read more often than it was recorded.
 *
 * After the recorded times run out, the clock repeats the last one 8 times, which changes nothing
 * for a program that merely looks again. It then moves forward in growing steps, so a loop that
 * waits on it ends. For a while it stays short of the next recorded time. It never runs backwards.
 */
#ifndef EVR_REPLAY_CLOCK_H
#define EVR_REPLAY_CLOCK_H

#include "replay/queues.h"

/* The time to give once the queue has taken a recorded one. */
evr_read_result evr_clock_follow(evr_input_queue *queue);

/* The time to give when none is due. A clock with no recorded time starts from 0, as a `number`. */
evr_read_result evr_clock_invent(evr_input_queue *queue, evr_kind number);

/* Whether, since its first result in this frame, it has moved as far as in that many frames. */
bool evr_clock_has_passed_frames(const evr_input_queue *queue, double frames);

#endif
