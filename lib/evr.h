/* evr: an event bus that records what a program did, and makes it happen again.
 * This is the only header to include, from C11 or C++17. */
#ifndef EVR_H
#define EVR_H

#include "evr/bus.h"
#include "evr/reads.h"
#include "evr/scopes.h"
#include "evr/session.h"
#include "evr/status.h"
#include "evr/types.h"

#include "evr/detail/unloading.h"

#ifdef __cplusplus
#include "evr/cxx.h"
#include "evr/cxx_bus.h"
#endif

#endif
