/* A recording with threads and jobs. In frame 0, which lasts 10 ms:
 *
 *     the logic thread   #1 Key, an input: on_key posts #2 Ask
 *     thread 1, "ai"     after 3 idle swaps, think handles #2, checks "goals" and posts #3 Plan
 *     thread 2           job route 7, of 60 us
 *                          job step 1, of 20 us, posts #4 Step
 *                          a zone of the program's own, also called route, checks "cost"
 *                          posts #5 Route
 *                        and then, in no job, posts #6 Note
 *
 * In frame 1 the logic thread delivers #3 to #5, and "ai" ends. After that frame #6 is dropped with
 * its bus, and thread 2 begins job route 8, which never ends. */
#ifndef EVR_TESTS_CREW_H
#define EVR_TESTS_CREW_H

#include "tests/support/fixture.h"

void fixture_write_crew(fixture *f);

#endif
