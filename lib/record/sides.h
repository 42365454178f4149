/* Recording where side streams begin and end, and their turns: see stream/sides.h. */
#ifndef EVR_RECORD_SIDES_H
#define EVR_RECORD_SIDES_H

#include "record/append.h"

/* For a THREAD or a JOB. */
void evr_sides_take_edge(evr_track *track, evr_record *edge);

/* Before a SWAP of a side stream. */
void evr_sides_begin_turn(evr_track *track, evr_name *bus);

#endif
