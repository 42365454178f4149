/* Collecting a program's output from a pipe or a pseudo-terminal. */
#ifndef EVR_CONTROL_CAPTURE_H
#define EVR_CONTROL_CAPTURE_H

#include "tools/control/launch.h"

/* A descriptor is -1 when there is none. */
typedef struct evr_capture {
    int our_end;
    int program_end;
    evr_buffer output;
} evr_capture;

/* Sets errno on failure, after which the capture must still be closed. */
bool evr_capture_open(evr_capture *capture, const evr_launch_options *options);
void evr_capture_close(evr_capture *capture);

/* Takes what is waiting, without blocking. It reads a bounded amount, so that it returns even if
 * the program never stops writing. */
void evr_capture_collect(evr_capture *capture);

#endif
