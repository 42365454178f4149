/* Moving through the script, with a bounded part of it in memory. */
#ifndef EVR_REPLAY_CURSOR_H
#define EVR_REPLAY_CURSOR_H

#include "replay/state.h"

/* Finds the next cue, if it is not known. Unless `needed`, it stays unknown rather than have more
 * supplies pile up in front of it. */
void evr_cursor_settle(evr_replay *replay, bool needed);

/* Moves past the next cue, which is known and is not the end. */
void evr_cursor_advance(evr_replay *replay);

/* For a program that is no longer compared: moves past the cues of the frames that it has ended. */
void evr_cursor_skip_frame(evr_replay *replay);

/* Loads until the stock has a supply, or all of the frames below `frames` are in, or memory's bound
 * is reached. */
void evr_cursor_look_ahead(evr_replay *replay, const evr_stock *stock, uint64_t frames);

/* Brings the channel's `reach` up to date. */
void evr_cursor_show_reach(evr_replay *replay);

/* Why the recording cannot be read to its end, or NULL. */
const char *evr_cursor_gap(const evr_replay *replay);

static inline bool evr_cursor_is_at_end(const evr_replay *replay)
{
    return replay->cue->step == EVR_STEP_END;
}

static inline evr_bytes evr_cursor_data(const evr_replay *replay)
{
    const evr_cue *cue = replay->cue;
    return (evr_bytes){cue->data_size ? replay->chunk->data.data + cue->data_at
                                      : (const uint8_t *)"",
                       cue->data_size};
}

/* Whether the frame so far has the digests that the next cue, a frame's or the end, asks for. */
bool evr_cursor_digests_match(const evr_replay *replay);
evr_digests evr_cursor_digests(const evr_replay *replay);

#endif
