/* What a replay does for a program whose screen is a picture. */
#ifndef EVR_REPLAY_PICTURES_H
#define EVR_REPLAY_PICTURES_H

#include "replay/replay_internal.h"

/* These two are the supplier's. */
void evr_pictures_take_offer(evr_painter painter);
void evr_pictures_list_unchecked(const char *drawing);

/* A check differs. If it is of a picture, that goes into the channel. */
void evr_pictures_explain(const evr_replay *replay, evr_finding *finding);

#endif
