/* Adds up, from a trace, what each handler and zone did in one frame on the logic thread.
 *
 * A call counts with its self time if it began and ended in the frame. One that dispatches is a
 * modal loop, whose own time is mostly waiting, so only the calls inside it count.
 *
 * A zone often has a frame's end inside it, so its stored times will not do. It is given the time
 * from each record to the next for as long as it is the innermost span, swaps aside. */
#ifndef EVR_ANALYSIS_STATS_PROFILER_H
#define EVR_ANALYSIS_STATS_PROFILER_H

#include "store/trace.h"
#include "tools/analysis/stats/stats.h"

typedef struct evr_handler_load {
    evr_frame_share share;
    int64_t slowest_ns;
} evr_handler_load;

/* Zero is empty. */
typedef struct evr_profiler {
    uint64_t handlers_ns, zones_ns;
    bool has_zones;
    bool awaits_call; /* a delivery has begun, and its first call is timed from there */
    evr_name_id zone; /* the one that has been running since `now_ns`, or 0 */
    int64_t now_ns;
    uint32_t counted_calls; /* how many of the innermost open calls will count */
    EVR_ARRAY(evr_handler_load) loads;
    EVR_ARRAY(uint32_t) load_by_name; /* an index, plus one */
} evr_profiler;

/* For a trace that has just been opened at a later frame than the first. */
void evr_profiler_begin(evr_profiler *profiler, const evr_trace *trace,
                        const evr_stored_frame *frame);

/* Takes the trace's latest record, which may be the FRAME. False when memory runs out. */
bool evr_profiler_add(evr_profiler *profiler, const evr_trace *trace, const evr_record *record);

/* In place of the records that evr_trace_skip_calls skips, on the logic thread and before any zone.
 */
bool evr_profiler_add_calls(evr_profiler *profiler, const evr_stored_event *event);

/* Takes the largest shares, and empties the profiler for the next frame. */
void evr_profiler_end_frame(evr_profiler *profiler, evr_frame_profile *profile);
void evr_profiler_free(evr_profiler *profiler);

#endif
