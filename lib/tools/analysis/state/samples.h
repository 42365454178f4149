/* A program's state is what it has checked and read. A sample is one value of it: a check, or a run
 * of reads that had one result. */
#ifndef EVR_ANALYSIS_STATE_SAMPLES_H
#define EVR_ANALYSIS_STATE_SAMPLES_H

#include "store/marks.h"
#include "stream/runs.h"
#include "tools/analysis/state/parts.h"

static inline bool evr_mark_is_state(const evr_record *mark)
{
    return (mark->kind == EVR_RECORD_CHECK || mark->kind == EVR_RECORD_READ) && mark->name;
}

/* The work of reading a mark, where a small one takes 1. */
static inline uint64_t evr_mark_cost(const evr_record *mark)
{
    return 1 + mark->data.size / 64;
}

/* What samples are successive values of: one name of a check or read, on threads of one name. */
typedef uint64_t evr_state_key;

evr_state_key evr_state_key_of(evr_recording *recording, const evr_record *mark);

static inline evr_name_id evr_state_key_name(evr_state_key key)
{
    return (evr_name_id)key;
}

static inline bool evr_state_key_is_aside(evr_state_key key)
{
    return key >> 32;
}

/* 0 for the logic thread, and for those with no name. */
static inline evr_name_id evr_state_key_thread(evr_state_key key)
{
    return evr_state_key_is_aside(key) ? (evr_name_id)((key >> 32) - 1) : 0;
}

/* The samples of one mark. Any other mark with a payload or a text has that as its one sample.
 * Zero is ready for evr_samples_begin. */
typedef struct evr_samples {
    evr_part value; /* these three are of the latest, and last as long as the mark */
    bool is_scalar; /* its layout has the one leaf "value" */
    uint64_t count;

    const evr_record *mark;
    evr_read_runs runs;
    evr_buffer text; /* shows whether memory ran out */
} evr_samples;

void evr_samples_begin(evr_samples *samples, const evr_record *mark);
bool evr_samples_next(evr_samples *samples);
void evr_samples_free(evr_samples *samples);

#endif
