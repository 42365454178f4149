#include "bus/modules.h"

#include "bus/tracking.h"

const evr_tracking_hooks *_Atomic evr_tracking;
_Atomic uint64_t evr_unloads;
void (*_Atomic evr_unload_hook)(evr_module module);
