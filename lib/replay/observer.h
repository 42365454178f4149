/* A replay's hooks. */
#ifndef EVR_REPLAY_OBSERVER_H
#define EVR_REPLAY_OBSERVER_H

#include "stream/hooks.h"

void evr_observe_replay(evr_record *record);
extern const evr_supplier evr_replay_supplier;

#endif
