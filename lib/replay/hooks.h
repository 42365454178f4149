/* Following the program through the seam, and comparing what it does. */
#ifndef EVR_REPLAY_HOOKS_H
#define EVR_REPLAY_HOOKS_H

#include "bus/seam.h"

extern const evr_observer evr_replay_hooks;

#endif
