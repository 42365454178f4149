/* The two ways of recording. */
#ifndef EVR_RECORD_OBSERVERS_H
#define EVR_RECORD_OBSERVERS_H

#include "stream/hooks.h"

extern const evr_hook_table evr_full_hooks, evr_lean_hooks;

#endif
