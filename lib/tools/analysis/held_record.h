/* A copy of a record from a file, for a reader that takes threads in another order than the file's.
 * Its names and types still belong to the recording. */
#ifndef EVR_ANALYSIS_HELD_RECORD_H
#define EVR_ANALYSIS_HELD_RECORD_H

#include "store/rows.h"

typedef struct evr_held_record {
    /* Of its event's calls it has only those that it begins or closes, and it has no frame's row.
     */
    evr_record record;
    size_t size;
    struct evr_held_record *next; /* these two are the caller's */
    uint64_t serial;

    uint32_t call_index; /* a CALL's, among all of its event's */
    evr_stored_event event;
    evr_stored_call calls[2];
    evr_stored_swap swap;
    uint8_t bytes[];
} evr_held_record;

/* NULL when memory runs out. The caller frees it with free(). */
evr_held_record *evr_record_hold(const evr_record *record);

#endif
