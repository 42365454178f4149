/* The results of a READ record's reads, packed as runs of equal results. */
#ifndef EVR_STREAM_RUNS_H
#define EVR_STREAM_RUNS_H

#include "base/varint.h"

typedef struct evr_read_run {
    uint64_t bits;
    uint64_t count;
    int32_t error;
} evr_read_run;

/* Start with {.scanner = {.rest = record->data}}. */
typedef struct evr_read_runs {
    evr_scanner scanner;
    evr_read_run run;
} evr_read_runs;

/* Moves `runs->run` to the next run; false after the last. */
static inline bool evr_read_runs_next(evr_read_runs *runs)
{
    if (!runs->scanner.rest.size)
        return false;
    runs->run.bits += (uint64_t)evr_unzigzag(evr_scan_varint(&runs->scanner));
    const uint64_t count_and_flag = evr_scan_varint(&runs->scanner);
    runs->run.count = count_and_flag >> 1;
    runs->run.error = count_and_flag & 1 ? (int32_t)evr_scan_small(&runs->scanner, INT32_MAX) : 0;
    return !runs->scanner.failed;
}

static inline void evr_read_runs_add(evr_buffer *out, uint64_t previous_bits, evr_read_run run)
{
    evr_varint_add(out, evr_zigzag((int64_t)(run.bits - previous_bits)));
    evr_varint_add(out, run.count << 1 | (run.error > 0));
    if (run.error > 0)
        evr_varint_add(out, (uint64_t)run.error);
}

#endif
