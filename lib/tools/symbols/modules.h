/* Finding the debug information of a module, in the files on this machine. */
#ifndef EVR_SYMBOLS_MODULES_H
#define EVR_SYMBOLS_MODULES_H

#include "stream/site.h"

#include <elfutils/libdwfl.h>

/* NULL unless a file has the address's build id. It lasts until the next call. */
Dwfl_Module *evr_debug_module_find(const evr_code_address *address);

#endif
