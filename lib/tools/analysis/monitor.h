/* The progress monitor, through which long work reports how far it is and can be cancelled. */
#ifndef EVR_ANALYSIS_MONITOR_H
#define EVR_ANALYSIS_MONITOR_H

#include "store/recording.h"

/* Zero never cancels. `tick` is called many times a second, and returns false to cancel. `total` is
 * 0 when it is not known. */
typedef struct evr_monitor {
    bool (*tick)(void *context, uint64_t done, uint64_t total);
    void *context;
} evr_monitor;

static inline bool evr_monitor_tick(evr_monitor monitor, uint64_t done, uint64_t total)
{
    return !monitor.tick || monitor.tick(monitor.context, done, total);
}

/* One long read of a recording, such as a lint. Start with `recording` and `monitor`. */
typedef struct evr_operation {
    evr_recording *recording;
    evr_monitor monitor;
    uint64_t ticks;
    bool cancelled;
} evr_operation;

/* Cheap enough to call for every row. False once it is cancelled. */
static inline bool evr_operation_tick(evr_operation *operation, uint64_t done, uint64_t total)
{
    if (operation->ticks++ % 4096 == 0 && !evr_monitor_tick(operation->monitor, done, total))
        operation->cancelled = true;
    return !operation->cancelled;
}

/* Whether it succeeded. If it is not `complete`, though the recording is sound and nobody cancelled
 * it, then memory ran out. */
static inline bool evr_operation_end(const evr_operation *operation, bool complete,
                                     evr_error *error)
{
    if (!evr_recording_is_sound(operation->recording, error))
        return false;
    if (operation->cancelled)
        return EVR_FAIL(error, EVR_ERROR_STATE, "cancelled");
    return complete || EVR_FAIL_MEMORY(error);
}

#endif
