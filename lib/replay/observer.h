/* A replay's hooks. */
#ifndef EVR_REPLAY_OBSERVER_H
#define EVR_REPLAY_OBSERVER_H

#include "stream/hooks.h"

extern const evr_hook_table evr_replay_hooks;
extern const evr_supplier evr_replay_supplier;

/* For the hook tables. */
bool evr_replay_skips_swap(evr_name *bus, evr_bus_work work);

#endif
