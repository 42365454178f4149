/* A side stream at the end of what was recorded of it.
 *
 * If the stream ended in the recorded run, anything more is a divergence. But the run's end cuts
 * off a thread that is still alive, and in a replay that thread may get further. Where it may have
 * been about to, it is kept waiting until the verdict. If the program cannot do without it, or is
 * being tested for a recorded failure, it *runs free*: nothing more of it is supplied or compared.
 * Work that the logic has to wait for is no such thing, since the recorded run got by without it.
 */
#ifndef EVR_REPLAY_SIDE_END_H
#define EVR_REPLAY_SIDE_END_H

#include "replay/replay_internal.h"

/* So does every side stream once the verdict is in, or its loop might never hear that it is to
 * stop.
 */
bool evr_side_runs_free(evr_replay *replay);

/* Whether the recorded run may have ended before a job that begins now could. */
bool evr_job_may_be_late(const evr_replay *replay);
/* Whether the recording has a job in the frames where that is so. */
bool evr_jobs_ran_near_end(const evr_replay *replay);
/* Whether a thread may come to such jobs before the logic comes to those frames. `job_frame` is
 * where the recording has the latest job that it ran. */
bool evr_thread_has_outrun_logic(const evr_replay *replay, uint64_t job_frame);
/* As the first, for a thread that the recording lacks, which may not have had the processor yet. */
bool evr_thread_may_be_late(const evr_replay *replay);

/* For a stream at its end that is about to do more. True if that may belong after the recording's
 * end; it has then waited, and runs free unless this is a rerun. */
bool evr_side_passes_end(evr_replay *replay);

/* So that a recorded crash of this thread comes where the logic was then. */
void evr_side_reaches_end(evr_replay *replay);

#endif
