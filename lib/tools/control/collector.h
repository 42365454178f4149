/* Collecting a program's output from a pipe or a pseudo-terminal. */
#ifndef EVR_CONTROL_COLLECTOR_H
#define EVR_CONTROL_COLLECTOR_H

#include "tools/control/launch.h"

/* A descriptor is -1 when there is none. */
typedef struct evr_collector {
    int our_end;
    int program_end;
    evr_buffer output;
} evr_collector;

/* Sets errno on failure, after which the collector must still be closed. */
bool evr_collector_open(evr_collector *collector, const evr_launch_options *options);
/* The same for a new named pipe, which a program that runs already can open. */
bool evr_collector_open_named(evr_collector *collector, const char *path);
void evr_collector_close(evr_collector *collector);

/* Takes what is waiting, without blocking. It reads a bounded amount, so that it returns even if
 * the program never stops writing. */
void evr_collector_take(evr_collector *collector);

#endif
