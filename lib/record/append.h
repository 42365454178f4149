/* The general path from a record to the ring, which full and lean recordings share. */
#ifndef EVR_RECORD_APPEND_H
#define EVR_RECORD_APPEND_H

#include "record/catalog.h"

/* Gives the record its ids and its time, and writes it. The caller has set the `event_id` of what
 * refers to an event, and the `ordinal` of a swap. Returns the entry's id, or 0 once recording has
 * stopped. */
uint64_t evr_append(evr_track *track, evr_record *record);

/* The same for an event that waits, which gets its number in its slot. */
void evr_append_waiting(evr_track *track, evr_record *event);

/* Writes an EVR_RING_CANCELLED for a hook's CANCEL. */
void evr_append_cancelled(evr_track *track, const evr_record *cancel);

/* Counts a swap on the logic thread, and returns its ordinal. */
uint32_t evr_count_swap(evr_name *bus);

#endif
