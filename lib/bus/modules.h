/* The executable and the shared libraries, as ranges of addresses. Once one has been unloaded, its
 * addresses may come to mean something else. Any thread may use all of this. */
#ifndef EVR_BUS_MODULES_H
#define EVR_BUS_MODULES_H

#include "base/compiler.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct evr_module {
    uintptr_t start, size;
} evr_module;

static inline bool evr_module_holds(evr_module module, uintptr_t address)
{
    return address - module.start < module.size;
}

evr_module evr_module_of_header(const void *elf_header);

bool evr_is_in_executable(uintptr_t address);

/* Whether `address` cannot be unloaded before `other` is. */
bool evr_stays_loaded_with(uintptr_t address, uintptr_t other);

/* Grows with each unloading. What was learnt about an address holds while this stays the same. */
extern EVR_HIDDEN _Atomic uint64_t evr_unloads;

/* For a cache that is too hot to test evr_unloads. The unloading thread calls it, if it is set. */
extern EVR_HIDDEN void (*_Atomic evr_unload_hook)(evr_module module);

#endif
