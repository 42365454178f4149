/* How long work reports its progress, and learns that it should stop. */
#ifndef EVR_ANALYSIS_MONITOR_H
#define EVR_ANALYSIS_MONITOR_H

#include <stdbool.h>
#include <stdint.h>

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

#endif
