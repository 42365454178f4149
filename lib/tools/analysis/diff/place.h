/* The words for what two recordings have at their first difference. A NULL record is the end. */
#ifndef EVR_ANALYSIS_DIFF_PLACE_H
#define EVR_ANALYSIS_DIFF_PLACE_H

#include "store/trace.h"
#include "tools/analysis/diff/diff.h"
#include "tools/analysis/diff/read_counts.h"

enum {
    EVR_DIFF_TEXT_LIMIT = 160
};

/* Whether the difference lies in how a call ends, and not in what comes after it. */
static inline bool evr_diff_is_in_outcome(const evr_record *first, const evr_record *second)
{
    return (first ? first->outcome : EVR_CALL_NONE) != (second ? second->outcome : EVR_CALL_NONE);
}

/* With `in_outcome`, a record that closes a call is described as that. */
void evr_diff_place_fill(evr_diff_place *place, evr_recording *recording, const evr_record *record,
                         bool in_outcome);

/* With all that is compared of it. */
void evr_diff_say_ending(evr_buffer *out, evr_recording *recording);

void evr_diff_place_fill_reads(evr_diff_place *place, const evr_read_tally *tally, size_t side);

/* When the two did different sorts of thing, the one that explains most names the difference. */
evr_diff_subject evr_diff_subject_between(const evr_record *first, const evr_record *second);

#endif
