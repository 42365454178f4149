/* Finding the members that a description leaves out, whether it says so or not. */
#ifndef EVR_TYPES_GAPS_H
#define EVR_TYPES_GAPS_H

#include "evr/types.h"

/* Sets `*found` if the type may have such members of its own, and otherwise leaves it. The
 * description must be valid. False when memory runs out. */
bool evr_type_find_unlisted(const evr_type *type, bool *found);

#endif
