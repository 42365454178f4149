/* The rows that stand for where a replay has stopped. */
#ifndef EVR_VIEWER_REPLAY_PLAYHEAD_H
#define EVR_VIEWER_REPLAY_PLAYHEAD_H

#include "viewer/model.h"

/* Of the last frame, for any later one. */
row_key key_of_frame(const viewer *model, uint64_t frame);
/* The record that differs, or the nearest row to it that is known. */
row_key key_of_finding(viewer *model, const evr_finding *finding);

#endif
