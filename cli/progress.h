/* One line on stderr that says how long work is going. It appears only on a terminal, and only once
 * the work has taken a moment. Messages and the end of the command clear it. */
#ifndef EVR_CLI_PROGRESS_H
#define EVR_CLI_PROGRESS_H

#include "base/error.h"
#include "tools/analysis/monitor.h"

/* A monitor that shows "exporting 42%", and never cancels. `activity` must outlive it. */
evr_monitor evr_progress_monitor(const char *activity);

/* Shows any text, which is escaped and clipped. */
void evr_progress_show(const char *format, ...) EVR_PRINTF(1, 2);

/* Call it before printing to stdout, which may be the same terminal. Free if nothing is shown. */
void evr_progress_clear(void);

#endif
