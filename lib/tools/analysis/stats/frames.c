/* The statistics of frames: their percentiles, and what filled the slowest few. */
#include "tools/analysis/stats/frames.h"

#include "tools/analysis/stats/percentiles.h"
#include "tools/analysis/stats/profiler.h"

#include <stdlib.h>

/* So that a recording of a few huge frames still gets its statistics quickly. */
enum {
    PROFILE_RECORDS_MAX = 1000000
};

static bool read_profile(evr_operation *operation, evr_frame_profile *profile,
                         uint64_t record_limit)
{
    evr_trace *trace = evr_trace_open(operation->recording, profile->frame.number);
    if (!trace)
        return false;
    evr_profiler profiler = {0};
    evr_profiler_begin(&profiler, trace, &profile->frame);
    bool ok = true;
    for (uint64_t read = 0; ok && !profile->partial; read++) {
        const evr_record *record = evr_trace_next(trace);
        if (!record)
            break;
        ok = evr_operation_tick(operation, read, 0) && evr_profiler_add(&profiler, trace, record);
        if (record->kind == EVR_RECORD_FRAME)
            break;
        profile->partial = read >= record_limit;
    }
    const evr_stretch *stretch = &evr_recording_run(operation->recording)->stretch;
    profile->partial |= stretch->history && profile->frame.number <= stretch->frame;
    evr_profiler_end_frame(&profiler, profile);
    evr_profiler_free(&profiler);
    evr_trace_close(trace);
    return ok;
}

bool evr_frame_profile_read(evr_recording *recording, uint64_t frame, evr_frame_profile *profile,
                            evr_error *error)
{
    evr_operation operation = {.recording = recording};
    *profile = (evr_frame_profile){0};
    if (!evr_recording_frame(recording, frame, &profile->frame) && !evr_recording_error(recording))
        return EVR_FAIL(error, EVR_ERROR_NOT_FOUND, "the recording has no such frame");
    return evr_operation_end(&operation, read_profile(&operation, profile, PROFILE_RECORDS_MAX),
                             error);
}

static int slowest_first(const void *left, const void *right)
{
    const evr_stored_frame *a = &((const evr_frame_profile *)left)->frame;
    const evr_stored_frame *b = &((const evr_frame_profile *)right)->frame;
    if (a->duration_ns != b->duration_ns)
        return a->duration_ns > b->duration_ns ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

typedef struct frame_scan {
    evr_operation *operation;
    const evr_stats_options *options;
    evr_stats *stats;
    evr_range range;
    evr_percentiles percentiles;
    int64_t slow_ns; /* a frame must be longer than this to be among the slowest */
} frame_scan;

static void keep_slowest(frame_scan *scan)
{
    evr_frame_profile *kept = scan->stats->slowest_frames.items;
    size_t *count = &scan->stats->slowest_frames.count;
    if (!*count)
        return;
    qsort(kept, *count, sizeof *kept, slowest_first);
    if (*count >= scan->options->slowest_frames) {
        *count = scan->options->slowest_frames;
        scan->slow_ns = kept[*count - 1].frame.duration_ns;
    }
}

/* Candidates pile up to twice the wanted number, and are then sorted and cut back. */
static bool add_if_slow(frame_scan *scan, const evr_stored_frame *frame)
{
    if (!scan->options->slowest_frames || frame->duration_ns <= scan->slow_ns)
        return true;
    evr_frame_profile *profile = EVR_ARRAY_PUSH(&scan->stats->slowest_frames);
    if (!profile)
        return false;
    *profile = (evr_frame_profile){.frame = *frame};
    if (scan->stats->slowest_frames.count / 2 >= scan->options->slowest_frames)
        keep_slowest(scan);
    return true;
}

static bool scan_frames(frame_scan *scan)
{
    const evr_range range = scan->range;
    evr_stored_frame frame;
    for (uint64_t number = range.first;
         number <= range.last &&
         evr_recording_frame_extent(scan->operation->recording, number, &frame);
         number++) {
        if (!evr_operation_tick(scan->operation, number - range.first,
                                range.last - range.first + 1))
            return false;
        if (!frame.finished || !evr_filter_frame(scan->options->filter, &frame))
            continue;
        if (!evr_percentiles_add(&scan->percentiles, frame.duration_ns, 0, number) ||
            (!scan->percentiles.narrowing && !add_if_slow(scan, &frame)))
            return false;
    }
    return true;
}

bool evr_stats_add_frames(evr_operation *operation, const evr_stats_options *options,
                          evr_stats *stats)
{
    size_t budget_bytes = evr_stats_budget_bytes(options);
    frame_scan scan = {.operation = operation,
                       .percentiles.budget_bytes = &budget_bytes,
                       .options = options,
                       .stats = stats,
                       .range = evr_filter_frames(options->filter, operation->recording),
                       .slow_ns = -1};
    bool ok = true, again = true;
    while (ok && again) {
        again = false;
        ok = scan_frames(&scan) && evr_percentiles_end_pass(&scan.percentiles, &again);
        if (again && !options->exact && evr_filter_is_empty(options->filter) &&
            (options->quick || scan.percentiles.timing.sum.count > EVR_STATS_SCAN_MAX))
            stats->exact = again = false;
    }
    stats->frames = evr_percentiles_take(&scan.percentiles);
    keep_slowest(&scan);
    for (size_t i = 0; ok && i < stats->slowest_frames.count; i++)
        ok = read_profile(operation, &stats->slowest_frames.items[i],
                          options->exact ? UINT64_MAX : PROFILE_RECORDS_MAX);
    return ok;
}

uint64_t evr_slow_frame_ns(uint64_t median_ns)
{
    const uint64_t noticeable_ns = 1000000, unusual_ns = median_ns + median_ns / 2;
    return unusual_ns > noticeable_ns ? unusual_ns : noticeable_ns;
}

bool evr_next_slow_frame(evr_recording *recording, uint64_t from, bool backward, uint64_t slow_ns,
                         evr_monitor monitor, uint64_t *frame)
{
    evr_operation operation = {.recording = recording, .monitor = monitor};
    const uint64_t last = evr_recording_run(recording)->frames;
    const uint64_t start = from < last ? from : last;
    const uint64_t total = backward ? start : last - start;
    for (uint64_t done = 1; done <= total && evr_operation_tick(&operation, done, total); done++) {
        evr_stored_frame candidate;
        if (!evr_recording_frame_extent(recording, backward ? start - done : start + done,
                                        &candidate))
            return false;
        if (candidate.finished && (uint64_t)candidate.duration_ns > slow_ns) {
            *frame = candidate.number;
            return true;
        }
    }
    return false;
}
