/* In format 1, tests the checksums that cover a row, before the reader hands it out. Each call
 * returns false if the recording has failed. What has passed is remembered, so asking again costs a
 * few bit tests. In later formats a row is tested as it is loaded, and these have nothing to do. */
#ifndef EVR_STORE_ROWS_READ_VERIFY_H
#define EVR_STORE_ROWS_READ_VERIFY_H

#include "store/rows/read/recording_internal.h"

bool evr_verify_frame(evr_recording *recording, uint64_t number);
bool evr_verify_new_event(evr_recording *recording, const evr_stored_event *event);
bool evr_verify_swap(evr_recording *recording, const evr_stored_swap *swap);
bool evr_verify_mark(evr_recording *recording, const evr_record *mark);
void evr_verified_free(evr_verified *verified);

static inline bool evr_verify_event(evr_recording *recording, const evr_stored_event *event)
{
    const evr_verified *verified = &recording->verified;
    if (!evr_sums_by_frame(&recording->row.run) ||
        (evr_id_set_has(&verified->publishes, event->id) &&
         evr_id_set_has(&verified->outcomes, event->id)))
        return !recording->database.failed;
    return evr_verify_new_event(recording, event);
}

#endif
