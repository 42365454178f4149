/* In format 1, tests the checksums that cover a row, before the reader hands it out. Each call
 * returns false if the recording has failed. What has passed is remembered, so asking again costs a
 * few bit tests. In later formats a row is tested as it is loaded, and these have nothing to do. */
#ifndef EVR_STORE_ROWS_READ_VERIFY_H
#define EVR_STORE_ROWS_READ_VERIFY_H

#include "store/rows/read/recording_internal.h"

/* The tests are made by reading the file, so the readers reach them only through the recording. */
typedef struct evr_verifier {
    bool (*frame)(evr_recording *recording, uint64_t number);
    bool (*event)(evr_recording *recording, const evr_stored_event *event);
    bool (*swap)(evr_recording *recording, const evr_stored_swap *swap);
    bool (*mark)(evr_recording *recording, const evr_record *mark);
} evr_verifier;

extern const evr_verifier evr_verifier_by_frame;

void evr_verified_free(evr_verified *verified);

static inline bool evr_needs_verifier(const evr_recording *recording)
{
    return evr_sums_by_frame(&recording->row.run);
}

static inline bool evr_verify_frame(evr_recording *recording, uint64_t number)
{
    return evr_needs_verifier(recording) ? recording->verifier->frame(recording, number)
                                         : !recording->database.failed;
}

static inline bool evr_verify_event(evr_recording *recording, const evr_stored_event *event)
{
    const evr_verified *verified = &recording->verified;
    if (!evr_needs_verifier(recording) || (evr_id_set_has(&verified->publishes, event->id) &&
                                           evr_id_set_has(&verified->outcomes, event->id)))
        return !recording->database.failed;
    return recording->verifier->event(recording, event);
}

static inline bool evr_verify_swap(evr_recording *recording, const evr_stored_swap *swap)
{
    return evr_needs_verifier(recording) ? recording->verifier->swap(recording, swap)
                                         : !recording->database.failed;
}

static inline bool evr_verify_mark(evr_recording *recording, const evr_record *mark)
{
    return evr_needs_verifier(recording) ? recording->verifier->mark(recording, mark)
                                         : !recording->database.failed;
}

#endif
