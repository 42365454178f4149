/* A recording with zones, in milliseconds:
 *
 *     frame 0    0 to  2
 *     frame 1    2 to 22
 *     update     1 to 20
 *       physics    8 to 12
 *       physics   12 to 20
 *         #1 Hit, on_hit  17 to 20
 *           pathfinding   18 to 20, which ends with a log and queues #2 Lost
 *     quit      from 22, and never ended */
#ifndef EVR_TESTS_ZONES_H
#define EVR_TESTS_ZONES_H

#include "tests/support/fixture.h"

void fixture_write_zones(fixture *f);

#endif
