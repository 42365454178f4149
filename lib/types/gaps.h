/* Finding the members that a description leaves out without saying so. */
#ifndef EVR_TYPES_GAPS_H
#define EVR_TYPES_GAPS_H

#include "evr/types.h"

/* Sets `*found` if the type has such members of its own, and otherwise leaves it. The description
 * must be valid. False when memory runs out. */
bool evr_type_find_unlisted(const evr_type *type, bool *found);

#endif
