/* Telling failures apart by their stacks. */
#ifndef EVR_TESTING_STACK_MATCH_H
#define EVR_TESTING_STACK_MATCH_H

#include "replay/channel.h"

/* For two crashes or two hangs. True if their stacks do not show that they are different failures.
 */
bool evr_stacks_match(const evr_finding *a, const evr_finding *b);

#endif
