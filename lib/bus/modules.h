/* Once a shared library has been unloaded, its addresses may come to mean something else. Any
 * thread may use all of this. */
#ifndef EVR_BUS_MODULES_H
#define EVR_BUS_MODULES_H

#include "base/compiler.h"
#include "platform/system.h"

#include <stdatomic.h>

/* Grows with each unloading. What was learnt about an address holds while this stays the same. */
extern EVR_HIDDEN _Atomic uint64_t evr_unloads;

/* For a cache that is too hot to test evr_unloads. The unloading thread calls it, if it is set. */
extern EVR_HIDDEN void (*_Atomic evr_unload_hook)(evr_module module);

#endif
