#include "tests/support/zones.h"

#define MS INT64_C(1000000)

void fixture_write_zones(fixture *f)
{
    fixture_wait(f, 1 * MS);
    fixture_zone(f, "update", 1 * MS);
    fixture_frame(f);
    fixture_wait(f, 6 * MS);
    fixture_zone(f, "physics", 4 * MS);
    fixture_zone_end(f);
    fixture_zone(f, "physics", 5 * MS);
    fixture_publish(f, "Hit", 3);
    fixture_call(f, "on_hit", 1 * MS);
    fixture_zone(f, "pathfinding", 2 * MS);
    fixture_log(f, "=no \"path\"\x1b");
    fixture_enqueue(f, "Lost", 0);
    fixture_zone_end(f);
    fixture_done(f);
    fixture_zone_end(f);
    fixture_zone_end(f);
    fixture_wait(f, 2 * MS);
    fixture_frame(f);
    fixture_zone(f, "quit", 0);
}
