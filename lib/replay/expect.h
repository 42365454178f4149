/* Holding the program to the replay stream, and what happens where that stream ends. */
#ifndef EVR_REPLAY_EXPECT_H
#define EVR_REPLAY_EXPECT_H

#include "replay/cursor.h"
#include "replay/live.h"

/* Says where the program is, for whoever finds it dead or hung later. */
static inline void evr_show_record(evr_replay *replay, const evr_record *record)
{
    EVR_SHOW(replay, last, evr_record_code(record));
    if (record->kind != EVR_RECORD_END && record->kind != EVR_RECORD_FRAME)
        EVR_SHOW(replay, site, evr_live_site(replay, record->names.site));
}

/* Compares one of the program's records with the expected one, and leaves the cursor on that. False
 * if it was not compared, or if this was a divergence, or it is past the recording's end. A record
 * that a lean recording has only in its digests is folded into the replay's. */
bool evr_expect(evr_replay *replay, evr_record *record);

/* The program did something for which the whole recording has no place. */
void evr_expect_past_end(evr_replay *replay, evr_record *record);

/* Follows the end of a frame that was not compared. */
void evr_expect_free_frame(evr_replay *replay);

/* Follows the end of a frame that matched. */
void evr_expect_count_digested(evr_replay *replay);

/* Whether a rerun has had all its frames. */
bool evr_rerun_is_used_up(evr_replay *replay);

/* The recording ended in the middle of the program's work, by no fault of the program's. */
bool evr_run_was_stopped(const evr_run *run);

#endif
