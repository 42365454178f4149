/* One line on stderr that says how long work is going. It appears only on a terminal, and only once
 * the work has taken a moment. Messages and the end of the command clear it. */
#ifndef EVR_CLI_PROGRESS_H
#define EVR_CLI_PROGRESS_H

#include "base/error.h"
#include "tools/analysis/monitor.h"

#include <stdint.h>

/* Shows "exporting 42%". Cheap enough to call for every event. */
void evr_progress_step(const char *activity, uint64_t done, uint64_t total);

/* A monitor that does the same, and never cancels. `activity` must outlive it. */
evr_monitor evr_progress_monitor(const char *activity);

/* Shows any text, which is escaped and clipped. */
void evr_progress_show(const char *format, ...) EVR_PRINTF(1, 2);

/* Call it before printing to stdout, which may be the same terminal. Free if nothing is shown. */
void evr_progress_clear(void);

#endif
