/* Which loaded modules are the program's own code, whose calls of the outside are its inputs. */
#ifndef EVR_INTERCEPT_OWN_CODE_H
#define EVR_INTERCEPT_OWN_CODE_H

#include "evr/types.h"

#include <link.h>
#include <stdbool.h>

/* Only for a callback of dl_iterate_phdr, whose lock guards the list that this keeps. */
bool evr_is_own_code(const struct dl_phdr_info *module);

bool evr_is_own_function(evr_function function);

#endif
