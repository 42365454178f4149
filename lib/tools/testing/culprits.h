/* Finding which of a program's unrecorded clocks, random sources and process ids its replay depends
 * on. */
#ifndef EVR_TESTING_CULPRITS_H
#define EVR_TESTING_CULPRITS_H

#include "tools/testing/test_case.h"

/* Whether neither replay failed, or both did so in the same place with the same value. */
bool evr_findings_agree(const evr_finding *a, const evr_finding *b);

/* Whether a disturbance can change what the call gives. */
bool evr_call_can_be_varied(const evr_unrecorded_call *call);

/* Adds each call to `culprits` that, varied alone, changes how a replay ends. It adds none if
 * replays differ even with all such calls held. */
void evr_find_culprits(evr_unrecorded_list *culprits, const evr_test_case *test,
                       evr_standard_streams streams);

#endif
