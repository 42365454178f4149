/* The general path from a record to the ring, which full and lean recordings share. */
#ifndef EVR_RECORD_APPEND_H
#define EVR_RECORD_APPEND_H

#include "record/catalog.h"

/* Gives the record its ids and its time, and writes it. The caller has set the `event_id` of an
 * event and the `ordinal` of a swap. */
void evr_append(evr_lane *lane, evr_record *record);

/* Counts a swap on the logic thread, and returns its ordinal. */
uint32_t evr_count_swap(evr_name *bus);

#endif
